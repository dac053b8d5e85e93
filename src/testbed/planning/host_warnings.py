"""Preflight's warnings of what stops no cell, but bears on its figures."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from testbed.host.linux import pi_throttling
from testbed.host.provision import pi_tools


def for_host(
    survey: Mapping[str, Any], tuning: Mapping[str, Any], places: Mapping[str, Any]
) -> list[str]:
    lines = _for_board(survey["board"], tuning) if survey.get("board") else []
    if tuning.get("timers", True) and any(place.get("precondition") for place in places.values()):
        lines.append("fstrim.timer can undo the preconditioning; set testbed_tuning.timers: false")
    return lines


def _for_board(board: pi_tools.Board, tuning: Mapping[str, Any]) -> list[str]:
    lines = []
    temperature, limit = board["temperature"], tuning.get("cool_below", pi_throttling.COOL)
    if temperature is not None and temperature >= limit:
        lines.append(
            f"the board is at {temperature:g} C before any work, so samples that begin at "
            f"{limit:g} C or more will be flagged `warm`; add a heat sink or a fan, or raise "
            "testbed_tuning.cool_below"
        )
    if not board["vcgencmd"] and not board["package"]:
        lines.append(
            "vcgencmd does not answer, and apt offers no package that would add it, so samples "
            "will be flagged `throttling-unknown`; install it, or use Raspberry Pi OS"
        )
    return lines
