"""Which differences between the hosts of two runs count as changes."""

import json

from runs import EXAMPLE, copy

from testbed.reporting import machines
from testbed.results import changes, reading
from testbed.results.summary import Analysis


def example_with(folder, change):
    """The analysis of a copy of the example run, after `change` has edited its host record."""
    run = copy(folder)
    (path,) = run.glob("hosts/*/host.json")
    host = json.loads(path.read_text())
    change(host)
    path.write_text(json.dumps(host))
    return Analysis(reading.load(run))


def with_facts(run, model, pages):
    def add(host):
        host["hardware"].update(sockets=2, smt=False)
        host["kernel"]["huge_pages"] = {"transparent": pages, "defrag": None, "static": {}}
        drive = {"model": model, "firmware": None, "scheduler": "none", "write_cache": None}
        host["storage"]["disk"]["drives"] = {"sda": drive}
        host["stacks"]["podman/runc"].update(storage_driver=model.lower())
        host["stacks"]["podman/runc"].update(guest={"cpus": 4, "memory": 2 << 30})

    return example_with(run, add)


def test_new_facts_are_shown_and_are_changes_only_between_runs_that_have_them(tmp_path):
    one, other = with_facts(tmp_path / "a", "A", "never"), with_facts(tmp_path / "b", "B", "always")
    older = Analysis(reading.load(EXAMPLE))
    assert changes.between(older, one, False, 0.05)["changed"] == []
    assert {each["what"] for each in changes.between(one, other, False, 0.05)["changed"]} == {
        "kernel.huge_pages.transparent",
        "storage.disk.drives.sda.model",
        "podman/runc.storage_driver",
    }
    (host,) = one.results.hosts.values()
    facts = machines.facts(host)
    assert (facts["Sockets"], facts["SMT"]) == ("2", "off")
    assert facts["Disk sda under disk"] == "model A, scheduler none"
    sized = {case.fields["workload"]: machines.guests(one, case) for case in one.cases}
    assert sized["lifecycle"] == "Guests of podman/runc have 4 CPUs and 2048 MiB."
    assert sized["fio"] == ""


def test_the_governor_that_an_older_run_saw_before_tuning_is_no_change(tmp_path):
    def tuned(name, recorded, wanted):
        def add(host):
            host["hardware"]["governor"] = recorded
            host["tuning"] = {"governor": {"wanted": wanted, "steps": [{"file": "f"}]}}

        return example_with(tmp_path / name, add)

    older = tuned("a", "powersave", "performance")
    same, other = tuned("b", "performance", "performance"), tuned("c", "powersave", "powersave")
    assert changes.between(older, same, False, 0.05)["changed"] == []
    changed = changes.between(older, other, False, 0.05)["changed"]
    assert {each["what"] for each in changed} == {"hardware.governor", "tuning.governor"}


def test_a_placement_is_shown_and_is_a_change_from_a_run_without_one(tmp_path):
    def recorded(name, placement):
        def add(host):
            host.pop("placement", None)
            host.update(placement)

        return example_with(tmp_path / name, add)

    where = {"cpus": "1-3", "cores": 3, "client": "0", "runner": "0"}
    before, after = recorded("a", {}), recorded("b", {"placement": where})
    changed = changes.between(before, after, False, 0.05)["changed"]
    assert {each["what"]: each["after"] for each in changed} == {
        f"placement.{key}": where[key] for key in ("cpus", "client", "runner")
    }
    (host,) = after.results.hosts.values()
    assert machines.facts(host)["Placement"] == (
        "every stack on CPUs 1-3 (3 cores); the load generator and the runner on CPU 0"
    )
