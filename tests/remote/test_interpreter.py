"""The check that comes before any module. The os-release files stand in for those systems."""

import pytest

from testbed.host.common.errors import Refusal
from testbed.remote import bootstrap_python


def host(system, version, commands):
    def shell(command, as_root):
        commands.append((command, as_root))
        # Ansible's SSH connection has a terminal, which ends lines like this.
        lines = [f'PRETTY_NAME="{system.title()} {version}"', f"ID={system}"]
        return 0, "\r\n".join([*lines, f'VERSION_ID="{version}"', ""])

    return shell


@pytest.mark.parametrize(("system", "version"), [("ubuntu", "18.04"), ("debian", "10")])
def test_a_system_whose_python_is_too_old_is_refused_with_nothing_installed(system, version):
    commands = []
    with pytest.raises(Refusal, match=f"{system.title()} {version} is not supported.*20.04"):
        bootstrap_python.ensure(host(system, version, commands), may_install=True)
    assert commands == [("cat /etc/os-release", False)]


@pytest.mark.parametrize(("system", "version"), [("ubuntu", "20.04"), ("debian", "11")])
def test_the_oldest_supported_systems_pass(system, version):
    assert bootstrap_python.ensure(host(system, version, []), may_install=True) is False
