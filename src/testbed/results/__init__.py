"""Run folders: making them, reading them, and what is derived from them."""
