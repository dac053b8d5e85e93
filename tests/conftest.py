import copy
from pathlib import Path

import pytest
from hypothesis import settings
from ruamel.yaml import YAML

from testbed.planning import stacks, suite

ROOT = Path(__file__).parents[1]

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def catalogue():
    def constant(file, name):
        return YAML(typ="safe").load(ROOT / "group_vars/all" / file)[f"__testbed_{name}"]

    return {
        "variants": constant("variants.yml", "variants"),
        "pin_sets": constant("pins.yml", "pin_sets"),
    }


@pytest.fixture
def read_suite(tmp_path, catalogue):
    def read(text):
        path = tmp_path / "mine.yml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return suite.load(path, stacks.names(catalogue["variants"]))

    return read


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
