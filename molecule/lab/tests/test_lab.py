"""`ansible-playbook site.yml -i inventories/lab`, with real builds under upstream's URLs."""

import re

import pytest
from containers import left_on
from ruamel.yaml import YAML

from testbed import project
from testbed.host.workloads import WORKLOADS

STANDARD = YAML(typ="safe").load(project.SUITES / "standard.yml")
NEED_KVM = [name for name in STANDARD["stacks"] if re.search("kata|firecracker|kvm", name)]
OTHERS = [name for name in STANDARD["stacks"] if name not in NEED_KVM]
AREAS = {WORKLOADS[entry["name"]].area for entry in STANDARD["workloads"]}


def test_the_run_is_that_of_the_shipped_settings(run):
    assert {"crio/runc", "containerd-cri/gvisor"} <= {*OTHERS}
    assert run.read("run.json")["suite"]["name"] == "standard"
    assert run.host()["pin_set"] == "upstream"


@pytest.mark.parametrize("stack", OTHERS)
def test_a_stack_without_kvm_has_every_sample_in_every_area(run, stack):
    samples = run.samples(stack=stack)
    assert [s.get("reason") for s in samples if s["status"] != "ok"] == []
    assert {WORKLOADS[sample["workload"]].area for sample in samples} == AREAS
    assert not any("mismatch" in sample["flags"] for sample in samples)
    assert "unplaced" not in run.host()["stacks"][stack]
    assert all(sample["evidence"]["placement"] for sample in samples)


def test_nothing_is_broken_and_the_rest_is_skipped_for_kvm_in_one_reason(run):
    summary = run.read("summary.json")
    assert summary["broken"] == []
    (skipped,) = summary["cannot_run"]
    assert sorted(skipped["stacks"]) == sorted(NEED_KVM)
    assert "/dev/kvm" in skipped["reason"]


def test_what_ran_is_what_the_mirror_served(run, mirror, builds):
    _, asked, pins = mirror
    assert len({*asked}) == len(builds)
    ran = {}
    for stack in (run.host()["stacks"][name] for name in OTHERS):
        for role, name in stack["components"].items():
            if name in builds:
                ran[name] = stack[role]["source"]
    assert ran == {name: next(iter(pin["digests"].values())) for name, pin in pins.items()}


def test_gvisor_starts_the_sentry_that_comes_with_it(run, machine):
    shipped = machine.check_output("sha256sum /opt/testbed/components/runsc/*/*/gvisor_sentry")
    sentries = {run.host()["stacks"][name]["sentry"] for name in OTHERS if "gvisor" in name}
    assert sentries == {f"sha256:{shipped.split()[0]}"}


def test_a_second_provisioning_changes_nothing(lab, machine):
    assert lab.play("provision").changed == 0
    assert left_on(machine) == ""


def test_a_pod_reports_its_failure_and_keeps_its_deadline(lab):
    stacks = ["crio/runc", "crio/gvisor", "containerd-cri/gvisor"]
    suite = f"""stacks: [{", ".join(stacks)}]\nrepetitions: 1\nwarmup: 0\nworkloads:
    - name: command
      timeout: 8
      params: {{argv: ["sh -c 'exit 3'", "sleep 100"]}}
    """
    reasons = [sample["reason"] for sample in lab.play("site", suite=suite, expect=2).samples()]
    assert ["exit status 3" in reason for reason in reasons[:3]] == [True] * 3
    assert ["deadline of 8 s" in reason for reason in reasons[3:]] == [True] * 3


def test_reset_leaves_no_daemon_mount_or_file(lab, machine):
    lab.play("reset")
    assert machine.run("pgrep -l 'containerd|crio|dockerd|conmon'").stdout == ""
    assert (
        machine.run("grep -E ' /run/testbed|/var/lib/testbed/|null-netns' /proc/mounts").stdout
        == ""
    )
    assert machine.run("find /opt/testbed /var/lib/testbed -mindepth 1").stdout == ""
