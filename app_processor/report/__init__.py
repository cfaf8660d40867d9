"""Offline HTML pages: a run's report.html, and the templates and figures that all pages share."""

from tickguard.app_processor.report.run import write_report
from tickguard.app_processor.report.wording import Verdict, verdict

__all__ = ["Verdict", "verdict", "write_report"]
