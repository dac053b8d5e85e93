import copy
from pathlib import Path

import pytest
from hosts import surveyed
from hypothesis import settings
from ruamel.yaml import YAML

from testbed.config import pins as own_pins
from testbed.config import suite, variants
from testbed.config.origins import Origins
from testbed.config.source import Node
from testbed.planning import plan
from testbed.planning.settings import check as check_settings
from testbed.project import SUITES, constant

ROOT = Path(__file__).parents[1]

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def catalogue():
    return {
        "variants": constant("variants.yml", "variants"),
        "pin_sets": constant("pins.yml", "pin_sets"),
    }


@pytest.fixture
def read_suite(tmp_path, catalogue):
    def read(text, known=None):
        path = tmp_path / "mine.yml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return suite.load(path, known or catalogue["variants"])

    return read


@pytest.fixture
def own_bash(monkeypatch):
    """For the wrapper outside an image."""
    monkeypatch.setattr("testbed.host.engines.wrapper.SHELL", "bash")


@pytest.fixture
def sample():
    def make(stack, block, value, **other):
        metrics = {"rate": {"value": value, "unit": "1/s", "better": "higher"}}
        record = {
            "format": 1,
            "host": "h1",
            "stack": stack,
            "workload": "w",
            "params": {},
            "storage": None,
            "block": block,
            "started_at": "2026-01-05T10:00:00.000000Z",
            "status": "ok",
            "flags": [],
            "metrics": metrics,
        }
        return copy.deepcopy({**record, **other})

    return make


@pytest.fixture
def survey():
    return surveyed(cpus=2, memory=4 << 30, cache=32 << 20)


@pytest.fixture
def checked(catalogue, tmp_path):
    """Check variables as the action `read_input` does, and return the settings."""
    defaults = YAML(typ="safe").load(ROOT / "roles/testbed/defaults/main.yml")

    def check(purpose, other_disks=tuple, **variables):
        variables = {**defaults, "testbed_cache_dir": str(tmp_path), **variables}
        origins, options = Origins("h1"), {"purpose": purpose, "other_disks": other_disks}
        return check_settings(variables, "192.0.2.1", origins, catalogue, SUITES, ["h1"], **options)

    return check


@pytest.fixture
def make(read_suite, survey, catalogue):
    def planned(stacks="podman/runc", workloads="lifecycle", pins="auto", storage=None, **own):
        components = own_pins.declared(Node(own.get("components"), "hosts.yml"))
        names = [*catalogue["pin_sets"]["upstream"]["components"], *components]
        known = catalogue["variants"]
        known = {**known, **variants.declared(Node(own.get("variants"), "hosts.yml"), known, names)}
        suite = read_suite(f"stacks: [{stacks}]\nworkloads: [{workloads}]", known)
        settings = {
            **{"suite": suite, "pins": pins, "storage": storage or {}, "components": components},
            **{"variants": known, "kvm": False, "cgroups": "keep", "tuning": {}},
            **{"images": suite["images"], "optional_images": [], "address": None},
            **{"stand_ins": False, "near": False, "reproduce": None},
            **own.get("settings", {}),
        }
        return plan.make("h1", settings, survey, catalogue["pin_sets"])

    return planned
