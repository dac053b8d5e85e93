"""Reading and checking what the user writes: suites, pins and variants."""
