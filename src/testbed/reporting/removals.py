"""What `testbed pack` tells its user: what it removed from a run, and what it could not."""

from __future__ import annotations

import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from testbed.results import host_names
from testbed.results.redaction import Redaction

# A shorter value is found in any run by chance.
_SHORTEST_SOUGHT = 6


def _places(files: Collection[str]) -> str:
    first = "run.json" if "run.json" in files else next(iter(files))
    return first if len(files) == 1 else f"{first} and {len(files) - 1} more file(s)"


def lines(redaction: Redaction, keep: Collection[str], draft: Path) -> list[str]:
    """Describe what was done to `draft`, the redacted copy of a run. No line shows a secret."""
    return [*_removed(redaction, keep), *_remaining(redaction, keep, draft)]


def _removed(redaction: Redaction, keep: Collection[str]) -> Iterator[str]:
    for name, files in redaction.found.items():
        if name in keep:
            yield f"Kept {name} in {_places(files)}."
            continue
        if name.startswith("@"):
            done = f"Removed the user and password for {name[1:]}"
        elif name in redaction.secrets:
            done = f"Removed the value of {name}"
        else:
            done = f"Replaced the name {name} with {redaction.spellings[name]}"
        yield f"{done} in {_places(files)}; to keep it: --keep {shlex.quote(name)}"


def _remaining(redaction: Redaction, keep: Collection[str], draft: Path) -> Iterator[str]:
    """Search the redacted copy, and yield a warning for each secret or name that is still there."""
    sought = {}
    for name, values in redaction.secrets.items():
        long_enough = [re.escape(value) for value in values if len(value) >= _SHORTEST_SOUGHT]
        if long_enough:
            sought[f"the value of {name}"] = "|".join(long_enough)
    for name in redaction.spellings:
        if name not in keep and name not in redaction.spellings.values():
            sought[f"the word {name}"] = host_names.as_word(name)
    if not sought:
        return
    found = defaultdict(list)
    # The other files are derived from these.
    for path in [draft / "run.json", *sorted(filter(Path.is_file, draft.glob("hosts/**/*")))]:
        text = path.read_text(encoding="utf-8", errors="surrogateescape")
        for what, pattern in sought.items():
            if re.search(pattern, text):
                found[what].append(str(path.relative_to(draft)))
    for what, files in found.items():
        yield f"WARNING: {what} is still in {_places(files)}; look there before you share this."
