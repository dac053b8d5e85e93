"""Sentences of summary.json that the report shows in other words.

`testbed verify` derives the summary's notes, cells, comparisons, claims and deviations again and
compares their text too, so changing any sentence in them would make earlier runs fail verification.
To change what a reader sees, edit `testbed.reporting.rewording`.
"""

from testbed.host.decisions import fairness

# Why a comparison is unfair. Only method 1 gives the first.
PARTLY_CACHED = "only some samples of a stack came from a cache"
MISMATCH = fairness.MISMATCH
NOT_EVICTED = fairness.NOT_EVICTED
NOT_DIRECT = fairness.NOT_DIRECT
CACHE_OUTSIDE_LIMIT = fairness.CACHE_OUTSIDE_LIMIT
DEVICE_NOT_REACHED = fairness.DEVICE_NOT_REACHED
DEVICE_UNKNOWN = fairness.DEVICE_UNKNOWN
CPU_SPOILED = "other load on the host spoiled this CPU figure"

# Why a fair comparison stays open, however many blocks it gets.
FAILED = "some of the stack's samples failed, and those may have been its worst"
BASELINE_FAILED = "some of the baseline's samples failed, and those may have been its worst"
ROUNDED = "the tool rounds this figure too coarsely to tell"

# The notes that method 1 worded otherwise.
CLOCK_PROFILES = "profiles are sampled by the clock event, since the host has no CPU cycle counter"
FILES_CACHED = "the files of buffered I/O fit into memory, so those results include cache hits"
NOT_REBOOTED = "because the host was not rebooted"

# Why a claim is not decided.
WIDE_INTERVAL = "an interval reaches both sides of its bound; raise repetitions"
NO_SWAP = "the host had no swap to take; turn it on, also in testbed_tuning"
# Templates for `str.format`.
SAME_VERDICT = "so are {count} of its {total} parts"
TREND_STEP = "perhaps {bounds}"
