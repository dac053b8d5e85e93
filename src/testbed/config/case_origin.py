"""Telling which of a suite's cases a host's case came from."""

from __future__ import annotations

from testbed.host.model import CaseKey


def follows(case: CaseKey, written: CaseKey) -> bool:
    """Return whether a host's case came from `written`, a case of the suite.

    There a parameter may be `auto` and the storage `own`, which each host resolves.
    """
    params = written["params"]
    return (
        all(written[key] == case[key] for key in ("workload", "cache", "resources"))
        and params.keys() == case["params"].keys()
        and all(value in ("auto", case["params"][key]) for key, value in params.items())
        and written["storage"] in ("own", case["storage"])
    )
