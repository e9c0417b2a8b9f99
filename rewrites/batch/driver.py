"""One batch from start to end: find what is left to do, hand it to a pool, keep what comes back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from eggfuse.batch.cluster import cluster_pool
from eggfuse.batch.folder import OutputFolder, claim
from eggfuse.batch.inputs import check_outputs, find_inputs
from eggfuse.batch.job import Job, JobResult, Optimize
from eggfuse.batch.pool import Pool, cores, local_pool, results
from eggfuse.batch.records import Record
from eggfuse.batch.worker import Limits
from eggfuse.fingerprint import digest
from eggfuse.frontend.source import InputError, Source
from eggfuse.machines import NATIVE, resolved
from eggfuse.options import Options
from eggfuse.report import Report

# Told of each new record, how many files are done, and how many there are.
Progress = Callable[[Record, int, int], None]


@dataclass(frozen=True)
class Batch:
    """The records of one run's inputs by output name, and how many an earlier run had already made."""

    records: dict[str, Record]
    resumed: int

    @property
    def failures(self) -> list[Record]:
        return [record for record in self.records.values() if record.failed]


def optimize_files(
    paths: Iterable[str | Path],
    out: str | Path,
    options: Options | None = None,
    *,
    verify: bool = False,
    tune: float = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    limits: Limits | None = None,
    progress: Progress | None = None,
) -> Batch:
    """Optimize files, folders and glob patterns into `out`, as `eggfuse batch` does.

    With `tune`, each file is tuned for so many seconds, which do not count towards its time limit.
    A file that fails gets a record that says why. `InputError` is for what stops the whole run.
    """
    if out == "":
        raise InputError("eggfuse: error: the name of the output folder is empty")
    options, limits = options or Options(), limits or Limits()
    inputs = find_inputs([paths] if isinstance(paths, str) else paths, Path(out))
    check_outputs(inputs, Path(out), [file.name for file in (*options.rules, options.target) if file])
    if tune:
        options = replace(options, target=options.target or resolved(NATIVE))
        limits = replace(limits, seconds=limits.seconds + tune)
    job = Optimize(options, verify, tune)
    pool = cluster_pool(job, limits, scheduler) if scheduler else local_pool(job, limits, jobs or cores())
    return run_batch(job, inputs, Path(out), pool, progress)


def run_batch(
    job: Job,
    inputs: dict[str, Path],
    out: Path,
    workers: AbstractContextManager[Pool],
    progress: Progress | None = None,
) -> Batch:
    job.prepare()
    settings = job.fingerprint()
    with workers as pool, claim(out) as folder:
        folder.remove_scratch(inputs)
        folder.records = {
            name: record
            for name, record in folder.intact_records().items()
            if name not in inputs or _up_to_date(record, inputs[name], settings)
        }
        folder.save()
        left = {name: path for name, path in inputs.items() if name not in folder.records}
        resumed = len(inputs) - len(left)
        for done, (name, source, result) in enumerate(_attempt(left, pool), resumed + 1):
            record = _record(name, source, _store(folder, name, result), settings)
            folder.append(record)
            if progress:
                progress(record, done, len(inputs))
        folder.save()
    return Batch({name: folder.records[name] for name in inputs}, resumed)


def _read(path: Path) -> Source:
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: error: not a regular file")
    return Source.read(path)


def _up_to_date(record: Record, path: Path, settings: str) -> bool:
    with suppress(InputError):
        return record.settings_sha256 == settings and record.input_sha256 == digest(_read(path).text)
    return False


def _attempt(inputs: dict[str, Path], pool: Pool) -> Iterator[tuple[str, Source, JobResult]]:
    unreadable = []

    def readable() -> Iterator[tuple[str, Source]]:
        for name, path in inputs.items():
            try:
                yield name, _read(path)
            except InputError as error:
                unreadable.append((name, Source(str(path), ""), JobResult("error", error=str(error))))

    yield from results(pool, readable())
    yield from unreadable


def _store(folder: OutputFolder, name: str, result: JobResult) -> JobResult:
    """Write the output. A file that fails has none, not even one from an earlier run."""
    if result.text is not None:
        try:
            if result.schedule is not None:
                folder.write(f"{name}.egg", result.schedule)
            folder.write(name, result.text)
            return result
        except InputError as error:
            result = replace(result, status="error", text=None, error=str(error))
    folder.discard(name)
    return result


def _record(name: str, source: Source, result: JobResult, settings: str) -> Record:
    report = result.report or Report(source.name)
    return Record(
        file=name,
        input=source.name,
        status=result.status,
        loops_before=report.loops_before,
        loops_after=report.loops_after,
        cost_before=report.cost_before,
        cost_after=report.cost_after,
        rules=dict(sorted(report.rules.items())),
        seconds=round(result.seconds, 4),
        error=result.error,
        warnings=[f"{warning.place}: warning: {warning.message}" for warning in report.warnings],
        verdict=result.verdict,
        verdict_reason=result.reason,
        input_sha256=digest(source.text),
        output_sha256=None if result.text is None else digest(result.text),
        settings_sha256=settings,
    )
