"""What a user types in a workload of their own is what the tool gets."""

import json
import shlex

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from testbed.config import suite
from testbed.config.source import Node
from testbed.host import workloads
from testbed.host.common.errors import Refusal

CHEAP = settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])


def own(command, params=None):
    text = f"stacks: native\nworkloads:\n  - name: mine\n    command: {json.dumps(command)}\n"
    return f"{text}    params: {params}\n" if params else text


def commands(loaded):
    """Each case's command, after the trip through JSON that takes it to the host."""
    cases = json.loads(json.dumps(loaded["cases"]))
    return [workloads.of(case).argv(case["params"]) for case in cases]


@pytest.mark.parametrize(
    "values",
    [
        "2.50 2.5 0755 755 2e4 0xFF 0o17 0b11 1_000 +7 -0 .25 3. 1.0E+2",
        "1 1.0 true True TRUE yes 0 false",
        "nan inf .nan .inf -.inf 1e999 null ~ 0x_ 12:30",
        "2031-02-03 2031-02-31 2031-02-03T04:05:06Z",
        f"{2**70} {'8' * 5000} 0x{'f' * 5000}",
    ],
    ids=["numbers", "equal in Python", "no numbers", "dates", "long"],
)
def test_a_value_reaches_the_tool_as_typed(read_suite, values):
    loaded = read_suite(own("tool {v}", f"{{v: [{', '.join(values.split())}]}}"))
    assert commands(loaded) == [["tool", value] for value in values.split()]


@CHEAP
@given(st.lists(st.text("0019._exob+-", min_size=2, max_size=5), unique=True, max_size=12))
def test_whatever_looks_like_a_number_reaches_the_tool_as_typed(read_suite, values):
    values = ["first", *values]
    loaded = read_suite(own("tool {v}", f"{{v: [{', '.join(values)}]}}"))
    assert commands(loaded) == [["tool", value] for value in values]


@CHEAP
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_any_text_in_the_spelling_of_json_reaches_the_tool(read_suite, text):
    assert commands(read_suite(own("tool {v}", json.dumps({"v": text})))) == [["tool", text]]


def test_a_value_that_prints_as_typed_keeps_its_type(read_suite):
    """So the cases of earlier runs are the same cases, and can be compared."""
    cases = read_suite(own("tool {v}", "{v: [3, -4, 2.5, true, '6', 07]}"))["cases"]
    assert json.dumps([case["params"]["v"] for case in cases]) == '[3, -4, 2.5, true, "6", "07"]'


def test_anchors_and_merges_keep_the_text(read_suite):
    loaded = read_suite("""
    stacks: native
    workloads:
      - {name: a, command: 'a {u} {v}', params: &first {u: &on true, v: &mode 0600}}
      - {name: b, command: 'b {u} {v}', params: &second {u: *mode, v: *on}}
      - {name: c, command: 'c {u} {v}', params: {<<: [*second, *first], v: 3.10}}
    """)
    assert commands(loaded) == [["a", "true", "0600"], ["b", "0600", "true"], ["c", "0600", "3.10"]]


def test_a_study_selects_and_states_a_value_as_typed(read_suite):
    loaded = read_suite("""
    stacks: [native, podman/runc]
    workloads:
      - {name: a, command: 'a {v}', params: {v: [3.1, 3.10]}, experiment: e, published: {v: 3.10}}
    study:
      reference: r
      names: {A: native, B: podman/runc}
      claims:
        - {id: x, says: s, place: p, of: {experiment: e, metric: time, v: 3.10}, order: [A, B]}
    """)
    term = loaded["study"]["claims"][0]["checks"][0]["of"]
    assert (term["cases"], term["where"]) == ([1], {"v": "3.10"})
    assert loaded["cases"][1]["stated"]["v"] == "3.10"


@pytest.mark.parametrize(
    ("command", "params", "message"),
    [
        ("zip {depth} {detph}", "{depth: 1}", "'detph'; the nearest is 'depth'"),
        ("zip -{detph}", "{depth: 1}", "'detph'; the nearest is 'depth'"),
        ("zip {Depth}", "{depth: 1}", "'Depth'; the nearest is 'depth'"),
        ("zip {block-size}", "{block_size: 1}", "the nearest is 'block_size'"),
        ("perl -e 'f({depth}, {dept})'", "{depth: 1}", "'dept'; the nearest is 'depth'"),
        ("zip {depth} {mode}", "{depth: 1}", r"'mode' \(valid: depth\); add it under `params`"),
        ("zip --depth={depth}", None, r"'depth'; add it under `params`.* write \\{depth\\}"),
        ("env A=1 bash -ec 'zip {depth} | wc'", None, "'depth'; add it under `params`"),
        ("zip {v}", "{v: [2.50, '2.50']}", "'2.50' is listed twice"),
        ("zip {v}", "{v: }", "the value is missing"),
        ("zip {v}", "{v: !big 1}", "not a plain value; put it in quotes"),
        ("zip {v}", "{v: {word}}", "put text that begins with { in quotes"),
        ("zip {v}", '{v: "a\\0"}', "NUL character"),
        ("zip {v}", "{v: 2,5}", r"params\.v: between braces a comma ends the value"),
    ],
)
def test_mistakes(read_suite, command, params, message):
    with pytest.raises(Refusal, match=rf"mine\.yml:[45]: .*{message}"):
        read_suite(own(command, params))


@pytest.mark.parametrize(
    "command",
    [
        "awk '{print}' /etc/group",
        "sh -c \"ls | awk '{print}' | jq '{name}'\"",
        "bash -c 'for points in a b; do echo ${points} {1..3} {a,b}; done; exec {fd}>x'",
        "curl -w %{time_total} localhost",
        "find . -exec true {} +",
        """tool '{"a":{"b":1}}' '{{.Id}}' '{{name}}'""",
        r"echo \{word\} \{points\} '{word}'",
    ],
)
def test_literal_braces_stay(read_suite, command):
    loaded = read_suite(own(f"{command} {{point}}", "{point: 9}"))
    assert commands(loaded) == [[*shlex.split(command), "9"]]


def test_a_stored_command_is_read_again_although_its_backslashes_are_gone(read_suite, catalogue):
    (case,) = read_suite(own(r"echo \{points\} {point}", "{point: 1.50}"))["cases"]
    entry = {"name": "mine", "command": case["own"]["command"], "params": case["params"]}
    stored = Node({"stacks": ["native"], "workloads": [entry]}, "run.json")
    assert suite.read(stored, "mine", catalogue["variants"])["cases"] == [case]
