"""The testbed's lines in fstab, written by the real `ansible.posix.mount`."""

import pytest
import stock_mount

from testbed.host.common import paths
from testbed.host.provision import fstab
from testbed.host.state import ledger

PLAIN = "# café /ours\nUUID=1   /  ext4 defaults 0 1 # why\n\n #x /ours y\n/a\\040b\t/c none bind\n"


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.setattr(fstab, "FSTAB", tmp_path / "fstab")
    monkeypatch.setattr(paths, "STATE", tmp_path)
    monkeypatch.setattr(paths, "LEDGER", tmp_path / "ledger.json")
    monkeypatch.setattr(paths, "has_systemd", lambda: False)
    return fstab.FSTAB


def line(source="UUID=2", filesystem="xfs"):
    place = {"path": "/ours", "src": source, "fstype": filesystem}
    return {**place, "opts": "nofail", "state": "present"}


@pytest.mark.parametrize(
    ("theirs", "by_stock_module"),
    [
        (PLAIN.encode(), True),
        (PLAIN.encode("latin-1"), False),
        (PLAIN.replace("\n", "\r\n").encode(), False),
    ],
    ids=["utf-8", "latin-1", "crlf"],
)
def test_fstab_keeps_every_line_but_ours(table, theirs, by_stock_module):
    table.write_bytes(theirs)
    for source, filesystem in (("UUID=2", "xfs"), ("UUID=3", "ext4")):
        changes, left = fstab.prepare(line(source, filesystem), check=False)
        assert changes
        assert [*ledger.read("mounts")] == ["/ours"]
        assert [stock_mount.call(task) for task in left] == ([True] if by_stock_module else [])
        assert table.read_bytes() == theirs + f"{source} /ours {filesystem} nofail 0 0\n".encode()
        assert fstab.prepare(line(source, filesystem), check=False) == ([], [])
    fstab.set_line("/ours", None, check=False)
    assert table.read_bytes() == theirs


def test_a_private_copy_is_in_the_ledger_before_the_stock_module_writes(table):
    table.write_text(PLAIN)
    fstab.prepare(line(), check=False)
    copy = table.with_name("fstab.before-testbed")
    assert [*ledger.read("files")] == [str(copy)]
    table.write_text("")
    fstab.prepare(line(), check=False)
    assert (copy.read_text(), copy.stat().st_mode & 0o777) == (PLAIN, 0o600)


@pytest.mark.parametrize("text", [PLAIN, None])
def test_check_mode_writes_nothing(table, text):
    if text:
        table.write_text(text)
    changes, left = fstab.prepare(line(), check=True)
    for task in left:
        assert stock_mount.call(task, check=True)
    assert changes == [f"{table}: UUID=2 /ours xfs nofail"]
    assert [path.read_text() for path in table.parent.iterdir()] == ([text] if text else [])
