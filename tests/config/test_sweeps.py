"""A runtime's flags and settings as an axis of a suite."""

import json

import hosts
import pytest
import runs

from testbed.config import variants
from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.planning import plan, reproduction
from tools import released


def sweep(*entries):
    return f"stacks: [podman/runc, {', '.join(entries)}]\nworkloads: lifecycle\n"


def planned(text, tmp_path, **variables):
    (tmp_path / "mine.yml").write_text(text)
    variables["testbed_suite"] = str(tmp_path / "mine.yml")
    settings = released.check_variables(variables, tmp_path)
    return settings, plan.make("demo", settings, hosts.server(4), released.CATALOGUE["pin_sets"])


def test_each_combination_is_a_stack_with_its_flags(tmp_path):
    flags = "{overlay2: [none, 'root:self'], directfs: [true, false]}"
    text = sweep(f"{{stack: podman/gvisor-hostnet, flags: {flags}}}")
    _, made = planned(text, tmp_path, testbed_pins="gvisor-go")
    assert {stack["name"]: stack["flags"] for stack in made["stacks"][1:]} == {
        f"podman/gvisor-hostnet-overlay2-{word}-directfs-{direct}": {
            "network": "host",
            "overlay2": overlay,
            "directfs": direct,
        }
        for word, overlay in (("none", "none"), ("root-self", "root:self"))
        for direct in ("true", "false")
    }
    assert not any(stack["skip"] for stack in made["stacks"])


def test_only_the_kvm_platform_needs_kvm(read_suite):
    for base in ("gvisor", "gvisor-kvm"):
        loaded = read_suite(sweep(f"{{stack: podman/{base}, flags: {{platform: [ptrace, kvm]}}}}"))
        needs = [variants.nodes([name], loaded["variants"]) for name in loaded["stacks"][1:]]
        assert needs == [[], ["/dev/kvm"]]


def test_a_guests_settings_are_an_axis_and_the_names_serve_elsewhere(read_suite):
    loaded = read_suite(
        "stacks: [{stack: firecracker, settings: {cache_type: [Writeback, Unsafe]}}]\n"
        "baseline: firecracker-cache-type-unsafe\n"
        "workloads: {name: lifecycle, stacks: firecracker-cache-type-unsafe}"
    )
    settings = loaded["variants"][loaded["baseline"]]["settings"]
    assert settings == {"kernel": "firecracker-kernel", "cache_type": "Unsafe"}


def test_a_flag_that_the_release_lacks_is_not_measured_under_its_name(tmp_path):
    old = {"runsc": {"package": "runsc", "version": "0.0~20221219.0"}}
    text = sweep("{stack: podman/gvisor, flags: {directfs: [false, true]}}")
    _, made = planned(text, tmp_path, testbed_components=old)
    off, on = (stack["skip"] for stack in made["stacks"][1:])
    assert off is None
    assert on == "runsc 0.0~20221219.0 has no --directfs; pin a newer release"


def test_a_run_of_a_sweep_can_be_reproduced(tmp_path):
    text = sweep("{stack: podman/gvisor, flags: {platform: kvm}}")
    settings, made = planned(text, tmp_path)
    folder = runs.copy(tmp_path / "run")
    run = json.loads((folder / "run.json").read_text())
    run.update(suite=settings["suite"], variants={"demo": made["variants"]})
    (record,) = folder.glob("hosts/*/host.json")
    files.write_json(record, {**json.loads(record.read_text()), "stacks": {}})
    files.write_json(folder / "run.json", run)
    earlier = reproduction.read(folder, released.CATALOGUE["variants"], [])
    assert earlier["suite"]["stacks"] == settings["suite"]["stacks"]
    assert earlier["variants"] == settings["suite"]["variants"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{flags: {a: b}}", "the key 'stack' is missing"),
        ("{stack: podman/gvisr, flags: {a: b}}", "the nearest is 'podman/gvisor'"),
        ("{stack: podman/gvisor}", "give the `flags` to try"),
        ("{stack: native, flags: {a: b}}", "native has no flags or settings"),
        ("{stack: podman/gvisor, settings: {a: b}}", "takes `flags`, and no `settings`"),
        ("{stack: docker/kata, flags: {a: b}}", "takes `settings`, and no `flags`"),
        ("{stack: podman/gvisor, flags: {a: []}}", "the list is empty"),
        ("{stack: podman/gvisor, flags: {a: [b, b]}}", "listed twice"),
        ("{stack: podman/gvisor, flags: {a: 'b c'}}", "without spaces or shell characters"),
        ("{stack: podman/gvisor, flags: {a: ['b:c', b/c]}}", "another variant has that name"),
        ("{stack: podman/gvisor, flags: {legacy: hostnet}}", "another variant has that name"),
        ("{stack: docker/kata, settings: {cache: [allways]}}", "always"),
        ("{stack: docker/kata-9p, settings: {hypervisor: [qemu, clh]}}", "clh: only QEMU offers"),
        (f"{{stack: podman/gvisor, flags: {{a: {list(range(257))}}}}}", "257 combinations"),
        (f"{{stack: podman/gvisor, flags: {{a: {'b' * 120}}}}}", "is too long"),
    ],
)
def test_a_mistake_is_refused_with_its_place(read_suite, entry, message):
    with pytest.raises(Refusal, match=rf"mine.yml:1: stacks\[1\].*{message}"):
        read_suite(sweep(entry))
