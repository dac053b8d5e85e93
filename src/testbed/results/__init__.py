"""Analysis of a run folder: statistics, the summary, comparisons between runs, and verification."""
