import json
import os
import pty
import re
from pathlib import Path

import pytest

from eggfuse import optimize, optimizer
from support.commands import process
from support.programs import kernel, loops
from support.rules import weakened

CHAIN = """
    affine.for i in 0..8: a[i] = x[i] * 2
    affine.for i in 0..8: y[i] = a[i] + 1
"""
PROGRAM, UNMARKED = kernel(CHAIN), kernel(CHAIN, noalias=False)
MIRRORED = kernel(CHAIN.replace("a[i] + 1", "a[7 - i]"))
FUSED = optimize(PROGRAM).text


class TestInputAndOutput:
    @pytest.mark.parametrize("words", [[], ["-"], ["-", "-o", "-"]])
    def test_it_is_a_silent_filter(self, opt, words):
        assert opt(*words, stdin=PROGRAM) == (0, FUSED, "")

    @pytest.mark.parametrize("words", [["-o", "out.mlir"], ["--o", "out.mlir"], ["-o=out.mlir"]])
    def test_it_reads_and_writes_files(self, opt, words):
        Path("in.mlir").write_text(PROGRAM)
        assert opt("in.mlir", *words) == (0, "", "")
        assert Path("out.mlir").read_text() == FUSED
        assert sorted(os.listdir()) == ["in.mlir", "out.mlir"]

    def test_a_file_is_replaced_through_its_link_and_keeps_its_mode(self, opt):
        file, link = Path("file.mlir"), Path("link.mlir")
        file.write_text(PROGRAM)
        file.chmod(0o640)
        link.symlink_to(file)
        assert opt("link.mlir", "-o", "link.mlir").status == 0
        assert (file.read_text(), file.stat().st_mode & 0o777, link.is_symlink()) == (FUSED, 0o640, True)

    def test_a_name_after_two_dashes_is_a_file(self, opt):
        Path("--odd.mlir").write_text(PROGRAM)
        assert opt("--", "--odd.mlir").out == FUSED

    def test_line_endings_and_bytes_that_are_not_utf8_pass_through(self, opt):
        def spelled(text):
            return b"// \xff\xfe\r\n" + text.replace("\n", "\r\n").encode()

        Path("in.mlir").write_bytes(b"\xef\xbb\xbf" + spelled(PROGRAM))
        assert opt("in.mlir", "-o", "out.mlir").status == 0
        assert Path("out.mlir").read_bytes() == spelled(FUSED)


class TestBadInput:
    @pytest.mark.parametrize(
        ("good", "bad", "line"),
        [
            ("%x[%i]", "%x[%i", 5),
            ("%v0, %f2", "%nothing, %f2", 6),
            ("0 to 8", "0 until 8", 4),
            ("affine.load %x[%i]", "affine.load %x", 5),
        ],
        ids=["bracket", "undefined value", "loop", "access"],
    )
    def test_the_error_shows_the_line_and_the_output_is_left_as_it_was(self, opt, good, bad, line):
        broken = PROGRAM.replace(good, bad, 1)
        Path("in.mlir").write_text(broken)
        Path("out.mlir").write_text("precious")
        status, out, err = opt("in.mlir", "-o", "out.mlir", "--report", "report.json")
        place, excerpt, _caret = err.splitlines()
        assert (status, out, Path("out.mlir").read_text()) == (2, "", "precious")
        assert re.match(rf"in\.mlir:{line}:\d+: error: ", place)
        assert excerpt == broken.splitlines()[line - 1]
        assert not Path("report.json").exists()

    @pytest.mark.parametrize(
        ("words", "complaint"),
        [
            (["missing.mlir"], "missing.mlir:1:1: error: cannot read the file"),
            (["."], ".:1:1: error: cannot read the file"),
            (["--rules", "missing.egg"], "missing.egg:1:1: error: cannot read the file"),
            (["--target", "missing.toml"], "missing.toml:1:1: error: cannot read the file"),
            (["-o", "no/folder.mlir"], "no/folder.mlir:1:1: error: cannot write the file"),
            (["--report", "no/folder.json"], "no/folder.json:1:1: error: cannot write the file"),
            (["--disable-rule", "fuse-producers"], "there is no rule named `fuse-producers`"),
            (["--pick", "0"], "expected a whole number"),
            (["--rules"], "expected one argument"),
        ],
    )
    def test_a_bad_option_is_named(self, opt, words, complaint):
        status, out, err = opt(*words, stdin=PROGRAM)
        assert (status, out) == (2, "")
        assert complaint in err

    @pytest.mark.parametrize(("option", "text"), [("--rules", "\n(rule ((= s"), ("--target", "\nspeed = 3")])
    def test_a_mistake_in_a_rule_or_target_file_is_located(self, opt, option, text):
        Path("file").write_text(text)
        status, out, err = opt(option, "file", stdin=PROGRAM)
        assert (status, out) == (2, "")
        assert err.startswith("file:2:")


class TestOptions:
    def test_overlap_is_tested_promised_away_or_left_to_block_fusion(self, opt):
        assert "scf.if" in opt(stdin=UNMARKED).out
        assert loops(opt("--assume-noalias", stdin=UNMARKED).out) == ["affine.for"]
        assert opt("--no-runtime-checks", stdin=UNMARKED).out == UNMARKED

    def test_several_rules_can_be_disabled(self, opt):
        words = ["--disable-rule", "fuse-producer", "--disable-rule=fuse-siblings"]
        assert opt(*words, stdin=PROGRAM) == (0, PROGRAM, "")

    def test_an_unsound_rule_draws_a_warning_and_does_no_harm(self, opt):
        Path("user.egg").write_text(weakened("fuse-producer", "(<= (lag x y) 0)").text)
        status, out, err = opt("--rules", "user.egg", stdin=MIRRORED)
        assert (status, out) == (0, MIRRORED)
        assert re.match(r"<stdin>:\d+:\d+: warning: rule `unguarded` ", err)

    def test_a_split_file_may_define_a_name_in_each_piece(self, opt):
        assert (
            opt("--split-input-file", stdin=f"{PROGRAM}// -----\n{PROGRAM}").out
            == f"{FUSED}// -----\n{FUSED}"
        )

    def test_an_error_in_a_later_piece_has_its_line_in_the_file(self, opt):
        status, out, err = opt("--split-input-file", stdin=f"{PROGRAM}// -----\n}}")
        assert (status, out) == (2, "")
        assert err.startswith(f"<stdin>:{len(PROGRAM.splitlines()) + 2}:1: error: ")

    def test_the_report_is_that_of_the_python_api(self, opt):
        text = PROGRAM + MIRRORED.replace("@kernel", "@mirrored")
        assert opt("--report", "report.json", stdin=text).status == 0
        report = json.loads(Path("report.json").read_text())
        assert report == json.loads(json.dumps(optimize(text, filename="<stdin>").report.to_json()))
        assert (report["loops_before"], report["loops_after"], report["rules"]["fuse-producer"]) == (4, 3, 1)
        assert [remark["kind"] for remark in report["remarks"]] == ["applied", "missed"]


class TestVerify:
    def test_a_right_result_is_printed(self, opt):
        assert opt("--verify", stdin=PROGRAM) == (0, FUSED, "")

    def test_a_wrong_result_is_not_written(self, opt, monkeypatch):
        wrong = optimize(PROGRAM)._replace(text=FUSED.replace("addf", "subf"))
        monkeypatch.setattr(optimizer, "run", lambda *_, **__: wrong)
        status, out, err = opt("--verify", "-o", "out.mlir", stdin=PROGRAM)
        assert (status, out, os.listdir()) == (1, "", [])
        assert "error: the result differs" in err

    def test_a_result_that_cannot_be_run_is_printed_with_a_warning(self, opt):
        status, out, err = opt("--verify", stdin=PROGRAM.replace("  return", "  my.op\n  return"))
        assert (status, loops(out)) == (0, ["affine.for"])
        assert "warning: the result could not be verified" in err


class TestAsAProcess:
    def test_in_a_pipe_it_prints_only_the_program(self):
        done = process("opt", input=PROGRAM.encode())
        assert (done.returncode, done.stdout.decode(), done.stderr) == (0, FUSED, b"")

    def test_in_a_terminal_one_line_sums_up_changes_and_misses(self):
        screen, terminal = pty.openpty()
        text = PROGRAM + MIRRORED.replace("@kernel", "@mirrored")
        with open(screen, "rb", buffering=0) as reader, open(terminal, "wb") as writer:
            assert process("opt", input=text.encode(), stderr=writer).returncode == 0
            [line] = reader.read(4096).decode().splitlines()
        assert line.startswith("eggfuse: 4 loops -> 3")
        assert re.search(r"; 1 \D+ line \d+: .*dependence", line)

    def test_a_closed_pipe_ends_it_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as pipe:
            done = process("opt", input=PROGRAM.encode(), stdout=pipe)
        assert (done.returncode, done.stderr) == (141, b"")

    @pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
    @pytest.mark.parametrize("words", [[], ["-o", "/dev/full"]])
    def test_a_full_disk_is_one_line_of_error(self, words):
        with open("/dev/full", "wb") as full:
            done = process("opt", *words, input=PROGRAM.encode(), stdout=full)
        [line] = done.stderr.decode().splitlines()
        assert done.returncode == 2
        assert "error: " in line
        assert "No space left" in line


class TestOutputsThatCollide:
    @pytest.mark.parametrize(
        "words",
        [
            ["--report", "./in.mlir"],
            ["--report", "own.egg"],
            ["-o", "own.egg"],
            ["--report", "out", "-o", "./out"],
            ["--report", "-"],
        ],
    )
    def test_nothing_is_written(self, opt, words):
        files = {"in.mlir": PROGRAM, "own.egg": "; no rules\n"}
        for name, text in files.items():
            Path(name).write_text(text)
        status, out, err = opt("in.mlir", "--rules", "own.egg", *words)
        assert (status, out) == (2, "") and "error: " in err
        assert {path.name: path.read_text() for path in Path().iterdir()} == files

    def test_the_report_takes_standard_output_if_that_is_free(self, opt):
        status, out, _ = opt("--report", "-", "-o", "out.mlir", stdin=PROGRAM)
        assert (status, json.loads(out)["loops_after"], os.listdir()) == (0, 1, ["out.mlir"])

    def test_a_device_may_take_both(self, opt):
        assert opt("--report", os.devnull, "-o", os.devnull, stdin=PROGRAM) == (0, "", "")
