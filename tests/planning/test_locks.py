"""Lock files: writing one from a stored run, reading it, and planning with it."""

import copy
import json
import re

import hosts
import pytest
import runs
from record_types import mismatches
from ruamel.yaml import YAML
from runs import EXAMPLE, cli

from testbed.artifacts import progress
from testbed.artifacts.images.cache import ImageCache
from testbed.config import lock_file, stack_names
from testbed.host import model
from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.planning import continuation, lock_obstacles, plan, reproduction
from testbed.store import digests, schema
from tools import released

RUNC = "1.1.15+ds1-2+b4"
MINE = {"version": "1", "url": "https://example.org/mine", "digests": {"amd64": f"sha256:{0:064}"}}


@pytest.fixture
def path(tmp_path):
    """The lock of the example run."""
    cli("lock", EXAMPLE, "-o", tmp_path / "a.lock.yml")
    return tmp_path / "a.lock.yml"


def edit(path, change):
    lock = YAML(typ="safe").load(path)
    change(lock)
    YAML().dump(lock, path)


def change_run(run, name, change):
    document = json.loads((run / name).read_text())
    change(document)
    files.write_json(run / name, document)
    digests.record(run, name)


def add_mine(lock, pin=MINE):
    host = lock["hosts"]["demo"]
    host["components"]["mine"] = {"pin": copy.deepcopy(pin)}
    host["variants"]["mine"] = {"runtime": "mine", "isolation": "shared-kernel"}
    host["stacks"].append("podman/mine")


@pytest.fixture
def settings(path, tmp_path):
    return lambda **more: released.check_variables({"testbed_lock": str(path), **more}, tmp_path)


@pytest.fixture
def planned(survey):
    return lambda settings, name="demo", of=survey: plan.make(
        name, settings, of, released.CATALOGUE["pin_sets"]
    )


def installed(made):
    return {each["name"]: each for each in made["setup"]["components"]}


@pytest.mark.parametrize("packed", [False, True])
def test_a_stored_run_gives_the_revisions_and_digests_that_it_recorded(packed, tmp_path):
    archive = released.RELEASED / "packed-run.tar.gz"
    folder = released.unpack(archive.name, tmp_path) if packed else EXAMPLE
    cli("lock", archive if packed else EXAMPLE, "-o", tmp_path / "lock.yml")
    written = YAML(typ="safe").load(tmp_path / "lock.yml")
    assert schema.validator("lock").is_valid(written)
    assert mismatches(written, model.LockFile) == []
    (host,) = lock_file.load(tmp_path / "lock.yml")["hosts"].values()
    record = json.loads(next(folder.glob("hosts/*/host.json")).read_text())
    proven = {name: each for name, each in record["stacks"].items() if each["status"] == "proven"}
    assert host["stacks"] == list(proven)
    parts = [
        each[role] for each in proven.values() for role in ("engine", "runtime") if role in each
    ]
    assert {(part["package"], part["digest"]) for part in parts} == {
        (f"{name}={version}", each["digest"])
        for each in host["components"].values()
        for name, version in each["packages"].items()
    }
    assert written["images"]["amd64"]["digest"] == record["image"]


def test_a_lock_has_no_secret(tmp_path):
    run = runs.copy(tmp_path / "run")
    url = "https://me:hunter2@example.org/runc?anything=hunter3"
    change_run(
        run, "run.json", lambda r: r["pins"]["demo"]["components"].update(runc={**MINE, "url": url})
    )
    change_run(
        run,
        "hosts/demo/host.json",
        lambda h: h["stacks"]["podman/runc"]["runtime"].update(package=None),
    )
    cli("lock", run, "-o", tmp_path / "lock.yml")
    text = (tmp_path / "lock.yml").read_text()
    assert "example.org/runc" in text
    assert "hunter" not in text


def test_what_is_not_locked(path, tmp_path):
    run, target = runs.copy(tmp_path / "run"), ("-o", tmp_path / "new.yml")
    assert "exists" in cli("lock", run, "-o", path, status=1).output
    assert "not a whole archive" in cli("lock", path, *target, status=1).output
    assert "has no run.json" in cli("lock", tmp_path, *target, status=1).output
    runs.edit(run / "hosts/demo/host.json", RUNC, "1.1.15-1")
    assert "host.json was changed" in cli("lock", run, *target, status=1).output
    change_run(run, "hosts/demo/host.json", lambda host: host.update(stacks={}))
    assert "no stack was proven" in cli("lock", run, *target, status=1).output
    assert not target[1].exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 2", "upgrade the testbed"),
        ("arch: amd64", "arch: i386", "unknown architecture"),
        ("kernel:", "kernal:", "unknown key"),
        (f"runc: {RUNC}", "runc: --purge", "not a package's full version"),
        (f"runc: {RUNC}", "runc: 1.2.0-1", "not a revision of the pin's version"),
        ("version: '1.21'", "version: 1.21", "put it in quotes"),
        ("version: 1.1.15", "version: ../../etc", "not a version"),
        ("digest: sha256:3ced", "digest: sha256:", "not a digest"),
        ("- podman/crun", "- docker/crun", "needs docker"),
        ("- podman/crun", "- podman/kata", "unknown stack"),
        ("- standard", "- resnet", "unknown image"),
        ("network: none", "network: $(id)", "shell"),
        ("    files: {}", "\tfiles: {}", "not valid YAML"),
    ],
)
def test_an_error_in_a_lock_has_its_file_and_line(path, settings, old, new, message):
    text = path.read_text()
    line = text[: text.index(old)].count("\n") + 1
    runs.edit(path, old, new)
    with pytest.raises(Refusal, match=f"^{re.escape(str(path))}:{line}: .*{message}"):
        settings()


def test_a_lock_that_is_cut_off_after_any_line_is_refused(path):
    lines = path.read_text().splitlines(keepends=True)
    for count in range(0, len(lines), 7):
        path.write_text("".join(lines[:count]))
        with pytest.raises(Refusal, match=r"lock.yml:\d+: .*(cut off|not a lock file)"):
            lock_file.load(path)


def test_a_lock_replaces_the_inventorys_pins_and_provisions_its_own_stacks(settings, planned):
    own = {"runc": MINE}
    checked = settings(testbed_pins="upstream", testbed_components=own, testbed_suite="standard")
    made = planned(checked)
    assert (
        mismatches(json.loads(json.dumps([checked, made])), list[model.Settings | model.Plan]) == []
    )
    assert installed(made).keys() == {"podman", "runc", "crun", "runsc"}
    assert installed(made)["runc"]["locked"]["packages"] == {"runc": RUNC}
    skips = {stack["name"]: stack["skip"] for stack in made["stacks"]}
    assert "docker is not in the lock" in skips["docker/runc"]


def test_the_locks_stacks_are_provisioned_whatever_the_suite_names(settings, planned, tmp_path):
    (tmp_path / "suite.yml").write_text("stacks: [podman/runc]\nworkloads: [lifecycle]")
    made = planned(settings(testbed_suite=str(tmp_path / "suite.yml")))
    assert installed(made).keys() == {"podman", "runc", "crun", "runsc"}
    assert [stack["name"] for stack in made["stacks"]] == ["podman/runc"]


def test_a_host_is_matched_by_system_and_architecture(path, settings, planned):
    def add(name, **other):
        edit(path, lambda lock: lock["hosts"].update({name: {**lock["hosts"]["demo"], **other}}))

    add("older", system="debian 12")
    add("twin", kernel="6.1.0")
    add("client", stacks=[])
    assert planned(settings(), "older")["lock"]["entry"] == "demo"
    assert planned(settings(), "twin")["lock"]["entry"] == "twin"
    with pytest.raises(Refusal, match="the host is debian 13 arm64, and the lock has only demo"):
        planned(settings(), of=hosts.raspberry_pi(rebooted=True))
    add("other", stacks=["native"])
    with pytest.raises(Refusal, match="rename the one that you want to new"):
        planned(settings(), "new")


def test_only_what_the_operator_lacks_needs_consent(path, settings, planned):
    assert settings()["lock"]["consent_request"] is None
    edit(path, add_mine)
    with pytest.raises(Refusal, match="https://example.org/mine") as asked:
        planned(settings())
    assert len(re.findall("^  - ", str(asked.value), re.M)) == 2
    token = str(asked.value).rpartition("=")[2]
    assert "mine" in installed(planned(settings(testbed_lock_consent=token)))
    variants = {"mine": {"like": "runc", "runtime": "mine"}}
    own = settings(testbed_components={"mine": MINE}, testbed_variants=variants)
    assert own["lock"]["consent_request"] is None
    runs.edit(path, "example.org", "example.com")
    assert "as it is now" in settings(testbed_lock_consent=token)["lock"]["consent_request"]


@pytest.mark.parametrize(
    "change",
    [
        lambda host: host["components"]["podman"]["packages"].update(telnetd="1"),
        lambda host: host["components"]["podman"]["pin"].update(split_off=["telnetd"]),
        lambda host: host["components"]["runsc"]["pin"]["flags"].update(log="/etc/telnetd"),
        lambda host: host["variants"]["runc"].update(flags={"log": "/etc/telnetd"}),
    ],
)
def test_an_addition_to_a_shipped_pin_or_variant_needs_consent(path, settings, change):
    edit(path, lambda lock: change(lock["hosts"]["demo"]))
    assert "telnetd" in settings()["lock"]["consent_request"]


@pytest.mark.parametrize("pin_set", ["upstream", "gvisor-go", "debian13"])
def test_every_shipped_stack_can_be_locked_and_needs_no_consent(pin_set, planned, tmp_path):
    """The proofs are made up, since this machine cannot run every stack."""
    names = stack_names.names(released.CATALOGUE["variants"])
    (tmp_path / "suite.yml").write_text(f"stacks: {json.dumps(names)}\nworkloads: [lifecycle]")
    variables = {"testbed_suite": str(tmp_path / "suite.yml"), "testbed_pins": pin_set}
    first = planned(released.check_variables(variables, tmp_path), of=hosts.server(16))
    part = {"version": "1", "package": None, "path": "/x", "digest": MINE["digests"]["amd64"]}
    proof = {"status": "proven", "isolation": "shared-kernel", "flags": {}, "kernel": "Linux"}
    proofs = {
        stack["name"]: {**proof, "engine": part, "runtime": part}
        for stack in first["stacks"]
        if not stack["skip"]
    }
    run = runs.copy(tmp_path / "run")
    stored = {"pins": {"demo": first["pins"]}, "variants": {"demo": first["variants"]}}
    change_run(run, "run.json", lambda record: record.update(stored))
    change_run(run, "hosts/demo/host.json", lambda host: host.update(stacks=proofs))
    cli("lock", run, "-o", tmp_path / "lock.yml")
    variables["testbed_lock"] = str(tmp_path / "lock.yml")
    second = planned(released.check_variables(variables, tmp_path), of=hosts.server(16))

    def essence(made):
        return [(s["name"], s["binary"], s["flags"], s["settings"]) for s in made if not s["skip"]]

    assert essence(second["lock"]["stacks"]) == essence(first["stacks"])
    sources = [{k: v["source"] for k, v in installed(each).items()} for each in (first, second)]
    assert sources[0] == sources[1]


def put_image(path, folder):
    """Put a file in the image's place, and give the lock its digest."""
    image = YAML(typ="safe").load(path)["images"]["amd64"]
    archive = folder / f"{image['digest'].partition(':')[2]}.tar.gz"
    folder.mkdir(parents=True)
    archive.write_bytes(b"not a real image")
    runs.edit(path, image["archive_digest"], files.file_digest(archive))
    return archive


def test_an_image_beside_the_lock_needs_consent_until_it_is_cached(path, settings, tmp_path):
    archive = put_image(path, tmp_path / lock_file.load(path)["run"] / "images")
    assert str(archive) in settings()["lock"]["consent_request"]
    cache = ImageCache(settings(), "amd64")
    assert cache.archive(cache.require()) == archive
    # As for a bundle.
    assert all(each.is_relative_to(tmp_path / "cache") for each in cache.contents())
    assert settings()["lock"]["consent_request"] is None
    assert ImageCache(settings(), "amd64").require() == cache.require()


def test_a_wrong_image_beside_the_lock_is_refused(path, settings, tmp_path):
    put_image(path, tmp_path / "images").write_bytes(b"another")
    with pytest.raises(Refusal, match="does not have the digest in the lock"):
        settings()


def test_everything_that_cannot_be_had_is_listed_once(path, settings, planned, tmp_path):
    mine = tmp_path / "mine"
    mine.write_text("a program")
    pin = {"version": "1", "file": "/REDACTED/mine", "digests": {"amd64": files.file_digest(mine)}}

    def change(lock):
        add_mine(lock, pin)
        host = lock["hosts"]["demo"]
        host["components"]["crun"] = {"pin": {**MINE, "url": "https://REDACTED@example.org/crun"}}
        host["variants"]["gvisor"]["needs_kvm"] = True

    def message(**more):
        token = settings(**more)["lock"]["consent_request"].rpartition("=")[2]
        checked = settings(testbed_lock_consent=token, **more)
        found = lock_obstacles.on_control_node(checked, planned(checked), progress.silent)
        return lock_obstacles.refusal({"a": found, "b": found})

    edit(path, change)
    causes = ["podman/gvisor cannot run", "lacks the credentials", "/REDACTED/mine", "image sha256"]
    listed = message()
    assert [listed.count(cause) for cause in causes] == [1, 1, 1, 1]
    assert (listed.count("[a, b]"), listed.count("Remedy")) == (4, 3)
    assert "mine 1" not in message(testbed_components={"mine": {**pin, "file": str(mine)}})


def test_a_go_build_with_another_digest_is_an_obstacle(path, settings, planned, tmp_path):
    pin = released.CATALOGUE["pin_sets"]["gvisor-go"]["components"]["runsc"]
    (tmp_path / "build").write_text("the run's build")
    runsc = {"pin": pin, "digest": files.file_digest(tmp_path / "build")}
    edit(path, lambda lock: lock["hosts"]["demo"]["components"].update(runsc=runsc))
    made = planned(settings())
    cached = tmp_path / "cache/downloads" / installed(made)["runsc"]["download"].rpartition("/")[2]
    cached.parent.mkdir(parents=True)
    for content, kinds in (("the run's build", ["image"]), ("another", ["build", "image"])):
        cached.write_text(content)
        found = lock_obstacles.on_control_node(settings(), made, progress.silent)
        assert [each["kind"] for each in found] == kinds


def test_a_run_is_resumed_only_with_its_lock(path, settings, tmp_path):
    assert "lock" not in continuation.inputs(released.check_variables({}, tmp_path))
    before = continuation.inputs(settings())["lock"]
    runs.edit(path, f"runc: {RUNC}", "runc: 1.1.15+ds1-3")
    assert continuation.inputs(settings())["lock"] != before


def reproducing(run, tmp_path):
    """The consent list for a run, and the settings once that consent is given."""
    variables = {"testbed_reproduce": str(run)}
    with pytest.raises(Refusal) as asked:
        released.check_variables(variables, tmp_path)
    variables["testbed_reproduce_consent"] = str(asked.value).rpartition("=")[2]
    return str(asked.value), released.check_variables(variables, tmp_path)


def test_a_reproduction_lists_what_the_run_used_and_prefers_its_revisions(planned, tmp_path):
    listed, checked = reproducing(EXAMPLE, tmp_path)
    assert re.findall(r"component (\S+):", listed) == ["podman", "runc", "crun", "runsc"]
    made = planned(checked, "another-name")
    assert installed(made)["runc"]["locked"]["packages"] == {"runc": RUNC}
    assert not installed(made)["runc"]["locked"]["exact"]
    assert "locked" not in installed(planned(checked, of=hosts.raspberry_pi(True)))["runc"]
    (image,) = lock_obstacles.on_control_node(checked, made, progress.silent)
    assert "neither packed nor cached" in image["text"]
    assert ImageCache(checked, "amd64").lookup() is None


def test_a_reproduction_installs_no_pin_of_the_run_that_it_did_not_list(tmp_path):
    run = released.unpack("packed-run.tar.gz", tmp_path / "theirs")
    change_run(run, "run.json", lambda r: r["pins"]["host1"]["components"].update(virtiofsd=MINE))
    listed, checked = reproducing(run, tmp_path)
    assert "if a skipped stack can run here, component mine:" in listed
    taken = reproduction.for_host(checked, "new", "amd64", "debian 13")["components"]
    assert {*taken} == {*re.findall(r"component (\S+):", listed)}
    assert "virtiofsd" not in taken


def test_a_reproduction_takes_the_host_of_the_same_system(tmp_path):
    run = runs.copy(tmp_path / "run")
    (run / "hosts/old").mkdir()
    (run / "hosts/old/host.json").write_bytes((run / "hosts/demo/host.json").read_bytes())
    change_run(run, "hosts/old/host.json", lambda host: host["system"].update(version="12"))
    old = {"components": {"podman": {"package": "podman", "version": "4.3.1"}}}

    def add(record):
        old["components"] = {**record["pins"]["demo"]["components"], **old["components"]}
        record["pins"]["old"] = old

    change_run(run, "run.json", add)
    listed, checked = reproducing(run, tmp_path)
    assert re.search(r"component podman: .*4\.3\.1.* on old\n", listed)
    for system, version in (("debian 12", "4.3.1"), ("debian 13", "5.4.2")):
        taken = reproduction.for_host(checked, "demo", "amd64", system)["components"]
        assert taken["podman"]["version"] == version
