"""Run folders on disk: making and filling them, their schemas and their digests."""
