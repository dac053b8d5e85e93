"""A module that takes a record of the plan knows each of its keys, or Ansible would refuse it."""

import pytest

from plugins.modules import daemons, daemons_started, docker_runtimes, storage
from testbed.host import model
from testbed.host.model.daemons import DaemonService


@pytest.mark.parametrize(
    ("spec", "types"),
    [
        (daemons.STACK, [model.Stack]),
        (daemons_started.SERVICE, [DaemonService]),
        (docker_runtimes.ENTRY, [model.DockerRuntime]),
        (storage.DISK, [model.DiskDeclaration]),
        (storage.PLACE, [model.TmpfsStorage, model.FolderStorage, model.DiskStorage]),
    ],
)
def test_a_spec_has_the_keys_of_its_record(spec, types):
    assert {*spec} >= {key for record in types for key in record.__annotations__}
