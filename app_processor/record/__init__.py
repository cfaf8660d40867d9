"""Run folders: writing a record, reading it back, summarizing it and exporting it."""

from tickguard.app_processor.record.export import ExportResult, export_csv
from tickguard.app_processor.record.folder import RECORD, REPORT, SUMMARY, TICKS, check_new
from tickguard.app_processor.record.layout import JSON, Event, Proposal
from tickguard.app_processor.record.reader import Run, open_parts, open_run
from tickguard.app_processor.record.summary import summarize, write_summary
from tickguard.app_processor.record.writer import RunWriter

__all__ = [
    "JSON",
    "RECORD",
    "REPORT",
    "SUMMARY",
    "TICKS",
    "Event",
    "ExportResult",
    "Proposal",
    "Run",
    "RunWriter",
    "check_new",
    "export_csv",
    "open_parts",
    "open_run",
    "summarize",
    "write_summary",
]
