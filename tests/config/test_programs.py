"""The keys `image`, `arch`, `env` and `args`, and the secrets that `env` names."""

import json
import shutil
import tarfile

import pytest
from image_archives import configuration, digest, docker_archive, oci_archive, symlink, tar

from testbed.artifacts.images import supplied
from testbed.config import image_references, image_users, secret_values, source
from testbed.host.common.errors import Refusal
from testbed.planning import reproduction

PASSWD = "root:x:0:0::/root:/bin/sh\nshop:x:1000:1001::/home/shop:/bin/false\n"
GROUP = "root:x:0:\nmail:x:8:news,shop\nshop:x:1001:\n"
LAYERS = [
    tar({"etc/passwd": symlink("/lib/passwd"), "etc/group": GROUP.encode()}),
    tar({"lib/passwd": PASSWD.encode()}),
]
SETTINGS = {
    "Entrypoint": ["/shop", "--"],
    "Cmd": ["serve all"],
    "Env": ["PATH=/app", "WORKERS=1", "KEY=a=b", "PASSWORD=built-in"],
    "User": "shop",
    "WorkingDir": "/srv",
}
WITH_SECRET = "{name: a, command: a, env: {PASSWORD: {secret: db}}}"


@pytest.fixture
def read(read_suite, tmp_path):
    docker_archive(tmp_path / "shop.tar", LAYERS, **SETTINGS)
    return lambda entries: read_suite(f"stacks: native\nworkloads: [{entries}]")


def test_an_images_settings_and_the_suites_make_the_program(read):
    loaded = read("{name: shop, image: shop.tar, env: {WORKERS: 02, PASSWORD: {secret: db}}}")
    ((name, image),) = loaded["images"].items()
    assert image["id"] == digest(configuration(LAYERS, **SETTINGS))
    assert loaded["cases"][0]["program"] == {
        "image": name,
        "argv": ["/shop", "--", "serve all"],
        "env": {"PATH": "/app", "HOME": "/home/shop", "WORKERS": "02", "KEY": "a=b"},
        "secrets": {"PASSWORD": "db"},
        "workdir": "/srv",
        "user": {"uid": 1000, "gid": 1001, "groups": [8]},
    }


@pytest.mark.parametrize(
    ("keys", "argv"),
    [
        ("args: '--fast \"a b\"'", ["/shop", "--", "--fast", "a b"]),
        ("args: ''", ["/shop", "--"]),
        ("command: /other -x", ["/other", "-x"]),
        ("command: /other, args: y", ["/other", "y"]),
    ],
)
def test_command_replaces_the_entrypoint_and_args_the_cmd(read, keys, argv):
    for name in ("shop", "footprint"):
        assert (
            read(f"{{name: {name}, image: shop.tar, {keys}}}")["cases"][0]["program"]["argv"]
            == argv
        )


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("1000", (1000, 1001, [8], "/home/shop")),
        ("shop:mail", (1000, 8, [], "/home/shop")),
        ("65532:65532", (65532, 65532, [], "/")),
        ("77", (77, 0, [], "/")),
        ("root", (0, 0, [], "/root")),
    ],
)
def test_a_user_becomes_numbers(setting, expected):
    user, home = image_users.account(setting, PASSWD, GROUP)
    assert (*user.values(), home) == expected


@pytest.mark.parametrize("name", ["lifecycle", "footprint", "density", "host-syscalls"])
def test_a_shipped_workload_is_another_case_with_an_image(read, make, name):
    plain, own = make(workloads=f"{name}, {{name: {name}, image: shop.tar}}")["cases"]
    assert (plain["image"], "program" in plain) == ("standard", False)
    assert (own["image"], own["params"]["image"]) == (own["program"]["image"], "shop.tar")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("name: a, image: bare.tar", "no ENTRYPOINT or CMD; add a `command`"),
        ("name: a, image: nobody.tar", "USER 'nobody' is not in its /etc/passwd"),
        ("name: a, image: both.tar", "has images for amd64, arm64; choose one with `arch`"),
        ("name: a, image: shop.tar, arch: arm64", "is for amd64, and not for arm64"),
        ("name: a, image: zstd.tar", "compressed with zstd"),
        ("name: a, image: cut.tar", "cannot be read as a tar file"),
        ("name: a, image: shop.tar, args: [a, b]", "as one string"),
        ("name: a, image: shop.tar, args: '-n {n}'", "unknown parameter 'n'"),
        ("name: a, image: shop.tar, env: {A=B: c}", "not the name of an environment variable"),
        ("name: a, image: shop.tar, env: {A: {secrets: b}}", "the key 'secret' is missing"),
        ("name: a, command: a, arch: arm64", "the architecture of an `image`"),
        ("name: a, image: 'shop:1.4'", "has not been pulled"),
        ("name: lifecycle, env: {A: b}", "lifecycle, density, footprint, host-syscalls with an"),
        ("name: lifecycle, params: {image: shop.tar}", "unknown lifecycle parameter 'image'"),
        ("name: lifecycle, image: shop.tar, size: 1g", "for a workload of your own"),
        ("name: host-syscalls, image: shop.tar, params: {under: redis}", "unknown value 'redis'"),
        ("name: fio, image: shop.tar", "for a workload of your own, or for one of"),
    ],
)
def test_mistakes(read, tmp_path, keys, message):
    docker_archive(tmp_path / "bare.tar", LAYERS)
    docker_archive(tmp_path / "nobody.tar", LAYERS, User="nobody")
    oci_archive(tmp_path / "both.tar", LAYERS, [("linux", "amd64"), ("linux", "arm64")])
    oci_archive(tmp_path / "zstd.tar", LAYERS, compress=lambda data: b"\x28\xb5\x2f\xfd")
    (tmp_path / "cut.tar").write_bytes((tmp_path / "shop.tar").read_bytes()[:3000])
    with pytest.raises(Refusal, match=message):
        read(f"{{{keys}}}")


def test_another_architecture_is_refused(make, tmp_path):
    platforms = [("linux", "amd64"), ("linux", "arm64"), ("unknown", "unknown")]
    oci_archive(tmp_path / "both.tar", LAYERS, platforms, Cmd=["a"])
    assert make(workloads="{name: a, image: both.tar, arch: amd64}")["cases"][0]["skip"] == {}
    with pytest.raises(
        Refusal, match="both.tar is for arm64, but this host is amd64; give an image"
    ):
        make(workloads="{name: a, image: both.tar, arch: arm64}")


@pytest.mark.parametrize(
    ("name", "registry"),
    [
        ("shop", "docker.io"),
        ("team/shop:1.4", "docker.io"),
        ("localhost/shop", "localhost"),
        (f"example.org:5000/team/shop@sha256:{'0' * 64}", "example.org:5000"),
        ("shop.tar", None),
        ("images/shop.tar.gz", None),
        ("./shop", None),
        ("exists", None),
    ],
)
def test_a_reference_is_told_from_a_file(tmp_path, name, registry):
    (tmp_path / "exists").touch()
    (tmp_path / "suite.yml").write_text(f"workloads: [pi, {{image: '{name}'}}]")
    found = image_references.of_suite(source.load(tmp_path / "suite.yml"))
    assert [image_references.registry_of(each["name"]) for each in found] == [registry] * bool(
        registry
    )


def test_no_message_or_setting_holds_a_secret(checked, tmp_path):
    def check(entry=WITH_SECRET, **variables):
        (tmp_path / "suite.yml").write_text(f"stacks: native\nworkloads: [{entry}]")
        return checked("site", testbed_suite=str(tmp_path / "suite.yml"), **variables)

    login = {"username": "me", "password": "hunter2-hunter2"}
    settings = check(testbed_secrets={"db": "hunter2-hunter2"}, testbed_registries={"a.b": login})
    assert "hunter2" not in json.dumps(settings)
    mistakes = {
        "lacks the entry that a names for PASSWORD": {
            "entry": WITH_SECRET.replace("db", "hunter2")
        },
        "at least 8 characters": {"testbed_secrets": {"db": "hunter2"}},
        "one line of text": {"testbed_secrets": {"db": "hunter2\nhunter2"}},
        "expected `key: value` pairs": {"testbed_secrets": "hunter2"},
        "both a username and a password": {"testbed_registries": {"a.b": {"password": "hunter2"}}},
        "only a host": {"testbed_registries": {"me:hunter2@a.b": {}}},
        "put its password in": {"entry": "{name: a, image: 'me:hunter2@a.b/shop'}"},
    }
    for message, variables in mistakes.items():
        with pytest.raises(Refusal, match=message) as refusal:
            check(**variables)
        assert "hunter2" not in str(refusal.value)


def test_only_the_secrets_in_use_are_sent(read):
    given = {"db": "12345678", "other": "87654321"}
    assert secret_values.needed(given, read(WITH_SECRET)["cases"]) == {"db": "12345678"}


def test_a_packed_run_gives_the_same_cases_again(read, catalogue, tmp_path):
    entries = "{name: shop, image: shop.tar, args: '-n {n}', params: {n: 1}, env: {A: {secret: b}}}"
    stored = read(f"{entries}, {{name: footprint, image: shop.tar}}, {WITH_SECRET}")
    ((name, image),) = stored["images"].items()
    tarfile.open(tmp_path / "standard.tar", "w").close()
    flat = supplied.make(name, image, tmp_path / "standard.tar", tmp_path)[1]
    packed = {f"amd64/{name}": {"archive": shutil.move(flat, tmp_path / "packed.tar.gz")}}
    again = reproduction._suite(json.loads(json.dumps(stored)), packed, catalogue["variants"], "f")
    assert again["cases"] == stored["cases"]
