"""A stack that should have run and broke, beside one that the host cannot run."""

from serving import serve

ONCE = "repetitions: 1\nwarmup: 0\nworkloads: {name: command, params: {argv: 'true'}}\n"
CAUSE = "flag provided but not defined: -platfrom"


def test_a_misspelt_flag_is_broken_and_fails_only_a_strict_run(lab):
    given = {
        "suite": f"stacks: [native, podman/typo, podman/kata]\n{ONCE}",
        "testbed_variants": {"typo": {"like": "gvisor", "flags": {"platfrom": "systrap"}}},
    }
    outcome = lab.play("site", **given)
    assert "podman/typo: BROKEN: " in outcome.output
    assert "podman/kata: cannot run here: " in outcome.output
    summary = outcome.read("summary.json")
    (broken,), (limit,) = summary["broken"], summary["cannot_run"]
    assert (broken["stacks"], limit["stacks"]) == (["podman/typo"], ["podman/kata"])
    assert CAUSE in broken["reason"]
    assert CAUSE in (outcome.folder / "report.html").read_text().partition("<nav>")[0]

    strict = lab.play("benchmark", testbed_strict=True, testbed_resume="latest", expect=2, **given)
    assert "broken, and testbed_strict is set: podman/typo\n" in strict.output
    assert strict.read("summary.json")["counts"] == summary["counts"]


def test_a_resumed_run_takes_up_a_stack_that_was_broken(lab, machine):
    suite = f"stacks: [native, podman/crun]\n{ONCE}"
    lab.play("provision", suite=suite, testbed_strict=True)
    machine.check_output("rm -r /opt/testbed/components/crun")
    first = lab.play("benchmark", suite=suite, testbed_strict=True, expect=2)
    assert [sample["stack"] for sample in first.samples(status="ok")] == ["native"]
    assert f"-e testbed_resume={first.folder.name}" in first.output
    again = lab.play("site", suite=suite, testbed_strict=True, testbed_resume=first.folder.name)
    assert [sample["status"] for sample in again.samples()] == ["ok", "ok"]
    assert "podman/crun was broken at first" in again.output
    assert "its results were fetched" in lab.play("status").output


def test_a_pin_that_cannot_be_installed_fails_only_strict_provisioning(lab):
    given = {
        "suite": f"stacks: [podman/crun]\n{ONCE}",
        "testbed_components": {"crun": {"package": "crun", "version": "0.0.1"}},
    }
    assert "podman/crun: BROKEN: crun 0.0.1 is pinned" in lab.play("provision", **given).output
    lab.play("provision", testbed_strict=True, expect=2, **given)


def test_a_failed_download_fails_the_play_after_the_rest_is_reported(lab, tmp_path, arch):
    with serve(tmp_path) as (url, _):
        pin = {"version": "9", "url": f"{url}/absent", "digests": {arch: "sha256:" + "1" * 64}}
        suite = f"stacks: [native, podman/crun, docker/crun]\n{ONCE}"
        outcome = lab.play("site", suite=suite, testbed_components={"crun": pin}, expect=2)
    assert [sample["stack"] for sample in outcome.samples(status="ok")] == ["native"]
    assert "podman/crun, docker/crun: BROKEN: " in outcome.output
    assert outcome.output.partition("PLAY RECAP")[2].count("/absent") == 1


def test_a_run_that_its_host_refuses_leaves_no_folder(lab, machine):
    runs = "/var/lib/testbed/runs"
    # Too small for the runner's reserve, which preflight does not see.
    machine.check_output(f"mkdir -p {runs}; mount -t tmpfs -o size=1m,mode=755 small {runs}")
    try:
        refused = lab.play("benchmark", suite=f"stacks: native\n{ONCE}", expect=2)
    finally:
        machine.check_output(f"umount {runs}")
    assert "make room there" in refused.output
    assert [*lab.results.iterdir()] == []
