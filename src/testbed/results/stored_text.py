"""Sentences of summary.json that the report shows in other words.

`testbed verify` derives the summary's cells, comparisons, claims and deviations again and compares
their text too, so changing any sentence in them would make earlier runs fail verification. To
change what a reader sees, edit `testbed.reporting.rewording`.
"""

# Why a comparison is unfair.
PARTLY_CACHED = "only some samples of a stack came from a cache"
MISMATCH = "a side saw other resources or another filesystem than the suite asked for"
NOT_EVICTED = "a cold cache was asked, and one side kept the file cached"
NOT_DIRECT = "direct I/O was asked, and one side went through the host's cache"
CACHE_OUTSIDE_LIMIT = "memory was limited, and one side had a cache outside that limit"
DEVICE_NOT_REACHED = "direct or synced I/O was asked, and a side did not reach the device"
DEVICE_UNKNOWN = "direct or synced I/O was asked, and nothing shows that it reached the device"

# Why a claim is not decided.
WIDE_INTERVAL = "an interval reaches both sides of its bound; raise repetitions"
NO_SWAP = "the host had no swap to take; turn it on, also in testbed_tuning"
# Templates for `str.format`.
SAME_VERDICT = "so are {count} of its {total} parts"
TREND_STEP = "perhaps {bounds}"
