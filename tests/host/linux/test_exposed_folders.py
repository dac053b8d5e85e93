"""Finding a folder above a program that others than root can write to."""

import os
from pathlib import Path

from testbed.host.linux import permissions


def test_a_folder_that_others_can_write_is_found_above_a_program(tmp_path):
    assert permissions.exposed([Path("/usr/bin/env")]) is None
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o777)
    found = permissions.exposed([tmp_path / "open/bin/program"])
    assert "others than root can write to" in found
    assert os.geteuid() or f"{tmp_path}/open," in found
