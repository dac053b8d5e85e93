"""Rules for the source that neither ruff nor mypy checks."""

import ast

import pytest
from conftest import ROOT

# `Any` is for input that is not checked yet. A record gets a type in testbed.host.model.
MOST_ANY_ANNOTATIONS = 60


def parsed(*folders):
    """The syntax tree of each Python file, by its path. A linked folder is not entered."""
    paths = sorted(path for folder in folders for path in (ROOT / folder).rglob("*.py"))
    return {str(path.relative_to(ROOT)): ast.parse(path.read_text()) for path in paths}


def names_in(expression):
    """The names in a type, also those in a quoted one."""
    names = set()
    for node in ast.walk(expression):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, ast.Attribute):
            names.add(node.attr)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            names.update(node.value.translate(str.maketrans("[],|.", "     ")).split())
    return names


def aliases_in(tree):
    """Each name that a module assigns a type to or imports with `as`, and the names behind it."""
    for node in ast.walk(tree):
        if isinstance(node, ast.alias) and node.asname:
            yield node.asname, {node.name}
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            is_type = isinstance(node.value, ast.Name | ast.Attribute | ast.Subscript | ast.BinOp)
            if is_type and isinstance(target, ast.Name) and target.id.lstrip("_")[:1].isupper():
                yield target.id, names_in(node.value)


def any_annotations(trees):
    """Where an annotation mentions `Any`, or an alias that leads to it."""
    aliases = [alias for tree in trees.values() for alias in aliases_in(tree)]
    untyped = {"Any"}
    while more := {name for name, behind in aliases if behind & untyped} - untyped:
        untyped |= more
    return [
        f"{path}:{annotation.lineno}"
        for path, tree in trees.items()
        for node in ast.walk(tree)
        for annotation in (getattr(node, "annotation", None), getattr(node, "returns", None))
        if annotation and names_in(annotation) & untyped
    ]


def test_few_annotations_mention_any():
    found = any_annotations(parsed("src", "plugins"))
    assert len(found) <= MOST_ANY_ANNOTATIONS, "\n".join(found)


def test_an_alias_of_any_is_counted_in_every_file():
    sources = {
        "a": "Values = dict[str, Any]\nRows = list[Values]\nsize: int\nraw: typing.Any",
        "b": "def f(rows: 'Rows | None', count: int) -> Values: ...",
    }
    trees = {name: ast.parse(source) for name, source in sources.items()}
    assert any_annotations(trees) == ["a:4", "b:1", "b:1"]


def is_boolean(node):
    if isinstance(node, ast.Call):
        return ast.unparse(node.func) in ("bool", "any", "all", "isinstance")
    if isinstance(node, ast.BoolOp):
        return all(map(is_boolean, node.values))
    is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    return is_negation or isinstance(node, ast.Compare)


def is_sequence(node):
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    return is_text or isinstance(node, ast.List | ast.Tuple | ast.JoinedStr)


def is_count(node):
    """Whether its form shows that it is a number: a literal, a constant, `len` or arithmetic."""
    if isinstance(node, ast.Call):
        return ast.unparse(node.func) in ("len", "max", "min", "int", "round")
    if isinstance(node, ast.Name):
        return node.id.isupper()
    return isinstance(node, ast.Constant | ast.BinOp)


def conditions_by_multiplication(tree):
    """The lines that multiply by a condition, or repeat a literal by what may be one.

    A plain name could be a boolean or a number. To repeat by a variable, use a comprehension.
    """
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            for one, other in ((node.left, node.right), (node.right, node.left)):
                if is_boolean(other) or (is_sequence(one) and not is_count(other)):
                    yield node.lineno


def test_no_multiplication_stands_for_an_if():
    trees = parsed("src", "plugins", "playbooks", "tools")
    found = [
        f"{path}:{line}"
        for path, tree in trees.items()
        for line in conditions_by_multiplication(tree)
    ]
    assert found == []


@pytest.mark.parametrize(
    ("source", "stands_for_an_if"),
    [
        ('["--dry-run"] * check', True),
        ('"WIPED and " * (action == "wipe")', True),
        ("(not quiet) * flags", True),
        ('f"{name}" * is_shown(name)', True),
        ('"-" * 80', False),
        ("[0] * len(rows)", False),
        ("width * height", False),
    ],
)
def test_which_multiplications_are_found(source, stands_for_an_if):
    assert bool([*conditions_by_multiplication(ast.parse(source))]) == stands_for_an_if
