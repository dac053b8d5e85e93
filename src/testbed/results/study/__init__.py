"""Judging a run against its study's claims and published setup. See docs/studies.md."""
