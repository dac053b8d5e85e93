"""Each way to take one guard out of a module, for a check that some test then fails.

A guard is any `raise`, any `yield` (of a way in which a disk is in use), and, in the functions
that decide, each `if` and each operand of its condition.
"""

import ast
import copy
import sys
from pathlib import Path
from types import CodeType, FunctionType
from typing import NamedTuple


class Mutant(NamedTuple):
    name: str
    function: FunctionType
    code: CodeType
    line: int


def _changes(node, deciding):
    """Pairs of a node, and what to put in its place."""
    if isinstance(node, ast.Raise):
        yield node, ast.Pass()
    elif isinstance(node, ast.Yield):
        yield node, ast.YieldFrom(ast.Tuple([], ast.Load()))
    elif isinstance(node, ast.If) and deciding:
        yield node.test, ast.Constant(True)
        yield node.test, ast.Constant(False)
        for group in ast.walk(node.test):
            if isinstance(group, ast.BoolOp):
                for operand in group.values:
                    yield operand, ast.Constant(isinstance(group.op, ast.And))


def of(module, deciding):
    tree = ast.parse(Path(module.__file__).read_text())
    assert set(deciding) <= set(vars(module))
    for top in tree.body:
        for node in ast.walk(top):
            for old, new in _changes(node, getattr(top, "name", None) in deciding):
                assert isinstance(top, ast.FunctionDef), "only plain functions can be mutated"
                # deepcopy takes what its memo has for a node as that node's copy.
                changed = copy.deepcopy(top, {id(old): ast.copy_location(new, old)})
                source = ast.fix_missing_locations(ast.Module([changed], []))
                names = dict(vars(module))
                exec(compile(source, module.__file__, "exec"), names)
                name = f"{top.name}:{old.lineno}: {ast.unparse(old):.50} -> {ast.unparse(new)}"
                yield Mutant(name, getattr(module, top.name), names[top.name].__code__, node.lineno)


def lines_run(modules, call):
    """The files and lines of the modules that `call` reaches."""
    files, seen = {module.__file__ for module in modules}, set()

    def trace(frame, event, argument):
        if frame.f_code.co_filename not in files:
            return None
        seen.add((frame.f_code.co_filename, frame.f_lineno))
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    finally:
        sys.settrace(before)
    return seen
