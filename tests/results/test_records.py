"""The types of the summary and of the commands' JSON, against the schema and real output."""

import json

import pytest
from record_types import SchemaComparison, fields, mismatches
from runs import EXAMPLE, cli, made_up, series

from testbed import project
from testbed.reporting.touchstone import StackResults
from testbed.results import changes, reading
from testbed.results.recommend import Recommendation
from testbed.results.records import Summary
from testbed.results.study_records import StudySummary
from testbed.results.summary import Analysis
from tools import released

SCHEMA = project.ROOT / "src/testbed/schemas/summary.schema.json"


@pytest.fixture(scope="module")
def released_study(tmp_path_factory):
    return released.unpack("packed-run.tar.gz", tmp_path_factory.mktemp("released"))


def printed(*arguments, status=0):
    return json.loads(cli(*arguments, status=status).stdout)


def test_the_schema_and_the_type_agree():
    comparison = SchemaComparison(json.loads(SCHEMA.read_text()), Summary)
    assert comparison.differences == []
    # These are copied from samples, whose schema accepts any object there.
    assert comparison.left_open == {
        f"$.{key}[].{field}"
        for key in ("cells", "comparisons", "profiles")
        for field in ("params", "resources")
    }


def test_a_change_to_the_schema_alone_is_noticed():
    changed = json.loads(SCHEMA.read_text())
    del changed["properties"]["claims"]["items"]["properties"]["ratios"]["items"]["properties"][
        "in"
    ]
    assert SchemaComparison(changed, Summary).differences == [
        "$.claims[].ratios[]: only one side has the keys ['in']"
    ]


def test_the_summary_has_each_key_that_a_study_adds():
    assert fields(StudySummary).items() <= fields(Summary).items()


def test_stored_and_derived_summaries_have_the_type(released_study):
    assert printed("summarize", released_study)["claims"]
    for run in (EXAMPLE, released_study):
        assert mismatches(json.loads((run / "summary.json").read_text()), Summary) == []
        assert mismatches(printed("summarize", run), Summary) == []


def test_compares_output_has_its_type(tmp_path, sample):
    kept = series(sample, "podman/runc", 100)
    failed = series(sample, "native", 100, status="failed", reason="no luck")
    before = made_up(
        tmp_path / "a", kept + series(sample, "native", 100) + series(sample, "podman/crun", 100)
    )
    after = made_up(tmp_path / "b", kept + failed)
    run = json.loads((after / "run.json").read_text())
    (after / "run.json").write_text(json.dumps({**run, "version": "9.0"}))
    found = printed("compare", before, after, "--json", status=1)
    assert [key for key, value in found.items() if not value] == ["relative"]
    assert mismatches(found, changes.Changes) == []
    assert mismatches(printed("summarize", after), Summary) == []
    reproduced = changes.reproduction(*(Analysis(reading.load(run)) for run in (before, after)))
    assert mismatches(reproduced, changes.ReproductionChanges) == []


def test_recommends_and_touchstones_output_have_their_types(released_study):
    assert mismatches(printed("recommend", EXAMPLE, "--json"), Recommendation) == []
    exported = printed("export", released_study, "--format", "touchstone")
    assert exported
    assert mismatches(exported, list[StackResults]) == []
