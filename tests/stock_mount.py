"""The real `ansible.posix.mount`, called as roles/storage/tasks/mount.yml calls it."""

import contextlib
import io
import json

import pytest
from ansible.module_utils.testing import patch_module_args
from ansible_collections.ansible.posix.plugins.modules import mount

from testbed.host.provision import fstab, volumes


def call(task, check=False):
    """Run the module on the test's own fstab, and return whether it changed anything."""
    arguments = {**task, "fstab": str(fstab.FSTAB), "_ansible_check_mode": check}
    printed = io.StringIO()
    with (
        patch_module_args(arguments),
        contextlib.redirect_stdout(printed),
        pytest.raises(SystemExit) as ended,
    ):
        mount.main()
    assert not ended.value.code, printed.getvalue()
    return json.loads(printed.getvalue())["changed"]


def provision(storage, check=False):
    """Take the role's steps, and return the changes."""
    work = volumes.prepare(storage, check)
    for task in (*work.fstab, *work.mounts):
        assert call(task, check)
    return work.changes if check else work.changes + volumes.finish(storage, check).changes
