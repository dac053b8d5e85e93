"""Presenting a run: the terminal summary, the HTML report, charts, exports and archives."""
