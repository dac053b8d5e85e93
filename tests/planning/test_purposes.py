"""What a playbook or a public role plans from the same variables. The surveys are written out."""

import pytest
from hosts import raspberry_pi

from testbed.host.common.errors import Refusal
from testbed.planning import description, outcome, plan, provisioning, settings

VARIABLES = {
    "testbed_suite": "quick",
    "testbed_stacks": ["docker/crun"],
    "testbed_storage": {"tmpfs": {"size": "64m"}},
}


@pytest.fixture
def planned(checked, survey, catalogue):
    def make(purpose, host=survey, **variables):
        given = checked(purpose, **{**VARIABLES, **variables})
        return plan.make("h1", given, host, catalogue["pin_sets"]), given

    return make


@pytest.mark.parametrize(
    ("purpose", "is_pi", "refused"),
    [
        ("site", False, True),
        ("provision", False, True),
        ("raspberry_pi", True, True),
        ("raspberry_pi", False, False),
        ("measure", True, False),
        ("storage", True, False),
    ],
)
def test_an_obstacle_in_the_boot_files_stops_only_what_would_edit_them(
    planned, survey, purpose, is_pi, refused
):
    host = {**(raspberry_pi(rebooted=False) if is_pi else survey), "boot_obstacle": "it overrules"}
    if refused:
        with pytest.raises(Refusal, match="it overrules"):
            planned(purpose, host)
    else:
        assert planned(purpose, host)[0]["host"] == "h1"


def installed(made):
    return {component["name"] for component in made["setup"]["components"]}


@pytest.mark.parametrize(
    ("purpose", "components", "storage"),
    [
        ("provision", {"docker", "crun"}, ["tmpfs"]),
        ("runtimes", {"docker", "crun"}, []),
        ("storage", set(), ["tmpfs"]),
        ("kvm", {"virtiofsd"}, []),
        ("raspberry_pi", set(), []),
    ],
)
def test_each_sets_up_its_own_part_without_a_suite(planned, purpose, components, storage):
    made, _ = planned(purpose, testbed_suite="/no/such/suite.yml")
    assert installed(made) == components
    assert list(made["setup"]["storage"]) == storage
    assert made["kvm"] == (purpose == "kvm")
    assert made["setup"]["images"] == made["cases"] == []


def test_a_run_installs_the_listed_stacks_too_and_measures_only_the_suites(planned):
    site, measure = (planned(p, testbed_stacks="containerd/crun")[0] for p in ("site", "measure"))
    assert installed(site) - installed(measure) == {"containerd"}
    assert site["stacks"] == measure["stacks"]
    assert outcome.broken(site, {"containerd": "no room"}, []) == [
        "containerd/crun: BROKEN: no room"
    ]
    assert site["inputs"] == planned("site", testbed_stacks=[])[0]["inputs"]


def test_provisioning_without_stacks_is_for_the_suite(planned):
    assert planned("provision", testbed_stacks=[])[0]["setup"] == planned("measure")[0]["setup"]


def test_a_listed_stack_that_is_broken_fails_the_host_without_testbed_strict(planned):
    needed = outcome.needed(planned("runtimes")[0], {"docker": "another version is installed"})
    assert outcome.failure(needed, [], strict=False, listed=True).endswith("needs it: docker")
    assert outcome.failure([], [], strict=False, listed=True) is None


def test_the_command_line_gives_stacks_with_commas(checked):
    given = checked("runtimes", testbed_stacks="podman/crun, docker/runc")
    assert given["stacks"] == ["podman/crun", "docker/runc"]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"testbed_stacks": []}, "testbed_stacks: the role runtimes has nothing to install"),
        ({"testbed_stacks": ["podman/cron"]}, r"stacks\[0\]: .* nearest is 'podman/crun'"),
        ({"testbed_storage": {"tmpfs": {"size": "much"}}}, "testbed_storage.tmpfs.size"),
    ],
)
def test_a_role_refuses_bad_input_of_its_own_or_of_a_later_role(checked, variables, message):
    with pytest.raises(Refusal, match=message):
        checked("runtimes", **{**VARIABLES, **variables})


def test_hosts_may_differ_in_their_stacks_but_not_in_having_some(checked):
    def problems(*stacks):
        found = [{"settings": checked("provision", testbed_stacks=each)} for each in stacks]
        return list(settings.problems(dict(zip("ab", found, strict=True))))

    assert problems(["podman/crun"], ["docker/runc"]) == []
    assert "not for b" in problems(["podman/crun"], [])[0]


def test_the_operator_reads_what_the_host_cannot_have(planned, survey):
    made, given = planned("provision", testbed_stacks="podman/crun,firecracker", testbed_kvm=True)
    first, *rest = description.for_operator(made, given, survey).splitlines()
    assert first == "to set up, without a suite: podman/crun, storage tmpfs, KVM (pin set debian13)"
    assert rest == description.unmet(made, given, survey)
    assert rest[0].startswith("firecracker is skipped: there is no /dev/kvm")
    assert rest[-1].startswith("KVM cannot be used here")


def test_storage_that_a_suite_does_not_use_is_named(planned, survey):
    made, given = planned("site", testbed_storage={"nvme": {"path": "/mnt"}})
    assert "the suite does not use it: nvme" in description.for_operator(made, given, survey)


def test_each_role_has_its_own_packages(planned):
    pi = raspberry_pi(rebooted=True)
    pi["board"].update(vcgencmd=False, package="raspi-utils")
    pi["devices"]["disk"] = {"device": "/dev/sda", "action": "format", "size": 1 << 40}
    disk = {"disk": {"serial": "S1", "filesystem": "xfs", "format": True}}
    made, given = planned("provision", pi, testbed_kvm=True, testbed_storage=disk)
    packages = provisioning.packages_by_role(made["setup"], given, pi)
    assert {
        role: [*(part["name"] for part in each["components"]), *each["tools"]]
        for role, each in packages.items()
    } == {"storage": ["xfsprogs"], "kvm": ["virtiofsd"], "raspberry_pi": ["raspi-utils"]}
