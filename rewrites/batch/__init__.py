"""Optimizing many files, on this machine or on a Dask cluster."""

from eggfuse.batch.changes import Change, compare
from eggfuse.batch.driver import Batch, optimize_files
from eggfuse.batch.records import Record, read_records
from eggfuse.batch.worker import Limits

__all__ = ["Batch", "Change", "Limits", "Record", "compare", "optimize_files", "read_records"]
