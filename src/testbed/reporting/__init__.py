"""A run for its readers: the closing table, the report, figures and exports."""
