"""Adding the testbed's runtimes to Docker's daemon.json."""

import json

from testbed.host.engines.docker import docker_config


def test_daemon_json_is_merged_once_and_backed_up(tmp_path):
    path, ours = tmp_path / "daemon.json", {"testbed-x": {"path": "/x"}}
    path.write_text('{"debug": true, "runtimes": {"mine": {"path": "/m"}}}')
    original = path.read_text()
    assert docker_config.merge(path, ours, check=True)
    assert path.read_text() == original
    assert docker_config.merge(path, ours, check=False)
    assert docker_config.merge(path, ours, check=False) == []
    merged = json.loads(path.read_text())
    assert merged == {"debug": True, "runtimes": {"mine": {"path": "/m"}, **ours}}
    assert (tmp_path / "daemon.json.before-testbed").read_text() == original
