"""Holds the data files of the case that is being measured, and of no other."""

from __future__ import annotations

from typing import Mapping

from .. import workloads
from ..model import Case, PlannedCase, Storage
from ..workloads import data_files

# The parameters that say how a tool accesses its files. Writing may change a file's layout.
_ACCESS = ("rw", "mode")


def _contents(case: Case) -> data_files.Contents:
    workload, params = workloads.of(case), case["params"]
    return data_files.Contents(workload.files(params), workload.file_size(params), case["cache"])


def needs(case: Case) -> str:
    """Return a text that is equal for cases that need the same files, and use them alike."""
    access = [case["params"].get(key) for key in _ACCESS]
    return repr((case["storage"], _contents(case), case["workload"], access))


class CaseFiles:
    """Cases that take turns share their files if their `needs` are equal."""

    def __init__(self, storage: Mapping[str, Storage], own_kernel: bool) -> None:
        self._storage, self._own_kernel = storage, own_kernel
        self._target: data_files.Target | None = None
        self._made_for: str | None = None

    def target(self, case: PlannedCase) -> data_files.Target | None:
        """Return the case's storage, after removing any files that it cannot use."""
        if not case["storage"]:
            self.remove()
            return None
        if needs(case) != self._made_for:
            self.remove()
            storage = self._storage[case["storage"]]
            self._target = data_files.target(storage, _contents(case), self._own_kernel)
            self._made_for = needs(case)
        return self._target

    def remove(self) -> None:
        """Delete the files."""
        if self._target:
            self._target.remove()
        self._target = self._made_for = None
