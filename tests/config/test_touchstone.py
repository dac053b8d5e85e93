import json

import pytest
import runs
import studies
from runs import cli

from testbed.host.common.errors import Refusal

CONFIGURATION = "cri: [containerd, crio]\noci: [runc, runsc]\nruns: 4\noutput: a.json\nfilter: %s"


def test_every_benchmark_becomes_a_case(read_suite):
    suite = read_suite(CONFIGURATION % "[performance, operations, scalability, limits]")
    assert suite["stacks"] == ["containerd/runc", "containerd/gvisor", "crio/runc", "crio/gvisor"]
    assert {(case["repetitions"], case["warmup"]) for case in suite["cases"]} == {(4, 0)}
    assert [case["workload"] for case in suite["cases"]] == [
        *["sysbench-memory"] * 2,
        "sysbench-cpu",
        *["sysbench-fileio"] * 5,
        "lifecycle",
        *["density"] * 3,
        *["sysbench-cpu"] * 2,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CONFIGURATION % "[preformance]", "the nearest is 'performance"),
        (CONFIGURATION % "[]", "the list is empty"),
        (CONFIGURATION.replace("runs: 4\n", "") % "limits", "'runs' is missing"),
        (CONFIGURATION.replace("crio", "rkt") % "limits", "unknown CRI runtime"),
    ],
)
def test_a_mistake_is_named(read_suite, text, message):
    with pytest.raises(Refusal, match=message):
        read_suite(text)


def test_a_real_run_is_exported_with_its_sums():
    (runc, _, gvisor, *_) = json.loads(cli("export", runs.EXAMPLE, "--format", "touchstone").output)
    assert (gvisor["cri"], gvisor["oci"]) == ("podman", "runsc")
    (result,) = runc["results"]
    lines = [
        s
        for s in runs.lines(runs.EXAMPLE)
        if (s["workload"], s["stack"]) == ("lifecycle", "podman/runc")
    ]
    times = {name: metric["value"] for name, metric in lines[0]["metrics"].items()}
    assert (result["name"], len(result["reports"])) == ("operations.container.lifecycle", 5)
    assert result["reports"][0] == {
        "Create": times["create"],
        "Run": times["start"],
        "CreateAndRun": times["create"] + times["start"],
        "Destroy": times["stop"] + times["remove"],
    }
    mean = sum(report["Run"] for report in result["reports"]) / 5
    assert result["aggregated"]["Run"] == pytest.approx(mean)


def test_other_work_is_not_exported_under_its_names(read_suite, tmp_path):
    suite = read_suite(CONFIGURATION % "performance.cpu")
    case = suite["cases"][0]
    smaller = {**case, "params": {**case["params"], "events": 1000}}
    path = studies.folder(
        tmp_path / "run", suite, studies.blocks(smaller, "crio/runc", {"time": 1})
    )
    refusal = cli("export", path, "--format", "touchstone", status=1).output
    assert "no sample has the parameters" in refusal
