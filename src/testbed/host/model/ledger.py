"""The file ledger.json: what the testbed has changed on a host outside its own folders."""

from __future__ import annotations

from typing import Literal, TypedDict

LedgerKind = Literal[
    "packages",
    "holds",
    "files",
    "folders",
    "mounts",
    "shared_folders",
    "docker_config",
    "cmdline",
    "transaction",
]


class DockerConfigEntry(TypedDict):
    """A daemon.json that the testbed has added runtimes to. Part of `Ledger`."""

    # Whether the file was there before.
    existed: bool


class _CmdlineEntryOptional(TypedDict, total=False):
    # True if the testbed made the file.
    created: bool


class CmdlineEntry(_CmdlineEntryOptional):
    """An edit of a Raspberry Pi's cmdline.txt or raspi-extra-cmdline. Part of `Ledger`."""

    # The text before the first edit. None once somebody else has edited the file.
    original: str | None
    written: str
    # The options that the testbed put in, and those that it took out for them.
    added: list[str]
    displaced: list[str]


class TransactionEntry(TypedDict, total=False):
    """The packages of the testbed's unfinished apt command, if any. Part of `Ledger`.

    Both keys are written together. A ledger that has never noted a command has neither.
    """

    added: list[str]
    upgraded: list[str]


class Ledger(TypedDict, total=False):
    """The file ledger.json. Provisioning notes each change before making it; reset undoes them."""

    # These six are sets of names or paths, stored as keys.
    packages: dict[str, None]
    holds: dict[str, None]
    files: dict[str, None]
    folders: dict[str, None]
    mounts: dict[str, None]
    shared_folders: dict[str, None]
    # Both by path.
    docker_config: dict[str, DockerConfigEntry]
    cmdline: dict[str, CmdlineEntry]
    transaction: TransactionEntry
