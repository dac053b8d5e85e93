"""`testbed_labels`."""

import pytest

from testbed.host.common.errors import Refusal
from testbed.store import folder, schema


@pytest.mark.parametrize("given", [{"job": "nightly", "url": "a=b"}, "job=nightly, url=a=b"])
def test_a_run_records_its_labels(checked, tmp_path, given):
    settings = checked("provision", testbed_labels=given, testbed_results_dir=str(tmp_path))
    run = schema.read(folder.create(settings, [], ["h1"]) / "run.json", "run")
    assert run["labels"] == {"job": "nightly", "url": "a=b"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("nightly", "not NAME=VALUE"),
        ("a=1,a=2", "given twice"),
        ("a=", "one line of 1 to 200"),
        ({"a": "x\ny"}, "one line of 1 to 200"),
        ({"release": 1.10}, "put it in quotes"),
        ({"a b": "c"}, "not a label's name"),
        (["nightly"], "expected `key: value` pairs"),
    ],
)
def test_a_bad_label_is_refused(checked, given, message):
    with pytest.raises(Refusal, match=f"testbed_labels.*{message}"):
        checked("provision", testbed_labels=given)
