"""A workload, and an image, that a suite brings along."""

import io
import tarfile

import pytest

from testbed.artifacts.images import supplied
from testbed.config import supplied_files
from testbed.host import workloads
from testbed.host.common.errors import InvalidResult, Refusal

METRIC = "metrics: {speed: {pattern: '^speed (.*)', unit: B/s, scale: 1000, better: higher}}"
ARM64 = b"\x7fELF" + bytes(14) + (183).to_bytes(2, "little")


def pack(path, members):
    with tarfile.open(path, "w") as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), 0o755
            tar.addfile(member, io.BytesIO(data))
    return path


def test_a_value_stays_one_word_and_a_pattern_matches_once(make):
    entry = f"{{name: mine, command: 'a --b={{b}}', params: {{b: ['x; y', true]}}, {METRIC}}}"
    cases = make(workloads=entry)["cases"]
    own = workloads.of(cases[0])
    assert [own.argv(case["params"]) for case in cases] == [["a", "--b=x; y"], ["a", "--b=true"]]
    assert own.read("speed 1.5\n", {})["speed"] == {
        "value": 1500,
        "unit": "B/s",
        "better": "higher",
    }
    causes = {"": "0 times", "speed 1\nspeed 2": "2 times", "speed 1,5": "not a number"}
    for text, cause in causes.items():
        with pytest.raises(InvalidResult, match=cause):
            own.read(text, {})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("name: fio, command: a", "is a shipped workload"),
        ("name: mine, command: a, params: {b: 1}", "the command has no {b}"),
        (f"name: mine, command: a, {METRIC.replace('(.*)', '.*')}", "exactly one group"),
        (f"name: mine, command: a, {METRIC.replace('B/s', 'MB/s')}", "of 'MB/s' as `scale`"),
        ("name: mine, command: a, image: none.tar", "No such file"),
        ("name: mine, command: a, image: saved.tar", "holds no image for Linux"),
        ("name: mine, command: a, image: escaping.tar", "it holds '../a'"),
        ("name: pi, image: saved.tar", "for a workload of your own"),
    ],
)
def test_mistakes(read_suite, tmp_path, keys, message):
    pack(tmp_path / "saved.tar", {"manifest.json": b"[]"})
    pack(tmp_path / "escaping.tar", {"../a": ARM64})
    with pytest.raises(Refusal, match=message):
        read_suite(f"stacks: native\nworkloads: {{{keys}}}")


def test_an_image_of_another_architecture_is_skipped(make, tmp_path):
    pack(tmp_path / "arm.tar", {"bin/a": ARM64})
    (case,) = make(workloads="{name: mine, command: a, image: arm.tar}")["cases"]
    assert "arm.tar is for arm64" in case["skip"]["podman/runc"]


def test_y_cruncher_is_added_to_the_standard_image(tmp_path):
    """y-cruncher cannot be had, so its archive is a fake."""
    given = pack(tmp_path / "y.tar", {"y v1-static/y-cruncher": b"1", "y v1-static/B/x": b"2"})
    standard = pack(tmp_path / "standard.tar", {"./usr/bin/fio": b"3"})
    archive = supplied.make("y-cruncher", supplied_files.y_cruncher(given), standard, tmp_path)[1]
    with tarfile.open(archive) as tar:
        assert tar.getnames() == ["usr/bin/fio", "opt/y-cruncher/y-cruncher", "opt/y-cruncher/B/x"]
