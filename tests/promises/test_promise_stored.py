"""What the release stored on the control node opens whole. See released/README.md."""

import csv
import json

import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

from testbed import cli
from testbed.artifacts import bundle, downloads
from testbed.artifacts.images.cache import ImageCache
from testbed.config import suite
from testbed.planning import plan, reproduction
from testbed.results import verify
from testbed.store import folder
from tools import released

LAB = released.RELEASED / "lab"


def command(*words, status=0):
    result = CliRunner().invoke(cli.main, [str(word) for word in words], catch_exceptions=False)
    assert result.exit_code == status, result.output[-2000:]
    return result.stdout


def losses(then, now, place="$"):
    """Where `now` lacks or changes something of `then`. It may have more keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        gone = [f"{place}.{key} is gone" for key in then if key not in now]
        kept = [key for key in then if key in now]
        return gone + [x for key in kept for x in losses(then[key], now[key], f"{place}.{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        pairs = enumerate(zip(then, now, strict=True))
        return [x for index, pair in pairs for x in losses(*pair, f"{place}[{index}]")]
    same = now == (pytest.approx(then, rel=1e-9) if isinstance(then, float) else then)
    return [] if same else [f"{place} was {then!r:.80}, and is {now!r:.80}"]


def read(path):
    return json.loads(path.read_text())


@pytest.fixture
def packed(tmp_path):
    return released.unpack("packed-run.tar.gz", tmp_path)


@pytest.fixture(params=["packed", "example"])
def run(request, tmp_path):
    if request.param == "packed":
        return request.getfixturevalue("packed")
    return released.unpack("example-run.tar.gz", tmp_path)


def test_a_run_verifies(run):
    assert verify.check(run)[0] == []


def test_a_run_has_the_same_figures(run):
    """Today's statistics may give other intervals and verdicts, but lose no key or measurement."""
    then, now = read(run / "summary.json"), json.loads(command("summarize", run))
    judged = (".low was", ".high was", ".verdict was")
    for key in ("counts", "cells"):
        assert losses(then[key], now[key], key) == []
    for key in ("areas", "comparisons"):
        changed = losses(then[key], now[key], key)
        assert [line for line in changed if not any(word in line for word in judged)] == []
    for key in {"profiles", "claims"} & {*then}:
        assert [line for line in losses(then[key], now[key], key) if "is gone" in line] == []


def test_a_changed_verdict_is_noticed_in_a_summary_of_the_first_method(run):
    summary = read(run / "summary.json")
    summary["comparisons"][0]["verdict"] = "equivalent"
    (run / "summary.json").write_text(json.dumps(summary))
    assert any("verdict is 'equivalent'" in problem for problem in verify.check(run)[0])


def test_a_run_is_reported_again_with_every_reason_and_then_packed(packed, tmp_path):
    then = read(packed / "summary.json")
    assert {cell["status"] for cell in then["cells"]} == {"ok", "skipped", "failed"}
    (packed / "report.html").unlink()
    command("report", packed)
    page = (packed / "report.html").read_text()
    for stack in {cell["stack"] for cell in then["cells"]}:
        assert stack in page
    for words in ("rkt is discontinued", "no storage nvme", "exit status 1", "gVisor is more"):
        assert words in page
    command("pack", packed, "--output", tmp_path / "again.tar.gz")
    assert verify.check(released.unpack(tmp_path / "again.tar.gz", tmp_path / "again"))[0] == []


def test_a_run_is_exported_with_every_cell_and_sample(run):
    def rows(table):
        return list(csv.DictReader(command("export", run, "--table", table).splitlines()))

    lines = next(run.glob("hosts/*/samples.jsonl")).read_text().splitlines()
    samples = [json.loads(line) for line in lines]
    values = [metric["value"] for sample in samples for metric in sample["metrics"].values()]
    assert sorted(float(row["value"]) for row in rows("samples") if row["value"]) == sorted(values)
    keys = ("stack", "workload", "status")
    assert {tuple(row[key] for key in keys) for row in rows("cells")} == {
        tuple(cell[key] for key in keys) for cell in read(run / "summary.json")["cells"]
    }
    for kind in ("markdown", "latex"):
        assert "podman/gvisor" in command("export", run, "--format", kind)


def test_a_run_is_compared_cell_by_cell(run):
    found = json.loads(CliRunner().invoke(cli.main, ["compare", *[str(run)] * 2, "--json"]).stdout)
    cells = read(run / "summary.json")["cells"]
    assert not found["regression"]
    assert {(cell["stack"], cell["workload"]) for cell in found["cells"]} >= {
        (cell["stack"], cell["workload"]) for cell in cells if cell["status"] == "ok"
    }


def test_a_run_can_be_reproduced(run):
    known = released.CATALOGUE["variants"]
    parts = released.CATALOGUE["pin_sets"]["upstream"]["components"]
    then, now = read(run / "run.json"), reproduction.read(run, known, parts)
    assert now["seed"] == then["seed"]
    assert losses(then["suite"]["cases"], now["suite"]["cases"]) == []


def without_steps(loaded):
    """The release let a trend dip by a fifth at each step, which gave wrong verdicts."""
    for claim in loaded.get("study", {}).get("claims", ()):
        claim["checks"] = [check for check in claim["checks"] if not check.get("step")]
    return loaded


def test_the_released_suites_mean_what_they_meant(tmp_path):
    paths = sorted(released.unpack("suites.tar.gz", tmp_path).glob("*.yml"))
    assert len(paths) == 9
    for path in paths:
        now = json.loads(json.dumps(suite.load(path, released.CATALOGUE["variants"])))
        then = read(path.with_suffix(".json"))
        assert losses(without_steps(then), without_steps(now), path.stem) == []


@pytest.fixture
def planned(tmp_path, monkeypatch):
    """Today's settings and plan for the lab of the stored run, whose pinned file is gone."""
    monkeypatch.chdir(tmp_path)

    def make(**more):
        variables = YAML(typ="safe").load(LAB / "variables.yml")
        variables.update(testbed_suite=str(LAB / "mine.yml"), **more)
        settings = released.check_variables(variables, tmp_path)
        survey = read(LAB / "survey.json")
        return settings, plan.make("host1", settings, survey, released.CATALOGUE["pin_sets"])

    return make


def test_a_users_own_suite_means_what_it_meant(planned, packed):
    settings, _ = planned()
    now = json.loads(json.dumps(settings["suite"]))
    assert losses(read(packed / "run.json")["suite"], now) == []


def test_run_json_is_written_with_its_released_keys(planned, packed, tmp_path):
    cache = released.unpack("cache.tar.gz", tmp_path / "stored")
    settings, made = planned(testbed_cache_dir=str(cache))
    new = folder.create(settings, [made], ["host1"])
    now = released.json_keys(read(new / "run.json"), "$")
    then = released.json_keys(read(packed / "run.json"), "$")
    gone = {place: {*keys} - {*now.get(place, ())} for place, keys in then.items()}
    assert not {place: keys for place, keys in gone.items() if keys}


def check_that_nothing_is_fetched_or_built(settings, made):
    (mine,) = made["setup"]["downloads"]
    assert not downloads.fetch(mine, "amd64", settings)
    assert downloads.cached(mine, settings["cache_dir"]).read_bytes() == (LAB / "mine").read_bytes()
    (name,) = made["setup"]["images"]
    image = ImageCache(settings, "amd64", name)
    assert image.archive(image.require()).is_file()


def test_a_cache_still_has_its_download_and_its_image(planned, tmp_path):
    cache = released.unpack("cache.tar.gz", tmp_path / "stored")
    check_that_nothing_is_fetched_or_built(*planned(testbed_cache_dir=str(cache)))


def test_a_bundle_still_has_all_that_its_inventory_needs(planned, tmp_path):
    archive = released.RELEASED / "bundle.tar"
    settings, made = planned(testbed_bundle=str(archive))
    home = tmp_path / settings["cache_dir"]
    bundle.unpack(archive, home)
    assert (home / bundle.packages(archive, made)).is_file()
    check_that_nothing_is_fetched_or_built(settings, made)
