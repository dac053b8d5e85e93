"""Finds a lock's images by digest. None is built, since a build may give other bytes."""

from __future__ import annotations

from pathlib import Path

from testbed.host.model import ImageManifest, Settings


def file_name(manifest: ImageManifest) -> str:
    """The name of an image's compressed tar file, in the cache and in a packed run."""
    return f"{manifest['digest'].partition(':')[2]}.tar.gz"


def cached(cache_dir: str, manifest: ImageManifest) -> Path | None:
    """The folder in the cache that has this image, whatever its recipe was, or None."""
    for archive in sorted(Path(cache_dir).glob(f"images/*/{file_name(manifest)}")):
        record = archive.with_name("manifest.json")
        if record.is_file() and manifest["digest"] in record.read_text(errors="replace"):
            return archive.parent
    return None


def folder(cache_dir: str, manifest: ImageManifest) -> Path:
    """The folder in the cache that has this image, or else the one that it would be put in."""
    name = f"locked-{file_name(manifest)[:12]}"
    return cached(cache_dir, manifest) or Path(cache_dir, "images", name)


def image(settings: Settings, key: str) -> ImageManifest | None:
    """The image that the lock prescribes for this key of `RunRecord.images`, or None.

    The lock of a reproduced run prescribes only the images that are at hand.
    """
    if "lock" not in settings or key not in settings["lock"]["images"]:
        return None
    lock = settings["lock"]
    manifest = lock["images"][key]
    if lock["exact"] or key in lock["archives"] or cached(settings["cache_dir"], manifest):
        return manifest
    return None
