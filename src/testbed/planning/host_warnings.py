"""Preflight's warnings about conditions that skip no cell, but may distort the results."""

from __future__ import annotations

from collections.abc import Mapping

from testbed.host.linux import pi_throttling
from testbed.host.model import Board, Storage, Survey, Tuning, block_storage_of


def for_host(survey: Survey, tuning: Tuning, storages: Mapping[str, Storage]) -> list[str]:
    """The warnings for one host: a hot or unmonitored Raspberry Pi, or a periodic fstrim."""
    board = survey.get("board")
    lines = _for_board(board, tuning) if board else []
    on_disks = filter(None, map(block_storage_of, storages.values()))
    if tuning.get("timers", True) and any(each.get("precondition") for each in on_disks):
        lines.append("fstrim.timer can undo the preconditioning; set testbed_tuning.timers: false")
    return lines


def _for_board(board: Board, tuning: Tuning) -> list[str]:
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
