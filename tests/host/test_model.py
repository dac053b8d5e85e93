"""The record types agree with the JSON schemas, and with the records that the code makes."""

import json
from importlib import resources
from typing import get_args, is_typeddict

import hosts
import pytest
from record_types import SchemaComparison, fields, mismatches
from ruamel.yaml import YAML

from testbed import project
from testbed.artifacts import runner_zip
from testbed.artifacts.images.recipes import RECIPES
from testbed.host import model
from testbed.host import survey as surveying
from testbed.host.engines import ENGINES
from testbed.host.linux import tuning
from testbed.planning import plan, reproduction, storage
from tools import released

EXAMPLE = project.ROOT / "results/example"
LAB = released.RELEASED / "lab"
SUITES = sorted(path.stem for path in project.SUITES.glob("*.yml"))
TYPES = {
    "host": model.HostRecord,
    "run": model.RunRecord,
    "sample": model.StoredSample,
    "raw": model.RawFile,
    "lock": model.LockFile,
}
# Where a schema deliberately accepts any object or any string, and only the type says more.
LEFT_OPEN = {
    "host": {
        "$.stacks.*.settings",
        "$.stand_ins.*.kind",
        "$.storage.*.device",
        "$.storage.*.kind",
        "$.tuning.*.steps[]",
    },
    "run": {
        "$.pins.*.components.*",
        "$.suite.cases[].own",
        "$.suite.cases[].params",
        "$.suite.cases[].program",
        "$.suite.cases[].resources",
        "$.suite.images.*",
        "$.suite.stand_ins.*.kind",
        "$.suite.variants.*",
        "$.variants.*.*",
    },
    "sample": {
        "$.evidence.asked",
        "$.evidence.foreign_load",
        "$.flags[]",
        "$.params",
        "$.resources",
    },
    "raw": {"$.readings", "$.sample"},
    "lock": {"$.hosts.*.components.*.pin", "$.hosts.*.variants.*"},
}


def read(path):
    return json.loads(path.read_text())


def schema(kind):
    return read(resources.files("testbed") / f"schemas/{kind}.schema.json")


def check(record, hint):
    """As JSON, which is how every record travels."""
    assert mismatches(json.loads(json.dumps(record)), hint) == []


@pytest.mark.parametrize("kind", TYPES)
def test_a_schema_and_its_type_agree(kind):
    comparison = SchemaComparison(schema(kind), TYPES[kind])
    assert comparison.differences == []
    assert comparison.left_open == LEFT_OPEN[kind]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda top: top["properties"].pop("raw"), "the keys ['raw']"),
        (lambda top: top["properties"].update(new={"type": "string"}), "the keys ['new']"),
        (lambda top: top["required"].remove("block"), "the required keys ['block']"),
        (lambda top: top["properties"]["status"]["enum"].append("lost"), "the values ['lost']"),
        (lambda top: top["properties"]["storage"].update(type="string"), "the types ['null']"),
    ],
)
def test_a_change_to_a_schema_alone_is_noticed(change, words):
    changed = schema("sample")
    change(changed)
    (difference,) = SchemaComparison(changed, model.StoredSample).differences
    assert words in difference


def test_a_record_that_departs_from_its_type_is_noticed():
    assert mismatches({"value": "1", "units": "s", "better": "more"}, model.Metric) == [
        "$.unit is missing",
        "$.value cannot be '1'",
        "$.units is unknown",
        "$.better cannot be 'more'",
    ]


def test_every_type_is_exported_and_documented():
    records = {name: each for name, each in vars(model).items() if is_typeddict(each)}
    assert {"Plan", "Sample"} <= records.keys() <= {*model.__all__}
    assert [name for name, each in records.items() if not (each.__doc__ and fields(each))] == []


def test_the_closed_sets_match_what_they_name():
    assert {*get_args(model.EngineName)} == {*ENGINES}
    assert {*get_args(model.LedgerKind)} == {*fields(model.Ledger)}
    assert {*tuning._SETTINGS} == {*fields(model.Tuning)}
    kinds = [fields(member)["kind"] for member in get_args(model.Storage)]
    assert {*get_args(model.StorageKind)} == {name for kind in kinds for name in get_args(kind)}


@pytest.fixture(params=["example", "packed"])
def run(request, tmp_path):
    return EXAMPLE if request.param == "example" else released.unpack("packed-run.tar.gz", tmp_path)


def test_the_files_of_a_stored_run_conform(run):
    check(read(run / "run.json"), model.RunRecord)
    (host,) = run.glob("hosts/*")
    check(read(host / "host.json"), model.HostRecord)
    lines = [line for path in host.glob("*.jsonl") for line in path.read_text().splitlines()]
    assert lines
    check([*map(json.loads, lines)], list[model.Sample])
    check([*map(json.loads, lines)], list[model.StoredSample])


def test_raw_files_conform():
    files = [read(path) for path in EXAMPLE.glob("hosts/*/raw/*.json")]
    assert files
    check(files, list[model.RawFile])


def test_a_run_that_is_read_for_reproduction_conforms(run, catalogue):
    components = catalogue["pin_sets"]["upstream"]["components"]
    check(reproduction.read(run, catalogue["variants"], components), model.Reproduction)


def test_the_files_of_a_provisioned_host_conform():
    host = released.RELEASED / "host"
    check(read(host / "var/lib/testbed/ledger.json"), model.Ledger)
    check(read(host / "var/lib/testbed/tuning.json"), model.SavedTuning)
    records = [read(path) for path in host.rglob("component.json")]
    assert records
    check(records, list[model.ComponentRecord])


def test_the_catalogue_and_the_recipes_conform(catalogue):
    check(catalogue, model.Catalogue)
    check(RECIPES, dict[str, model.ImageRecipe])


def test_a_survey_of_this_machine_conforms(tmp_path, monkeypatch):
    # These three depend on the machine's permissions, its Docker and its running testbed.
    monkeypatch.setattr(surveying.permissions, "exposed", lambda paths: None)
    monkeypatch.setattr(surveying.docker_config, "skip_reason", lambda: None)
    monkeypatch.setattr(surveying.runs, "_holder", lambda: None)
    absent = {"id": "no-such-disk", "filesystem": "ext4", "format": False}
    found = surveying.survey({"disk": str(tmp_path)}, {"nvme": absent}, [])
    check(found, model.Survey)
    # What is optional only for the sake of stored runs is always there on a live host.
    for part in ("system", "hardware", "kernel"):
        assert {*found[part]} == {*fields(fields(model.Machine)[part])}


def planned(variables, survey, scratch):
    settings = released.check_variables(variables, scratch)
    check(settings, model.Settings)
    check(storage.to_survey(settings), model.SurveyRequest)
    made = plan.make("demo", settings, survey, released.CATALOGUE["pin_sets"], as_rebooted=True)
    check(made, model.Plan)
    return made


@pytest.mark.parametrize("name", SUITES)
def test_the_settings_and_plans_of_a_shipped_suite_conform(name, tmp_path):
    variables = {"testbed_suite": name, "testbed_stand_ins": True, "testbed_near_versions": True}
    own_pins = name if name in released.CATALOGUE["pin_sets"] else "gvisor-go"
    planned({**variables, "testbed_pins": "upstream"}, hosts.server(16), tmp_path)
    planned({**variables, "testbed_pins": own_pins}, hosts.server(16), tmp_path)
    planned(variables, hosts.raspberry_pi(rebooted=False), tmp_path)


def test_a_plan_with_a_users_own_parts_conforms_when_shipped(tmp_path):
    variables = YAML(typ="safe").load(LAB / "variables.yml")
    variables["testbed_suite"] = str(LAB / "mine.yml")
    made = planned(variables, read(LAB / "survey.json"), tmp_path)
    check(runner_zip.shipped_plan(EXAMPLE, made, {"crun": "it is missing"}), model.ShippedPlan)


def test_a_plan_has_each_shape_of_storage(tmp_path, survey):
    suite = tmp_path / "mine.yml"
    suite.write_text(
        "stacks: [podman/runc]\n"
        "workloads: [{name: fio, storage: [rootfs, container-tmpfs, tmpfs, disk, nvme, microsd]}]"
    )
    drive = {"model": "Some SSD", "firmware": "1", "scheduler": "none", "write_cache": None}
    survey["devices"]["nvme"] = {
        "device": "/dev/nvme0n1",
        "action": "wipe",
        "size": 1 << 40,
        "sector": 512,
        "disks": ["nvme0n1"],
        "read_only": False,
        "discard": True,
        "drives": {"nvme0n1": drive},
    }
    declared = {
        "disk": {"path": "/var/lib/testbed", "trim": True},
        "nvme": {"serial": "S1", "format": True, "wipe": "data-0123456789ab", "precondition": True},
        "tmpfs": {"size": "1g"},
    }
    tuned = {"governor": "performance", "turbo": False, "swap": False, "cool_below": 60}
    variables = {"testbed_suite": str(suite), "testbed_storage": declared, "testbed_tuning": tuned}
    places = json.loads(json.dumps(planned(variables, survey, tmp_path)["storage"]))
    shapes = {
        name: [shape for shape in get_args(model.Storage) if not mismatches(place, shape)]
        for name, place in places.items()
    }
    assert shapes == {
        "rootfs": [model.SandboxStorage],
        "container-tmpfs": [model.SandboxStorage],
        "tmpfs": [model.TmpfsStorage],
        "disk": [model.FolderStorage],
        "nvme": [model.DiskStorage],
        "microsd": [model.MissingStorage],
    }
    picked = {
        model.host_storage_of: ["disk", "nvme", "tmpfs"],
        model.block_storage_of: ["disk", "nvme"],
        model.disk_of: ["nvme"],
        model.missing_storage_of: ["microsd"],
    }
    for pick, names in picked.items():
        assert sorted(name for name, each in places.items() if pick(each) is each) == names


def test_each_shape_of_declaration_is_picked_out():
    folder, disk = {"path": "/mnt"}, {"serial": "S1", "filesystem": "ext4", "format": False}
    declared = [folder, disk, {"size": 1 << 30}]
    assert [*map(model.folder_declaration_of, declared)] == [folder, None, None]
    assert [*map(model.disk_declaration_of, declared)] == [None, disk, None]
