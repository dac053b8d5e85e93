"""The statistics that decide a comparison. The runner and the summary share them, and so agree."""
