"""containerd, through ctr and through the CRI, beside the host's Docker and Podman."""

import pytest
from containers import take
from serving import serve

from testbed.store import schema

ONCE = "repetitions: 1\nwarmup: 0\n"
STACKS = [
    f"{engine}/{variant}"
    for engine in ("containerd", "containerd-cri")
    for variant in ("runc", "crun", "gvisor-legacy")
]


@pytest.fixture
def nothing_left(machine, leftovers):
    yield
    ctr = "/opt/testbed/components/containerd/*/ctr -a /run/testbed-containerd/socket"
    listed = f"{ctr} -n runtime-testbed containers ls -q; {ctr} -n k8s.io containers ls -q"
    assert machine.check_output(listed) == leftovers() == ""


def test_both_drivers_measure_every_kind_of_workload(lab, machine, nothing_left):
    theirs = "systemctl show docker containerd -p MainPID; cat /etc/containerd/*; ip -br link"
    before = machine.check_output(theirs)
    suite = f"""stacks: [docker/runc, {", ".join(STACKS)}]\n{ONCE}workloads:
    - name: lifecycle
    - {{name: fio, storage: [disk, container-tmpfs], params: {{size: 4m, runtime: 0.6}}}}
    """
    outcome = lab.play("site", suite=suite)
    # Debian's runsc comes without its shim. The scenario `workloads` runs gVisor in a pod.
    *measured, without_shim = STACKS
    reasons = [s["reason"] for s in outcome.samples(stack=without_shim, status="skipped")]
    assert ["needs containerd-shim-runsc-v1" in reason for reason in reasons] == [True] * 3
    skipped = [s for s in outcome.samples(status="skipped") if s["stack"] != without_shim]
    assert [(s["stack"], s["storage"]) for s in skipped] == [
        ("containerd-cri/runc", "container-tmpfs"),
        ("containerd-cri/crun", "container-tmpfs"),
    ]
    proofs = schema.read(outcome.host_folder() / "host.json", "host")["stacks"]
    platforms = [proofs[name]["platform"] for name in measured]
    assert platforms == ["host", "host", "ptrace", "host", "host"]
    assert [proofs[name]["storage_driver"] for name in ("docker/runc", "containerd/runc")] == [
        "overlay2",
        "overlayfs",
    ]
    for sample in outcome.samples(workload="lifecycle", status="ok"):
        assert set(sample["metrics"]) == {"first_output", "create", "start", "stop", "remove"}
        assert all(0 < metric["value"] < 10 for metric in sample["metrics"].values())
    assert machine.check_output(theirs) == before
    assert lab.play("provision", suite=suite).changed == 0


def test_limits_failures_and_deadlines_hold_in_both_drivers(lab, nothing_left):
    outcome = lab.play(
        "site",
        expect=2,
        suite=f"""stacks: [containerd/runc, containerd-cri/runc]\n{ONCE}workloads:
        - name: command
          timeout: 5
          resources: {{cpuset: 0, memory: 64m}}
          params:
            argv:
              - sh -c 'nproc; ls /sys/class/net; grep Seccomp. /proc/1/status | head -1; printf end'
              - dd if=/dev/zero of=/dev/null bs=200M count=1
              - sh -c 'trap "" TERM; sleep 100'
        """,
    )
    outputs = [
        (outcome.host_folder() / sample["raw"]).with_suffix(".stdout").read_text().split()
        for sample in outcome.samples(status="ok")
    ]
    assert outputs == [["1", "lo", "Seccomp:", "2", "end"]] * 2
    reasons = [sample["reason"] for sample in outcome.samples(status="failed")]
    assert ["exit status 137" in reason for reason in reasons] == [True, True, False, False]
    assert all("deadline of 5 s" in reason for reason in reasons[2:])


def test_a_runtime_and_a_shim_are_added_in_the_inventory_alone(lab, machine, tmp_path, arch):
    """Each is a second build in all but name: Debian's program with a byte appended."""
    components = {}
    for name, program in (("other", "runc"), ("shim", "containerd-shim-runc-v2")):
        machine.check_output(f"cp /usr/bin/{program} /tmp/{name}; echo >>/tmp/{name}")
        take(f"cat /tmp/{name}", tmp_path / name)
        digests = {arch: f"sha256:{machine.file(f'/tmp/{name}').sha256sum}"}
        components[name] = {"version": "1", "file": str(tmp_path / name), "digests": digests}
    stacks = ["containerd/other", "containerd-cri/other", "containerd/shim", "docker/shim"]
    outcome = lab.play(
        "site",
        suite=f"stacks: [{', '.join(stacks)}, podman/shim]\n{ONCE}workloads: lifecycle",
        testbed_components=components,
        testbed_variants={
            "other": {"like": "runc", "runtime": "other"},
            "shim": {"runtime": "shim", "interface": "shim", "isolation": "shared-kernel"},
        },
    )
    assert sorted(sample["stack"] for sample in outcome.samples(status="ok")) == sorted(stacks)
    for stack in stacks:
        pinned = components[stack.partition("/")[2]]["digests"][arch]
        assert outcome.host()["stacks"][stack]["runtime"]["digest"] == pinned
    assert "Podman cannot start a containerd shim" in outcome.samples(status="skipped")[0]["reason"]


def test_where_no_guest_runs_the_vm_stacks_are_skipped_before_any_download(lab, tmp_path):
    suite = f"stacks: [native, firecracker, docker/kata, containerd/kata-9p]\n{ONCE}"
    suite += "workloads: lifecycle"
    if " 0 of them skipped" in lab.play("preflight", suite=suite).output:
        pytest.skip("the machine under the test runs guests")
    with serve(tmp_path) as (mirror, asked):
        outcome = lab.play("site", suite=suite, testbed_download_mirror=mirror)
    assert asked == []
    assert ["/dev/kvm" in s["reason"] for s in outcome.samples(status="skipped")] == [True] * 3
