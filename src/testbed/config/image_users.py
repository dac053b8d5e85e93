"""Turns an image's USER into numbers, as Docker does, so that every engine gets the same ones."""

from __future__ import annotations

from typing import NamedTuple

from testbed.host.model import User

ROOT: User = {"uid": 0, "gid": 0, "groups": []}


class Account(NamedTuple):
    """A user, with the value of its HOME."""

    user: User
    home: str


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit()


def _rows(text: str, columns: int) -> list[list[str]]:
    rows = (line.split(":") for line in text.splitlines())
    return [row for row in rows if len(row) >= columns and _is_number(row[2])]


def account(setting: str, passwd: str, group: str) -> Account:
    """Look up `USER[:GROUP]` in the text of an image's /etc/passwd and /etc/group.

    Raises ValueError for a name that is not there. A number need not be.
    """
    name, _, group_name = setting.partition(":")
    name = name or "0"
    users = [row for row in _rows(passwd, 6) if name in (row[0], row[2]) and _is_number(row[3])]
    groups = _rows(group, 4)
    user: User
    if users:
        login, _, uid, gid, _, home = users[0][:6]
        others = sorted({int(row[2]) for row in groups if login in row[3].split(",")})
        user = {"uid": int(uid), "gid": int(gid), "groups": others}
    elif _is_number(name) or name == "root":
        user, home = {"uid": 0 if name == "root" else int(name), "gid": 0, "groups": []}, "/"
    else:
        raise ValueError(f"the image's USER {name!r} is not in its /etc/passwd; give it a number")
    if group_name:
        numbers = [row[2] for row in groups if row[0] == group_name] or [group_name]
        if not _is_number(numbers[0]):
            raise ValueError(
                f"the image's group {group_name!r} is not in its /etc/group; give it a number"
            )
        user = {"uid": user["uid"], "gid": int(numbers[0]), "groups": []}
    return Account(user, home)
