"""Holds the data files of the case that is being measured, and of no other."""

from __future__ import annotations

from typing import Mapping

from .. import workloads
from ..model import PlannedCase, Storage
from ..workloads import data_files

# The parameters that say how a tool accesses its files. Writing may change a file's layout.
_ACCESS = ("rw", "mode")


class CaseFiles:
    """Cases that take turns share their files if they need the same ones, and use them alike."""

    def __init__(self, storage: Mapping[str, Storage], own_kernel: bool) -> None:
        self._storage, self._own_kernel = storage, own_kernel
        self._target: data_files.Target | None = None
        self._made_for: object = None

    def target(self, case: PlannedCase) -> data_files.Target | None:
        """Return the case's storage, after removing any files that it cannot use."""
        if not case["storage"]:
            self.remove()
            return None
        workload, params = workloads.of(case), case["params"]
        contents = data_files.Contents(
            workload.files(params), workload.file_size(params), case["cache"]
        )
        needs = (case["storage"], contents, case["workload"], [params.get(key) for key in _ACCESS])
        if needs != self._made_for:
            self.remove()
            storage = self._storage[case["storage"]]
            self._target = data_files.target(storage, contents, self._own_kernel)
            self._made_for = needs
        return self._target

    def remove(self) -> None:
        """Delete the files."""
        if self._target:
            self._target.remove()
        self._target = self._made_for = None
