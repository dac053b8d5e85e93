"""The control node's copy of the workload image, one per architecture and recipe."""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from testbed.host import files
from testbed.host.errors import Refusal
from testbed.host.provision import debian, image


class ImageCache:
    def __init__(self, cache_dir: str, arch: str) -> None:
        recipe = repr((debian.SUITE, image.PACKAGES, image.OPTIONS)).encode()
        self.folder = Path(cache_dir, "images", f"{arch}-{hashlib.sha256(recipe).hexdigest()[:12]}")
        self._arch = arch
        self._manifest = self.folder / "manifest.json"

    def archive(self, manifest: Mapping[str, Any]) -> Path:
        return self.folder / f"{manifest['digest'].partition(':')[2]}.tar.gz"

    def lookup(self) -> dict[str, Any] | None:
        """The manifest of the cached image. A damaged one is not quietly replaced by another."""
        if not self._manifest.exists():
            return None
        try:
            manifest: dict[str, Any] = json.loads(self._manifest.read_text())
            if files.file_digest(self.archive(manifest)) == manifest["archive_digest"]:
                return manifest
        except (OSError, ValueError, KeyError) as error:
            raise self._damaged() from error
        raise self._damaged()

    def require(self) -> dict[str, Any]:
        manifest = self.lookup()
        if manifest is None:
            raise Refusal(
                f"no host has built the workload image for {self._arch}; run "
                "playbooks/provision.yml, and mend any error that it shows"
            )
        return manifest

    def admit(self, manifest: Mapping[str, Any]) -> None:
        """Accept the archive that was just fetched."""
        try:
            whole = image.content_digest(self.archive(manifest)) == manifest["digest"]
        except (OSError, EOFError, zlib.error) as error:
            raise self._damaged() from error
        if not whole:
            raise self._damaged()
        files.write_json(self._manifest, manifest)

    def _damaged(self) -> Refusal:
        return Refusal(f"the workload image in {self.folder} is damaged; delete that folder")
