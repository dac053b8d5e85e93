"""The plain wording in which the report shows some sentences of summary.json.

The stored sentences cannot change; `testbed.results.stored_text` says why.
"""

from __future__ import annotations

import re

from testbed.results import stored_text

_SENTENCES = {
    stored_text.PARTLY_CACHED: "some of a stack's samples came from a cache, and others did not",
    stored_text.MISMATCH: (
        "a sandbox saw different CPUs, memory or a different filesystem than the suite asked for"
    ),
    stored_text.NOT_EVICTED: "the suite asked for a cold cache, but a stack kept the file cached",
    stored_text.NOT_DIRECT: (
        "the suite asked for direct I/O, but one stack went through the host's cache"
    ),
    stored_text.CACHE_OUTSIDE_LIMIT: (
        "the suite limited memory, but one stack used a cache outside that limit"
    ),
    stored_text.DEVICE_NOT_REACHED: (
        "the suite asked for direct or synced I/O, but a stack's I/O did not reach the device"
    ),
    stored_text.DEVICE_UNKNOWN: (
        "the suite asked for direct or synced I/O, but nothing shows that it reached the device"
    ),
    stored_text.WIDE_INTERVAL: "a 95% interval is too wide to decide; raise the repetitions",
    stored_text.NO_SWAP: (
        "the host had no swap; enable swap, and do not turn it off in testbed_tuning"
    ),
}
_SAME_VERDICT = re.compile("^" + stored_text.SAME_VERDICT.format(count=r"(\d+)", total=r"(\d+)"))
_TREND_STEP = re.compile(stored_text.TREND_STEP.format(bounds=r"at least (\S+)"))


def reason(stored: str) -> str:
    """Reword a comparison's `note` or a claim's `reason`. Any other text is returned as it is."""
    if stored in _SENTENCES:
        return _SENTENCES[stored]
    return _SAME_VERDICT.sub(r"this is the verdict of \1 of the \2 claims that it combines", stored)


def requirement(needs: str) -> str:
    """Turn the `needs` of a claim's ratio into a phrase such as "must be above 1"."""
    if step := _TREND_STEP.fullmatch(needs):
        return f"must not drop below {step[1]} times the step before"
    return f"must be {needs}"
