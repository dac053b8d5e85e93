"""What is derived from a run folder: statistics, the summary, comparisons and checks."""
