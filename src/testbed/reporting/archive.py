"""`testbed pack`: writing a run as one archive, which passes `testbed verify` once unpacked."""

from __future__ import annotations

import shutil
import tarfile
import tempfile
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.host.common.names import unknown
from testbed.host.model import ImageManifest
from testbed.results import journal_check, reading, verify
from testbed.results.reading import Results
from testbed.results.redaction import Redaction
from testbed.results.samples import Sample
from testbed.results.summary import Analysis
from testbed.store import digests, folder, outputs
from testbed.store.schema import Damage

from . import appendix, removals, report

_DERIVED = ("summary.json", "report.html")
_PART_OF_A_RESULT = (
    "A result depends on something that was removed, so nothing was written. If that is no secret, "
    "name it with --keep."
)


def _check(run: Path, shown_as: Path, remedy: str) -> None:
    problems = verify.check(run, whole=False)[0]
    if problems:
        raise Refusal(f"{problems[0].replace(str(run), str(shown_as))}\n{remedy}")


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


def _spoils(results: Results, sample: Sample, suffix: str, data: bytes) -> bool:
    """Return whether a sample would have other metrics with `data` as its stdout or stderr."""
    raw = reading.read_raw(results.raw(sample, ".json"))
    stdout, stderr = journal_check.streams(results, sample, raw)
    other = (data, stderr) if suffix == ".stdout" else (stdout, data)
    before = journal_check.metrics(results, sample, raw, stdout, stderr)
    try:
        return journal_check.metrics(results, sample, raw, *other) != before
    except Damage:
        return True


def _copy(run: Path, results: Results, draft: Path, redaction: Redaction) -> None:
    """Copy and redact the files in the run's SHA256SUMS, and no others that a user put there."""
    parsed = {
        results.raw(sample, suffix): partial(_spoils, results, sample, suffix)
        for sample in (*results.samples, *results.warmup)
        if sample.status == "ok"
        for suffix in (".stdout", ".stderr")
    }
    changed = False
    for name in digests.read(run):
        # A run that was packed before has an appendix, which is written anew.
        if not name.startswith(f"{folder.IMAGES}/") and name not in appendix.FILES:
            data = (run / name).read_bytes()
            kept = (
                data if name in _DERIVED else redaction.content(name, data, parsed.get(run / name))
            )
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


def _check_kept(keep: Collection[str], redaction: Redaction) -> None:
    removable = [*redaction.found, *redaction.spellings]
    for name in keep:
        if not removable:
            raise Refusal(f"--keep {name}: nothing is removed from this run; leave the option out")
        if name not in removable:
            raise Refusal(f"--keep: {unknown('item', name, dict.fromkeys(removable))}")


def write(
    run: Path,
    output: Path | None,
    cache_dir: Path | None,
    anonymous: bool,
    keep: Collection[str] = (),
    tell: Callable[[str], None] | None = None,
) -> Path:
    """Verify a run, remove its secrets, and write it as a .tar.gz file. Return that file's path.

    With `cache_dir`, the run's images are added, from the cache that the run used or else from that
    one. With `anonymous`, host names and addresses are removed too. A study gets an appendix.
    `tell` gets a line for each item that is removed, with the name under which `keep` spares it.
    """
    _check(run, run, "Only a run that passes `testbed verify` is packed.")
    record, name = reading.read_run(run), run.resolve().name
    target = output or Path(f"{name}.tar.gz")
    if target.exists():
        raise Refusal(f"{target} exists; delete it, or name another file with --output")
    if not target.parent.is_dir():
        raise Refusal(f"there is no folder {target.parent}; make it, or give another --output")
    outputs.check(target, run)
    results = reading.load(run)
    redaction = Redaction(record, anonymous, results.hosts.values(), keep)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        draft, packed = Path(scratch, name), Path(scratch, ".archive")
        _copy(run, results, draft, redaction)
        _check_kept(keep, redaction)
        if tell:
            for line in removals.lines(redaction, keep, draft):
                tell(line)
        if "study" in record["suite"]:
            _add_appendix(draft)
        if cache_dir:
            caches = dict.fromkeys([Path(record.get("cache_dir", cache_dir)), cache_dir])
            for image in record["images"].values():
                (draft / folder.IMAGES).mkdir(exist_ok=True)
                shutil.copyfile(_image(run, caches, image), draft / folder.packed_image(image))
        digests.record(draft, *(path.name for path in draft.iterdir() if path.name != digests.FILE))
        _check(draft, run, _PART_OF_A_RESULT)
        with tarfile.open(packed, "w:gz", compresslevel=6) as tar:
            tar.add(draft, name, filter=_without_owner)
        packed.rename(target)
    return target
