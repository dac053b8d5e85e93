"""What a case runs from a user's image, and with which environment and user."""

from __future__ import annotations

from typing import TypedDict


class User(TypedDict):
    """An image's USER, as the numbers that its /etc/passwd and /etc/group give."""

    uid: int
    gid: int
    # The supplementary groups.
    groups: list[int]


class Program(TypedDict):
    """An image's settings, with those of the suite applied. Every engine starts it the same way."""

    # A key of the suite's `images`, or the name of the standard image.
    image: str
    # ENTRYPOINT and CMD, or what the suite gives in their place.
    argv: list[str]
    # The whole environment, except for the secrets.
    env: dict[str, str]
    # For each secret variable, its key in `testbed_secrets`. No record holds the value.
    secrets: dict[str, str]
    workdir: str
    user: User
