"""Run replicates and store their metric rows."""
