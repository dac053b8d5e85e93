"""Handing a run to others."""
