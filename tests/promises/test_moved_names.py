"""The table of moved modules and renamed names works, and the project itself does not use it."""

import ast
import importlib
import importlib.util
import pkgutil
import re
import sys

import pytest
from conftest import ROOT

from testbed.moved import table
from testbed.moved.finder import Finder


def has_source(module):
    path = ROOT / "src" / module.replace(".", "/")
    return path.with_suffix(".py").exists() or (path / "__init__.py").exists()


@pytest.mark.parametrize(("old", "new"), table.MODULES.items())
def test_an_old_path_gives_the_objects_of_the_new_one(old, new):
    assert has_source(new)
    then, now = importlib.import_module(old), importlib.import_module(new)
    package, _, name = old.rpartition(".")
    assert getattr(__import__(package, fromlist=[name]), name) is then
    if not has_source(old):
        assert then is now
    for name, value in vars(now).items():
        if not name.startswith("__"):
            assert getattr(then, name) is value, name


@pytest.mark.parametrize(("old", "new"), table.NAMES.items())
def test_an_old_name_gives_the_object_of_the_new_one(old, new):
    if "." not in old.partition(":")[2]:
        assert pkgutil.resolve_name(old) is pkgutil.resolve_name(new)
        return
    (old_class, old_name), (new_class, new_name) = old.rsplit(".", 1), new.rsplit(".", 1)
    cls = pkgutil.resolve_name(new_class)
    assert pkgutil.resolve_name(old_class) is cls
    if hasattr(cls, new_name):
        assert getattr(cls, old_name) == getattr(cls, new_name)
    else:
        # Only instances have it.
        assert old_name in vars(cls)


def dotted_names(path):
    """What a file imports, and the names in its strings, such as those for monkeypatch."""
    text = path.read_text()
    folder = ".".join(path.relative_to(ROOT).parts[:-1]).removeprefix("src.")
    yield from re.findall(r"(?<![\w.-])testbed(?:\.\w+)+", text)
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), folder)
            module = module.replace("plugins.module_utils.host", "testbed.host")
            yield from (f"{module}.{alias.name}" for alias in node.names)


def is_old(name):
    parts = name.split(".")
    prefixes = {".".join(parts[:length]) for length in range(1, len(parts) + 1)}
    paths = prefixes & {*table.MODULES, *table.EMPTIED_PACKAGES}
    if not all(map(has_source, paths)):
        return True
    # A module that has become a package holds only modules.
    if any(not has_source(one) for one in prefixes if one.rpartition(".")[0] in paths):
        return True
    for old in table.NAMES:
        module, attribute = old.split(":")
        if f"{table.MODULES.get(module, module)}.{attribute}" in prefixes:
            return True
    return False


def test_the_project_uses_no_old_path():
    used = [
        f"{path.relative_to(ROOT)}: {name}"
        for folder in ("src", "plugins", "playbooks", "tools", "tests", "molecule")
        for path in (ROOT / folder).rglob("*.py")
        if path.name not in ("table.py", "test_moved_names.py")
        for name in dotted_names(path)
        if is_old(name)
    ]
    assert not used, "\n".join(used)


@pytest.mark.parametrize(
    ("name", "old"),
    [
        ("testbed.host.layout.STATE", True),
        ("testbed.studies", True),
        ("testbed.host.engines.docker.Docker", True),
        ("testbed.planning.stacks.names", True),
        ("testbed.host.common.paths.STATE", False),
        ("testbed.host.engines.docker.engine.Docker", False),
    ],
)
def test_the_search_tells_an_old_path_from_a_new_one(name, old):
    assert is_old(name) == old


SHAPES = """
from dataclasses import dataclass

SIDES = 4

def area(width, height):
    return width * height

class Shape:
    colour = "red"

    def describe(self):
        return "shape"

    def label(self):
        return f"{self.colour} {self.describe()}"

    @classmethod
    def kind(cls):
        return cls.__name__

class Square(Shape):
    colour = "blue"

    def describe(self):
        return "square"

@dataclass
class Box:
    width: int
    depth: int = 1
"""


@pytest.fixture
def shapes(tmp_path, monkeypatch):
    """A module that has not moved, in which one name of each kind was renamed."""
    (tmp_path / "shapes.py").write_text(SHAPES)
    monkeypatch.syspath_prepend(tmp_path)
    renamed = {
        "EDGES": "SIDES",
        "size": "area",
        "Form": "Shape",
        "Form.tell": "Shape.describe",
        "Form.sort": "Shape.kind",
        "Form.hue": "Shape.colour",
        "Box.across": "Box.width",
        "Box.deep": "Box.depth",
    }
    names = {f"shapes:{old}": f"shapes:{new}" for old, new in renamed.items()}
    monkeypatch.setattr(sys, "meta_path", [Finder({}, (), names), *sys.meta_path])
    yield importlib.import_module("shapes")
    del sys.modules["shapes"]


def test_a_renamed_constant_function_and_class(shapes):
    assert (shapes.EDGES, shapes.size, shapes.Form) == (4, shapes.area, shapes.Shape)
    everything = {}
    exec("from shapes import *", everything)
    assert everything["size"] is everything["area"]
    assert not hasattr(shapes, "never_there")


def test_a_renamed_method_or_attribute_is_that_of_the_subclass(shapes):
    assert (shapes.Form().tell(), shapes.Square().tell()) == ("shape", "square")
    assert (shapes.Square.sort(), shapes.Square.hue) == ("Square", "blue")


def test_a_renamed_field_is_read_and_written(shapes):
    box = shapes.Box(2, 3)
    assert (box.across, box.deep) == (2, 3)
    box.across = 5
    assert box.width == 5


def test_an_override_under_the_old_name_still_takes_effect(shapes):
    class Theirs(shapes.Square):
        hue = "green"

        def tell(self):
            return f"their {super().tell()}"

    assert Theirs().label() == "green their square"
