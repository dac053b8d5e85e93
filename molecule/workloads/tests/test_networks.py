"""Loopback in every sandbox, and the CRI's pods on the testbed's bridge."""

ONCE = "repetitions: 1\nwarmup: 0\n"
STACKS = [
    "podman/gvisor",
    "podman/gvisor-hostnet",
    "docker/gvisor",
    "containerd/gvisor",
    "containerd-cri/runc",
    "containerd-cri/gvisor",
    "containerd-cri/gvisor-legacy",
]
TO_ITSELF = "sh -c 'iperf3 -s -1 -D; sleep 1; iperf3 -c 127.0.0.1 -n 1M'"


def test_sandboxes_reach_themselves_and_pods_serve_within_their_limits(lab):
    outcome = lab.play(
        "site",
        testbed_strict=True,
        suite=f"""stacks: [{", ".join(STACKS)}]\n{ONCE}placement: auto\nworkloads:
        - {{name: command, params: {{argv: "{TO_ITSELF}"}}}}
        - name: iperf
          stacks: [containerd-cri/runc, containerd-cri/gvisor]
          resources: {{cpuset: 0, memory: 256m}}
          params: {{time: 1}}
        """,
    )
    assert sorted(s["stack"] for s in outcome.samples(workload="command", status="ok")) == sorted(
        STACKS
    )
    # The served case has a cpuset of its own, which wins.
    assert list(outcome.host()["placement"]["exceptions"].values()) == [["iperf"]]
    for sample in outcome.samples(workload="command"):
        assert sample["evidence"]["placement"].keys() & {"cpus", "count"}
        assert "mismatch" not in sample["flags"]
    proof = outcome.host()["stacks"]["containerd-cri/gvisor-legacy"]
    (shim,) = proof["files"]
    assert shim.endswith("/containerd-shim-runsc-v1")
    assert proof["platform"] == "ptrace"
    served = outcome.samples(workload="iperf", status="ok")
    assert [sample["evidence"]["cpus"] for sample in served] == [1, 1]
    (gvisor,) = outcome.samples(workload="iperf", stack="containerd-cri/gvisor")
    assert gvisor["evidence"]["memory"] == 256 << 20
