"""Plain folders stand in for systemd's cgroup hierarchy, which unit tests may not change."""

from testbed.host.linux import cgroups


def test_only_the_named_scope_is_removed(tmp_path, monkeypatch):
    machines = tmp_path / "systemd/outer/machine.slice"
    for name in ("libpod-ours.scope", "libpod-theirs.scope"):
        (machines / name).mkdir(parents=True)
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    cgroups.remove_scope("libpod-ours.scope")
    assert [path.name for path in machines.iterdir()] == ["libpod-theirs.scope"]
