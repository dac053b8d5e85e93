"""Packing a run, and taking a stranger's run as input."""

import json
import re
import tarfile

import pytest
import runs
from runs import EXAMPLE, cli

from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.planning import pin_sets, reproduction
from testbed.results.redaction import Redaction
from testbed.store import digests, folder


def unpacked(archive):
    with tarfile.open(archive) as tar:
        tar.extractall(archive.with_name("unpacked"))
    (found,) = archive.with_name("unpacked").iterdir()
    return found


def contents(run):
    return {str(p.relative_to(run)): p.read_bytes() for p in run.rglob("*") if p.is_file()}


def change(run, name, edit):
    document = json.loads((run / name).read_text())
    edit(document)
    files.write_json(run / name, document)
    digests.record(run, name)


@pytest.fixture
def run(tmp_path):
    return runs.copy(tmp_path / "theirs")


def test_a_packed_run_is_the_same_bytes_without_stray_files(run, tmp_path):
    (run / "notes.txt").write_text("private")
    cli("pack", run, "-o", tmp_path / "a.tar.gz")
    assert contents(unpacked(tmp_path / "a.tar.gz")) == contents(EXAMPLE)
    assert "exists" in cli("pack", run, "-o", tmp_path / "a.tar.gz", status=1).output


def test_an_altered_run_is_not_packed(run, tmp_path):
    runs.edit(run / "run.json", '"seed": 2', '"seed": 3')
    assert "was changed" in cli("pack", run, "-o", tmp_path / "a.tar.gz", status=1).output
    assert [path.name for path in tmp_path.iterdir()] == ["theirs"]


def test_secrets_names_and_addresses_stay_behind(run, tmp_path):
    def pins(document):
        document["addresses"] = {"demo": "10.9.8.7"}
        document["cache_dir"] = "/home/somebody/.cache"
        own = document["pins"]["demo"]["components"]
        own["crio"]["url"] = "https://me:hunter2@example.org/crio?signature=hunter3"
        own["mine"] = {"file": "/home/somebody/runc", "version": "1"}

    change(run, "run.json", pins)
    change(
        run, "hosts/demo/host.json", lambda h: h["kernel"].update(command_line="password=hunter4")
    )
    cli("pack", run, "-o", tmp_path / "a.tar.gz", "--anonymous")
    copy = unpacked(tmp_path / "a.tar.gz")
    cli("verify", copy)
    for name, data in contents(copy).items():
        assert not re.search(rb"hunter|somebody|10\.9\.8\.7|\bdemo\b", name.encode() + data), name
    ratios = [cli("query", each, "comparisons[].ratio").output for each in (run, copy)]
    assert ratios[0] == ratios[1]


def test_an_address_in_a_url_a_name_with_its_domain_and_a_clients_stand_in_are_replaced():
    run = {"hosts": ["bench1", "client"], "addresses": {"bench1": "10.9.8.7"}}
    document = {
        "argv": ["http://10.9.8.7:80/page", "10.9.8.70", "bench1.lab.example"],
        "storage": {"a": {"source": "/dev/mapper/bench1--vg-root"}, "b": {"source": "/dev/vda1"}},
        "stand_ins": {"client": {"kind": "client"}},
    }
    assert json.loads(Redaction(run, True).content("a.json", json.dumps(document).encode())) == {
        "argv": ["http://192.0.2.1:80/page", "10.9.8.70", "host1"],
        "storage": {"a": {"source": "REDACTED"}, "b": {"source": "/dev/vda1"}},
        "stand_ins": {"host2": {"kind": "client"}},
    }


@pytest.fixture
def read(catalogue):
    parts = pin_sets.components(catalogue["pin_sets"])
    return lambda run: reproduction.read(run, catalogue["variants"], parts)


def test_the_image_goes_along_on_request(run, read, tmp_path):
    options = ("-o", tmp_path / "a.tar.gz", "--with-image", "--cache-dir", tmp_path / "cache")
    assert "no longer has the image" in cli("pack", run, *options, status=1).output
    image = json.loads((run / "run.json").read_text())["images"]["amd64"]
    cached = tmp_path / "cache/images/any" / folder.packed_image(image).partition("/")[2]
    cached.parent.mkdir(parents=True)
    cached.write_bytes(b"not a real image")
    change(
        run,
        "run.json",
        lambda r: r["images"]["amd64"].update(archive_digest=files.file_digest(cached)),
    )
    cli("pack", run, *options)
    copy = unpacked(tmp_path / "a.tar.gz")
    assert read(copy)["images"]["amd64"]["archive"] == str(copy / folder.packed_image(image))
    (copy / folder.packed_image(image)).write_bytes(b"another")
    with pytest.raises(Refusal, match="does not have the digest"):
        read(copy)


def test_the_image_comes_from_the_cache_that_the_run_used(run, tmp_path):
    image = json.loads((run / "run.json").read_text())["images"]["amd64"]
    cached = tmp_path / "own/images/any" / folder.packed_image(image).partition("/")[2]
    cached.parent.mkdir(parents=True)
    cached.write_bytes(b"not a real image")

    def used_it(record):
        record["cache_dir"] = str(tmp_path / "own")
        record["images"]["amd64"]["archive_digest"] = files.file_digest(cached)

    change(run, "run.json", used_it)
    cli("pack", run, "-o", tmp_path / "a.tar.gz", "--with-image")
    packed = unpacked(tmp_path / "a.tar.gz") / folder.packed_image(image)
    assert packed.read_bytes() == b"not a real image"


def test_the_first_release_of_the_format_gives_its_suite_pins_and_seed(read):
    stored, earlier = json.loads((EXAMPLE / "run.json").read_text()), read(EXAMPLE)
    assert (earlier["suite"]["cases"], earlier["seed"]) == (
        stored["suite"]["cases"],
        stored["seed"],
    )
    for name, pin in stored["pins"]["demo"]["components"].items():
        assert pin.items() <= earlier["hosts"]["demo"]["components"][name].items()


def test_consent_is_for_exactly_what_was_shown(run, read):
    def add(argv):
        case = {"workload": "command", "params": {"argv": argv}, "storage": None, "cache": None}
        return lambda r: r["suite"]["cases"].append({**r["suite"]["cases"][0], **case})

    change(run, "run.json", add("sh -c 'rm x\x1b[2K'"))
    with pytest.raises(Refusal) as shown:
        reproduction.require_consent(read(run), None)
    assert "command: \"sh -c 'rm x\\u001b[2K'\"" in str(shown.value)
    assert "1.1.15+ds1-2+b4" in str(shown.value)
    word = str(shown.value).rpartition("=")[2]
    reproduction.require_consent(read(run), word)
    change(run, "run.json", add("true"))
    with pytest.raises(Refusal, match="as it is now"):
        reproduction.require_consent(read(run), word)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda r: r["pins"]["demo"]["components"]["runc"].update(version="../../etc"),
            "not a version",
        ),
        (lambda r: r["pins"]["demo"]["components"]["runsc"].update(flags={"a": "$(x)"}), "shell"),
        (lambda r: r["pins"]["demo"]["components"]["crio"].update(digests={}), "without a digest"),
        (lambda r: r["suite"]["cases"][-1].update(storage="/etc"), "unknown storage"),
        (lambda r: r["suite"]["cases"][-1]["params"].update(filename="/dev/sda"), "unknown fio"),
        (lambda r: r.update(variants={"demo": {"x y": {}}}), "is not a name"),
    ],
)
def test_a_strangers_run_passes_every_check_again(run, read, edit, message):
    change(run, "run.json", edit)
    with pytest.raises(Refusal, match=message):
        read(run)
