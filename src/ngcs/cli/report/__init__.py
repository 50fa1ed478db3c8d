"""The self-contained HTML report."""

from ngcs.cli.report.page import render_report

__all__ = ["render_report"]
