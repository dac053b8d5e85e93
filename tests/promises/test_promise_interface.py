"""A program written against the release keeps working. Names may be added, and none may go."""

import ast
import builtins
import importlib
import inspect
import json
import tomllib

import pytest
from click.testing import CliRunner

from testbed import cli
from tools import released


def recorded(file):
    return tomllib.loads((released.RELEASED / file).read_text())


def test_every_released_name_is_still_there(tmp_path):
    today = released.names(tmp_path)
    gone = [
        f"{topic}: {name}"
        for topic, names in recorded("names.toml").items()
        for name in names
        if topic != "required" and name not in today.get(topic, ())
    ]
    assert not gone, "\n".join(gone)


def test_no_command_needs_more_than_it_did():
    then = recorded("names.toml")
    today = released.commands()["required"]
    assert {name for name in today if name.split()[0] in then["testbed"]} <= {*then["required"]}


def check_call(function, parameters):
    """Raise TypeError unless `function` takes each call that `def f(parameters)` took."""
    old = ast.parse(f"def f({parameters}: ...").body[0].args
    new = inspect.signature(function)
    positional = [arg.arg for arg in (*old.posonlyargs, *old.args)]
    keywords = {arg.arg: arg.arg for arg in old.kwonlyargs}
    unnamed = len(old.posonlyargs)
    by_place = new.bind(*positional, **keywords)
    by_name = new.bind(*positional[:unnamed], **{n: n for n in positional[unnamed:]}, **keywords)
    if by_place.arguments != by_name.arguments:
        raise TypeError("its parameters have another order")
    needed = zip(keywords, old.kw_defaults, strict=True)
    new.bind(
        *positional[: len(positional) - len(old.defaults)],
        **{name: name for name, default in needed if default is None},
    )
    if old.vararg:
        new.bind(*positional, *range(50), **keywords)
    if old.kwarg:
        new.bind(*positional, **keywords, any_other_keyword=1)


def check_name(module, entry):
    """`entry` is `name`, `name(parameters)` or `name < base`."""
    entry, _, base = entry.partition(" < ")
    path, _, parameters = entry.partition("(")
    found = module
    for part in path.split("."):
        found = getattr(found, part)
    if base and not issubclass(found, getattr(module, base, None) or getattr(builtins, base)):
        raise TypeError(f"it is no {base}")
    if parameters:
        check_call(found, parameters)


def test_every_released_module_function_and_class_takes_its_old_calls():
    broken = []
    for name, entries in recorded("python.toml").items():
        module = importlib.import_module(name)
        for entry in entries:
            try:
                check_name(module, entry)
            except (AttributeError, TypeError) as error:
                broken.append(f"{name}.{entry}: {error}")
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    ("today", "works"),
    [
        (lambda a, b=1, *, c=1: 0, True),
        (lambda a=1, b=1, c=1, d=1: 0, True),
        (lambda a, b, *, c=1: 0, False),
        (lambda a, b=1, *, c: 0, False),
        (lambda a, b=1, *, c=1, d: 0, False),
        (lambda a, d=1, b=1, *, c=1: 0, False),
        (lambda b=1, a=1, *, c=1: 0, False),
        (lambda a, other=1, *, c=1: 0, False),
        (lambda a, *, b=1, c=1: 0, False),
        (lambda a, b=1: 0, False),
    ],
)
def test_the_check_of_calls_tells_an_addition_from_a_break(today, works):
    try:
        check_call(today, "a, b=..., *, c=...)")
    except TypeError:
        assert not works
    else:
        assert works


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    """A whole run, a damaged one, and files of its samples: as they are, and ten times slower."""
    scratch = tmp_path_factory.mktemp("exit")
    run = released.unpack("packed-run.tar.gz", scratch / "whole")
    damaged = released.unpack("packed-run.tar.gz", scratch / "damaged")
    with next(damaged.glob("hosts/*/samples.jsonl")).open("a") as file:
        file.write("{\n")
    lines = next(run.glob("hosts/*/samples.jsonl")).read_text().splitlines()
    samples = [s for s in map(json.loads, lines) if s["workload"] == "answer"]
    (scratch / "fast.jsonl").write_text("".join(json.dumps(s) + "\n" for s in samples))
    for sample in samples:
        sample["metrics"]["speed"]["value"] /= 10
    (scratch / "slow.jsonl").write_text("".join(json.dumps(s) + "\n" for s in samples))
    files = {"FAST": scratch / "fast.jsonl", "SLOW": scratch / "slow.jsonl"}
    return {"RUN": run, "DAMAGED": damaged, "NEW": scratch / "new", **files}


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("--version", 0),
        ("init NEW", 0),
        ("plan quick --scale 0.5", 0),
        ("plan no-such-suite", 1),
        ("plan --no-such-flag", 2),
        ("summarize RUN", 0),
        ("summarize DAMAGED", 1),
        ("summarize no-such-run", 2),
        ("query RUN counts", 0),
        ("query RUN [", 1),
        ("export DAMAGED", 1),
        ("export RUN --format latex --table cells", 2),
        ("verify DAMAGED", 1),
        ("report DAMAGED", 1),
        ("pack DAMAGED", 1),
        ("compare FAST FAST", 0),
        ("compare SLOW FAST", 0),
        ("compare FAST SLOW", 1),
        ("compare RUN DAMAGED", 2),
        ("compare RUN FAST", 2),
        ("recommend RUN --weight cpu=1", 0),
        ("recommend RUN --weight no-such-area=1", 1),
        ("parse fio FAST", 1),
    ],
)
def test_exit_codes(places, tmp_path, monkeypatch, line, status):
    monkeypatch.chdir(tmp_path)
    argv = [str(places.get(word, word)) for word in line.split()]
    result = CliRunner().invoke(cli.main, argv, catch_exceptions=False)
    assert result.exit_code == status, result.output[-2000:]
