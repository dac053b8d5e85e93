"""`testbed pack`: a run as one archive, which passes `testbed verify` when it is unpacked."""

from __future__ import annotations

import shutil
import tarfile
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.results import verify
from testbed.results.redaction import Redaction
from testbed.store import digests, folder, schema

from . import report

_DERIVED = ("summary.json", "report.html")


def _check(run: Path, then: str) -> None:
    problems = verify.check(run, whole=False)[0]
    if problems:
        raise Refusal(f"{problems[0]}\n{then}")


def _image(run: Path, cache_dir: Path, image: Mapping[str, Any]) -> Path:
    name = folder.packed_image(image)
    for path in (run / name, *cache_dir.glob(f"images/*/{Path(name).name}")):
        if path.is_file() and files.file_digest(path) == image["archive_digest"]:
            return path
    raise Refusal(f"{cache_dir} no longer has the image {image['digest']}; check --cache-dir")


def _copy(run: Path, draft: Path, redaction: Redaction) -> None:
    """Only what the run lists as its own, and none of the notes that may lie beside that."""
    changed = False
    for name in digests.read(run):
        if not name.startswith(f"{folder.IMAGES}/"):
            data = (run / name).read_bytes()
            kept = data if name in _DERIVED else redaction.content(name, data)
            target = draft / redaction.path(name)
            changed = changed or kept != data or target != draft / name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(kept)
    if changed:
        report.write(draft, schema.read(run / "summary.json", "summary")["baseline"])


def _impersonal(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    member.mode = 0o755 if member.isdir() else 0o644
    return member


def write(run: Path, output: Path | None, cache_dir: Path | None, anonymous: bool) -> Path:
    _check(run, "Only a run that passes `testbed verify` is packed.")
    record, name = schema.read(run / "run.json", "run"), run.resolve().name
    target = output or Path(f"{name}.tar.gz")
    if target.exists():
        raise Refusal(f"{target} exists; delete it, or name another file with --output")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        draft, packed = Path(scratch, name), Path(scratch, ".archive")
        _copy(run, draft, Redaction(record, anonymous))
        for image in record["images"].values():
            if cache_dir:
                (draft / folder.IMAGES).mkdir(exist_ok=True)
                shutil.copyfile(_image(run, cache_dir, image), draft / folder.packed_image(image))
        digests.record(draft, *(path.name for path in draft.iterdir() if path.name != digests.FILE))
        _check(draft, "What had to be taken out is part of a result; nothing was written.")
        with tarfile.open(packed, "w:gz", compresslevel=6) as tar:
            tar.add(draft, name, filter=_impersonal)
        packed.rename(target)
    return target
