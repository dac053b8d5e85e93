"""The control node's copy of each workload image, by architecture and by what it is made of."""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from testbed.artifacts import downloads, runner_zip
from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.host.common.paths import STANDARD_IMAGE
from testbed.host.provision import apt, debian, image, image_build

from . import supplied
from .recipes import RECIPES


class ImageCache:
    def __init__(self, settings: Mapping[str, Any], arch: str, kind: str = STANDARD_IMAGE) -> None:
        self._settings, self._kind = settings, kind
        # A host builds it from a recipe, or else it is made here from a file.
        self.recipe = RECIPES.get(kind)
        self._source = None if self.recipe else settings["images"][kind]
        self._snapshot = settings["snapshot"]
        made_of: list[object] = [debian.SUITE, image_build.OPTIONS, image_build.COMPILER]
        made_of += [self.recipe or RECIPES[STANDARD_IMAGE], self._source and self._source["digest"]]
        parts = (arch, hashlib.sha256(repr(made_of).encode()).hexdigest()[:12], self._snapshot)
        name = "-".join(filter(None, parts))
        self.folder = Path(settings["cache_dir"], "images", name)
        self._manifest = self.folder / "manifest.json"
        # Outside the folder, so that it is still there when the image is built anew.
        self._last_build = Path(settings["cache_dir"], "builds", f"{name}.json")
        self._arch = arch
        self._bundle = settings["bundle"]
        # The very image of a run that is reproduced, where that came with it.
        packed = (settings.get("reproduce") or {}).get("images", {})
        self._packed = packed.get(runner_zip.image_key(arch, kind))

    def archive(self, manifest: Mapping[str, Any]) -> Path:
        if self._packed:
            return Path(self._packed["archive"])
        return self.folder / f"{manifest['digest'].partition(':')[2]}.tar.gz"

    def contents(self) -> list[Path]:
        return [self._manifest, self.archive(self.require())]

    def lookup(self) -> dict[str, Any] | None:
        """The manifest of the cached image. A damaged one is not quietly replaced by another."""
        if self._packed:
            return dict(self._packed["manifest"])
        if not self._manifest.exists():
            if self._bundle:
                raise Refusal(
                    f"{self._bundle} has no {self._kind} image for {self._arch} and this "
                    "testbed_debian_snapshot; make it again with playbooks/bundle.yml"
                )
            return None
        try:
            manifest: dict[str, Any] = json.loads(self._manifest.read_text())
            if files.file_digest(self.archive(manifest)) == manifest["archive_digest"]:
                return manifest
        except (OSError, ValueError, KeyError) as error:
            raise self._damaged() from error
        raise self._damaged()

    def require(self) -> dict[str, Any]:
        manifest = self.lookup() or (self._source and self._make(self._source))
        if not manifest:
            raise Refusal(
                f"no host has built the {self._kind} image for {self._arch}; run "
                "playbooks/provision.yml, and mend any error that it shows"
            )
        return manifest

    def _make(self, source: Mapping[str, Any]) -> dict[str, Any]:
        standard = ImageCache(self._settings, self._arch)
        base = standard.require()
        with downloads.exclusively(self.folder) as scratch:
            if not self._manifest.exists():
                digest, archive = supplied.make(self._kind, source, standard.archive(base), scratch)
                manifest = {"digest": digest, "archive_digest": files.file_digest(archive)}
                archive.rename(self.archive(manifest))
                origin = {"supplied": source["digest"], "standard": base["digest"]}
                files.write_json(self._manifest, {**manifest, **origin})
        return self.require()

    def admit(self, manifest: Mapping[str, Any]) -> list[str]:
        """Accept the archive that was just fetched, and return how its versions are unexpected."""
        try:
            whole = image.content_digest(self.archive(manifest)) == manifest["digest"]
        except (OSError, EOFError, zlib.error) as error:
            raise self._damaged() from error
        if not whole:
            raise self._damaged()
        assert self.recipe
        built = manifest["packages"]
        last = json.loads(files.read_text(self._last_build) or "null") or built
        differences = [
            f"{name} is {built.get(name)}, and pinned to {pinned}"
            for name, pinned in self.recipe["packages"].items()
            if not apt.satisfies(built.get(name, ""), pinned)
        ] + [
            f"{name} is {built.get(name, 'gone')}, and was {last.get(name, 'absent')} last time"
            for name in sorted({*built, *last})
            if built.get(name) != last.get(name)
        ]
        self._last_build.parent.mkdir(exist_ok=True)
        files.write_json(self._last_build, built)
        record = {**manifest, "snapshot": self._snapshot, "differences": differences}
        files.write_json(self._manifest, record)
        return differences

    def _damaged(self) -> Refusal:
        return Refusal(f"the workload image in {self.folder} is damaged; delete that folder")
