"""From metric rows to summaries, tables, figures and the report."""
