"""The self-contained HTML report."""

from ngcs.report.page import render_report

__all__ = ["render_report"]
