"""Adding the testbed's runtimes to Docker's daemon.json.

The answers of systemctl and of `docker info` are written out, so no test reaches a daemon.
"""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from testbed.host.common import files, paths, process
from testbed.host.common.errors import Refusal
from testbed.host.engines.docker import docker_config

OURS = {"testbed-crun": {"path": str(paths.COMPONENTS / "crun/1/crun"), "runtimeArgs": []}}
TWICE = """{"log-opts": {"max-size": "5m"}, "runtimes": {"one": {"path": "/1"}},
"log-opts": {"max-file": "2"}, "runtimes": {"two": {"path": "/2"}}}"""


@pytest.fixture(autouse=True, scope="module")
def answers():
    """The output of each command by its second word. Any other command fails."""
    known = {}

    def run(argv, timeout):
        text = known.get(argv[1])
        return process.Finished(argv, 1 if text is None else 0, (text or "").encode())

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(process, "run", run)
        yield known


def as_docker_reads(text):
    """Go's decoder merges the objects of a repeated key, and replaces any other value."""
    config = {}
    for key, value in json.loads(text, object_pairs_hook=tuple):
        if isinstance(value, tuple):
            config[key] = {**config.get(key, {}), **dict(value)}
        else:
            config[key] = value
    return config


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


def test_a_repeated_key_loses_nothing_also_if_the_operator_edits_the_file(tmp_path):
    path = tmp_path / "daemon.json"
    path.write_text(TWICE)
    docker_config.merge(path, OURS, check=False)
    merged = as_docker_reads(path.read_text())
    assert [*merged["runtimes"]] == ["one", "two", *OURS]
    assert merged["log-opts"] == {"max-size": "5m", "max-file": "2"}
    added = '{"log-opts": {"tag": "x"}, '
    path.write_text(added + path.read_text()[1:])
    docker_config.withdraw(path, existed=True, check=False)
    assert as_docker_reads(path.read_text()) == as_docker_reads(added + TWICE[1:])


def test_reset_brings_back_the_keys_that_an_earlier_version_dropped(tmp_path):
    path, config = tmp_path / "daemon.json", json.loads(TWICE)
    files.backup(path).write_text(TWICE)
    files.write_json(path, {**config, "runtimes": {**config["runtimes"], **OURS}})
    docker_config.withdraw(path, existed=True, check=False)
    assert path.read_text() == TWICE


@pytest.mark.parametrize("text", ["[]", '{"runtimes": [], "runtimes": {}}', '{"debug": true,}'])
def test_an_invalid_file_is_left_alone(tmp_path, text):
    path = tmp_path / "daemon.json"
    path.write_text(text)
    with pytest.raises(Refusal, match="fix it"):
        docker_config.merge(path, OURS, check=False)
    assert path.read_text() == text


TEXT = st.text('a,:{}"\\ é', max_size=4)
NAMES = st.sampled_from(["one", "two", "three"])
SETTINGS = st.one_of(
    st.tuples(st.just("runtimes"), st.dictionaries(NAMES, st.fixed_dictionaries({"path": TEXT}))),
    st.tuples(st.just("log-opts"), st.dictionaries(NAMES, TEXT)),
    st.tuples(st.just("labels"), st.lists(TEXT, max_size=2)),
    st.tuples(st.just("mtu"), st.integers()),
)


@settings(max_examples=50)
@given(st.lists(SETTINGS, max_size=6), st.sampled_from(["", " ", "\r\n\t"]))
def test_docker_reads_only_our_runtimes_more_and_reset_restores_the_bytes(pairs, gap):
    body = ",".join(f'{gap}"{key}"{gap}:{json.dumps(value)}{gap}' for key, value in pairs)
    original = f"{gap}{{{body}}}{gap}"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "daemon.json")
        path.write_bytes(original.encode())
        docker_config.merge(path, OURS, check=False)
        merged = as_docker_reads(path.read_text())
        assert merged["runtimes"].pop("testbed-crun")
        assert merged == {"runtimes": {}, **as_docker_reads(original)}
        docker_config.withdraw(path, existed=True, check=False)
        assert path.read_bytes() == original.encode()


@pytest.mark.parametrize(
    ("config", "arguments", "variable", "info", "cause"),
    [
        ('{"userns-remap": "default"}', "", "", None, "daemon.json sets userns-remap"),
        ('{"userns-remap": ""}', "--userns-remap=", "", '["name=cgroupns"]', None),
        ("{}", "--userns-remap 1000:1000", "", None, "dockerd is given --userns-remap"),
        ("{}", "$OPTS", 'OPTS="-D --userns-remap=a"', None, "dockerd is given --userns-remap"),
        ("{}", "$OPTS", '#OPTS="--userns-remap=a"', None, None),
        ("{}", "${IN_UNIT}", "", None, "dockerd is given --userns-remap"),
        ("{}", "$OPTS", "OPTS=--add-runtime=a=/a", None, "dockerd is given --add-runtime"),
        ("{}", "", "", '["name=userns"]', "Docker was started with userns-remap"),
    ],
)
def test_userns_remap_is_found_wherever_it_is_set(
    tmp_path, monkeypatch, answers, config, arguments, variable, info, cause
):
    (tmp_path / "daemon.json").write_text(config)
    (tmp_path / "defaults").write_text(variable)
    command = f"/usr/sbin/dockerd --config-file {tmp_path}/daemon.json {arguments}"
    unit = (
        f"MainPID=0\nExecStart={{ path=/usr/sbin/dockerd ; argv[]={command} ; pid=0 }}\n"
        'Environment=A=1 "IN_UNIT=-D --userns-remap=b"\n'
        f"EnvironmentFiles={tmp_path}/defaults (ignore_errors=yes)\n"
    )
    for word, text in {"show": unit, "is-active": info, "info": info}.items():
        monkeypatch.setitem(answers, word, text)
    reason = docker_config.skip_reason()
    assert cause in reason if cause else reason is None
