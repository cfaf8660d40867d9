"""report.html: one offline page that tells what happened in a run."""

from tickguard.app_processor.report.run import write_report
from tickguard.app_processor.report.wording import Verdict, verdict

__all__ = ["Verdict", "verdict", "write_report"]
