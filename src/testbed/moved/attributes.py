"""Giving a renamed method or attribute its old name too, in a class and all its subclasses."""

from __future__ import annotations

from typing import Any


class _Forward:
    """An attribute that reads and writes another one."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        return getattr(owner if instance is None else instance, self._name)

    def __set__(self, instance: object, value: object) -> None:
        setattr(instance, self._name, value)


def _pair(cls: type, old: str, new: str) -> None:
    """Give a class that defines one of the two names the other."""
    own = vars(cls)
    if old in own and new not in own:
        setattr(cls, new, own[old])
    elif new in own and old not in own:
        # A method is copied: if it were forwarded, `super().old()` would call the override again.
        is_method = hasattr(own[new], "__get__")
        setattr(cls, old, own[new] if is_method else _Forward(new))


def _pair_all(cls: type[object], old: str, new: str) -> None:
    _pair(cls, old, new)
    for subclass in cls.__subclasses__():
        _pair_all(subclass, old, new)


def keep_old_name(cls: Any, old: str, new: str) -> None:
    _pair_all(cls, old, new)
    if not hasattr(cls, old):
        # The attribute is inherited, or only instances have it.
        setattr(cls, old, _Forward(new))
    earlier = vars(cls).get("__init_subclass__")

    def on_subclass(subclass: type, /, **options: Any) -> None:
        if earlier:
            earlier.__func__(subclass, **options)
        else:
            super(cls, subclass).__init_subclass__(**options)
        _pair(subclass, old, new)

    cls.__init_subclass__ = classmethod(on_subclass)
