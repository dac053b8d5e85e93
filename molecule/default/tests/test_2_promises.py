"""The files that only a real host writes still have their released keys."""

import json

from driving import Outcome

from tools import released


def keys(run):
    """Of the host, and of podman/runc in `lifecycle`, which both runs have."""
    host = run.host()
    sample = run.samples(stack="podman/runc", workload="lifecycle", status="ok")[0]
    raw = json.loads((run.host_folder() / sample["raw"]).read_text())
    host["stacks"] = {"podman/runc": host["stacks"]["podman/runc"]}
    # The keys inside these depend on the machine, its load, the suite or the inventory.
    for varying in (
        host["kernel"]["mitigations"],
        host["stacks"]["podman/runc"]["digests_at_end"],
        host["storage"],
        host["tuning"],
        sample["evidence"],
        raw["sample"],
    ):
        varying.clear()
    found = released.json_keys({"host": host, "sample": sample, "raw": raw}, "$")
    return {f"{place}.{key}" for place, names in found.items() for key in names}


def test_a_new_run_has_the_keys_of_a_released_one(run, tmp_path):
    then = Outcome("", released.unpack("packed-run.tar.gz", tmp_path))
    assert keys(then) - keys(run) == set()
