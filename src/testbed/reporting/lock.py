"""`testbed lock`: writing the lock of a run, or of a packed run, as a YAML file."""

from __future__ import annotations

import hashlib
import io
import re
import tarfile
import tempfile
import zlib
from pathlib import Path

from ruamel.yaml import YAML

from testbed.config import redact_urls
from testbed.host.common.errors import Refusal
from testbed.host.model import LockFile
from testbed.planning import run_lock
from testbed.results.redaction import Redaction
from testbed.store import digests, schema

_HEADER = """\
# What each host of one run had installed. Written by `testbed lock`.
#   to rebuild the hosts:  ansible-playbook testbed.runtimes.provision -i INVENTORY -e testbed_lock=FILE
#   to check them:         ansible-playbook testbed.runtimes.verify -i INVENTORY -e testbed_lock=FILE
"""  # noqa: E501
# The members of a packed run that a lock is made from.
_MEMBER = re.compile(r"[^/]+/(SHA256SUMS|run\.json|hosts/\w[^/]*/host\.json)")


def write(run: Path, output: Path | None) -> tuple[Path, LockFile]:
    """Write the lock of a run's folder or archive. Return the file's path, and the lock."""
    if run.is_dir():
        lock = _of_folder(run, str(run))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            _extract(run, Path(scratch))
            lock = _of_folder(Path(scratch), str(run))
    target = output or Path(f"{lock['run']}.lock.yml")
    if target.exists():
        raise Refusal(f"{target} exists; delete it, or name another file with --output")
    target.write_text(_HEADER + _as_yaml(lock), encoding="utf-8")
    return target, lock


def _extract(archive: Path, into: Path) -> None:
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                name = _MEMBER.fullmatch(member.name)
                stream = tar.extractfile(member) if name and member.isreg() else None
                if name and stream:
                    (into / name[1]).parent.mkdir(parents=True, exist_ok=True)
                    (into / name[1]).write_bytes(stream.read())
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise Refusal(
            f"{archive} is not a whole archive of `testbed pack`; give one, or a run folder"
        ) from error


def _of_folder(run_dir: Path, where: str) -> LockFile:
    if not (run_dir / "run.json").is_file():
        raise Refusal(f"{where} has no run.json; give a run folder, such as results/latest")
    listed = digests.read(run_dir)
    redaction = Redaction(schema.read(run_dir / "run.json", "run"), anonymous=False)

    def without_secrets(name: str) -> bytes:
        if not (run_dir / name).is_file():
            raise Refusal(f"{where}: {name} is missing; restore it")
        data = (run_dir / name).read_bytes()
        if hashlib.sha256(data).hexdigest() != listed.get(name):
            raise Refusal(f"{where}: {name} was changed after the run; restore it")
        return redaction.content(name, data)

    run = redact_urls.concealed(schema.parse(without_secrets("run.json"), "run", where))
    records = {name: f"hosts/{name}/host.json" for name in run["pins"]}
    hosts = {
        name: schema.parse(without_secrets(file), "host", f"{where}: {file}")
        for name, file in records.items()
        if file in listed
    }
    lock = run_lock.make(run, hosts, where)
    if not any(host["stacks"] for host in lock["hosts"].values()):
        raise Refusal(
            f"no stack was proven in {where}, so there is nothing to lock; if its results are "
            "still on the hosts, fetch them with playbooks/collect.yml"
        )
    return lock


def _as_yaml(lock: LockFile) -> str:
    yaml, stream = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(lock, stream)
    return stream.getvalue()
