"""The import hook that serves the table: old module paths, and old names in today's modules."""

from __future__ import annotations

import importlib
import pkgutil
import sys
from collections.abc import Collection, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from .attributes import keep_old_name


class Finder:
    """An entry of `sys.meta_path`. It leaves alone every module that the table does not concern."""

    def __init__(
        self, modules: Mapping[str, str], emptied: Collection[str], names: Mapping[str, str]
    ) -> None:
        self._modules, self._emptied = modules, emptied
        # By today's module: each old name, and where its object is.
        self._names: dict[str, dict[str, str]] = {}
        # By today's module: a class, and an attribute's old and new name.
        self._attributes: dict[str, list[tuple[str, str, str]]] = {}
        for old, new in names.items():
            old_module, old_name = old.split(":")
            new_module, new_name = new.split(":")
            if "." in old_name:
                cls, attribute = new_name.split(".")
                renamed = (cls, old_name.split(".")[1], attribute)
                self._attributes.setdefault(new_module, []).append(renamed)
            else:
                self._names.setdefault(modules.get(old_module, old_module), {})[old_name] = new

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in self._emptied:
            return ModuleSpec(name, None, is_package=True)
        if not any(name in listed for listed in (self._modules, self._names, self._attributes)):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _Extending(name, spec.origin, self)
            return spec
        if name in self._modules:
            return ModuleSpec(name, _Alias(self._modules[name]))  # type: ignore[arg-type]
        return None

    def extend(self, module: ModuleType) -> None:
        """Add the old names to a module that has just been loaded."""
        for cls, old, new in self._attributes.get(module.__name__, ()):
            keep_old_name(getattr(module, cls), old, new)
        names = self._names.get(module.__name__, {})
        successor = self._modules.get(module.__name__)
        if names or successor:
            vars(module)["__getattr__"] = _OldNames(module, names, successor)


class _OldNames:
    """A module's `__getattr__`. It imports nothing until an old name is asked for."""

    def __init__(self, module: ModuleType, names: Mapping[str, str], successor: str | None) -> None:
        self._module, self._names, self._successor = module, names, successor

    def __call__(self, name: str) -> Any:
        if name in self._names:
            return pkgutil.resolve_name(self._names[name])
        if name == "__all__":
            return self._public()
        if self._successor and not name.startswith("__") and not self._is_submodule(name):
            return getattr(importlib.import_module(self._successor), name)
        raise AttributeError(f"module {self._module.__name__!r} has no attribute {name!r}")

    def _is_submodule(self, name: str) -> bool:
        return any(found.name == name for found in pkgutil.iter_modules(self._module.__path__))

    def _public(self) -> list[str]:
        """What `from module import *` gives."""
        names = [*vars(self._module), *self._names]
        if self._successor:
            successor = importlib.import_module(self._successor)
            names += getattr(successor, "__all__", vars(successor))
        return [name for name in names if not name.startswith("_")]


class _Extending(SourceFileLoader):
    """Loads a module as usual, and then has its old names added."""

    def __init__(self, name: str, path: str, finder: Finder) -> None:
        super().__init__(name, path)
        self._finder = finder

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        self._finder.extend(module)


class _Alias:
    """Loads an old path: the import returns whatever is then in `sys.modules` under that name."""

    def __init__(self, target: str) -> None:
        self._target = target

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's default module will do, since it is replaced."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(self._target)
