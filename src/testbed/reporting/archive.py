"""`testbed pack`: writing a run as one archive, which passes `testbed verify` once unpacked."""

from __future__ import annotations

import shutil
import tarfile
import tempfile
from collections.abc import Collection
from pathlib import Path

from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.host.model import ImageManifest
from testbed.results import reading, verify
from testbed.results.redaction import Redaction
from testbed.results.summary import Analysis
from testbed.store import digests, folder

from . import appendix, report

_DERIVED = ("summary.json", "report.html")


def _check(run: Path, remedy: str) -> None:
    problems = verify.check(run, whole=False)[0]
    if problems:
        raise Refusal(f"{problems[0]}\n{remedy}")


def _image(run: Path, caches: Collection[Path], image: ImageManifest) -> Path:
    """The image's file, in the run's folder or in one of the caches."""
    name = folder.packed_image(image)
    cached = [path for cache in caches for path in cache.glob(f"images/*/{Path(name).name}")]
    for path in (run / name, *cached):
        if path.is_file() and files.file_digest(path) == image["archive_digest"]:
            return path
    raise Refusal(
        f"the cache ({', '.join(map(str, caches))}) no longer has the image {image['digest']}; "
        "name one that has it with --cache-dir"
    )


def _copy(run: Path, draft: Path, redaction: Redaction) -> None:
    """Copy and redact the files in the run's SHA256SUMS, and no others that a user put there."""
    changed = False
    for name in digests.read(run):
        # A run that was packed before has an appendix, which is written anew.
        if not name.startswith(f"{folder.IMAGES}/") and name not in appendix.FILES:
            data = (run / name).read_bytes()
            kept = data if name in _DERIVED else redaction.content(name, data)
            target = draft / redaction.path(name)
            changed = changed or kept != data or target != draft / name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(kept)
    if changed:
        report.write(draft, reading.read_summary(run)["baseline"])


def _add_appendix(draft: Path) -> None:
    """Write a study's appendix from its redacted copy, so that it reveals nothing more."""
    stored = reading.read_summary(draft)
    if "statements" in stored:
        analysis = Analysis(reading.load(draft), stored["baseline"])
    else:
        # The report of an earlier release has other verdicts than the appendix, and no statements.
        analysis = report.write(draft, stored["baseline"])
    appendix.write(analysis, draft)


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    member.mode = 0o755 if member.isdir() else 0o644
    return member


def write(run: Path, output: Path | None, cache_dir: Path | None, anonymous: bool) -> Path:
    """Verify a run, remove its secrets, and write it as a .tar.gz file. Return that file's path.

    With `cache_dir`, the run's images are added, from the cache that the run used or else from that
    one. With `anonymous`, host names and addresses are removed too. A study gets an appendix.
    """
    _check(run, "Only a run that passes `testbed verify` is packed.")
    record, name = reading.read_run(run), run.resolve().name
    target = output or Path(f"{name}.tar.gz")
    if target.exists():
        raise Refusal(f"{target} exists; delete it, or name another file with --output")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        draft, packed = Path(scratch, name), Path(scratch, ".archive")
        _copy(run, draft, Redaction(record, anonymous))
        if "study" in record["suite"]:
            _add_appendix(draft)
        if cache_dir:
            caches = dict.fromkeys([Path(record.get("cache_dir", cache_dir)), cache_dir])
            for image in record["images"].values():
                (draft / folder.IMAGES).mkdir(exist_ok=True)
                shutil.copyfile(_image(run, caches, image), draft / folder.packed_image(image))
        digests.record(draft, *(path.name for path in draft.iterdir() if path.name != digests.FILE))
        _check(draft, "A value that had to be redacted is part of a result; nothing was written.")
        with tarfile.open(packed, "w:gz", compresslevel=6) as tar:
            tar.add(draft, name, filter=_without_owner)
        packed.rename(target)
    return target
