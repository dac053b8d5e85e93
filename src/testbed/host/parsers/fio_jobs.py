"""Picks the final result of each job from fio's JSON, and gives each a name of its own.

With --status-interval, fio also reports its running totals. With --client, it lists the jobs of
its servers, and adds their sum.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple, Sequence

from ..common.errors import InvalidResult
from .fio_json import DIRECTIONS, Document, JobFigures

_SUM = "All clients"
# In its first seconds, fio gives this or a multiple of it as the time left, even at the end.
_UNKNOWN_ETA = 2**31 - 1


class Job(NamedTuple):
    """A job's name, which no other job of the report has, and fio's figures for it."""

    name: str
    figures: JobFigures


def final(documents: Sequence[Document]) -> list[Job]:
    """Return the jobs as they ended. Raises InvalidResult unless the documents are of one run."""
    last = documents[-1]
    if not all(_same_run(earlier, last) for earlier in documents[:-1]):
        raise InvalidResult(
            "there are several fio reports, and they are not one run's --status-interval; "
            "keep one run per file"
        )
    jobs = _of_servers(last["client_stats"]) if "client_stats" in last else last["jobs"]
    for job in jobs:
        if 0 < job.get("eta", 0) < _UNKNOWN_ETA:
            raise InvalidResult(
                f"fio's output is cut off: its last report is a status with {job['eta']} s to go"
            )
    return _named(jobs)


def _runtime(job: JobFigures) -> int:
    return max((job[each]["runtime"] for each in DIRECTIONS if each in job), default=0)


def _setup(document: Document) -> list[object]:
    jobs = [(job["jobname"], job.get("job options")) for job in document["jobs"]]
    return [document.get("global options"), jobs]


def _same_run(earlier: Document, last: Document) -> bool:
    """Tell whether `earlier` is a status report of the run that `last` ends."""
    if "jobs" not in earlier or "jobs" not in last or _setup(earlier) != _setup(last):
        return False
    # Within one run, the age of the process keeps pace with the clock, but for its rounding.
    before, after = (document["jobs"][0].get("elapsed", 0) for document in (earlier, last))
    if "timestamp_ms" not in last:
        return before < after
    passed = (last["timestamp_ms"] - earlier["timestamp_ms"]) / 1000
    return passed > 0 and after > 1 and abs(passed - (after - before)) < 1.1


def _of_servers(entries: Sequence[JobFigures]) -> Sequence[JobFigures]:
    """Return the final entries of a client's report."""
    jobs = [entry for entry in entries if entry["jobname"] != _SUM]
    names = [entry["jobname"] for entry in entries]
    if names[-1:] == [_SUM]:
        # fio also adds up groups that ran one after another, as if they had run side by side.
        return entries if len({job["groupid"] for job in jobs}) == 1 else jobs
    if _SUM not in names and len({(_server(job), job["jobname"]) for job in jobs}) == len(jobs):
        return jobs
    # Each status report adds every job to the list again. The sum is of only the first report.
    count = names.index(_SUM) if _SUM in names else 1
    first, last = jobs[:count], jobs[-count:]
    repeated = [job["jobname"] for job in first] * (len(jobs) // count)
    if (
        len({_server(job) for job in jobs}) > 1
        or repeated != [job["jobname"] for job in jobs]
        or sum(map(_runtime, first)) >= sum(map(_runtime, last))
    ):
        raise InvalidResult(
            "fio's final results cannot be told from its status reports; "
            "run --client without --status-interval"
        )
    return last


def _server(job: JobFigures) -> str:
    return f"{job['hostname']}:{job['port']}" if "hostname" in job else ""


def _named(jobs: Sequence[JobFigures]) -> list[Job]:
    """Add the server to each name if there are several, and number the jobs that share a name.

    Their figures are not added up, since the report does not say whether they ran at one time.
    """
    names = [job["jobname"] for job in jobs]
    if len({_server(job) for job in jobs}) > 1:
        names = [
            name if name == _SUM else f"{name}@{_server(job)}" for name, job in zip(names, jobs)
        ]
    counts = Counter(names)
    numbers: Counter[str] = Counter()
    found = []
    for name, job in zip(names, jobs):
        numbers[name] += 1
        found.append(Job(f"{name}#{numbers[name]}" if counts[name] > 1 else name, job))
    return found
