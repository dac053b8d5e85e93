"""The report, in headless Chromium."""

import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright
from runs import EXAMPLE, cli, copy, edit, lines, made_up, series

HOSTILE = '</svg></title><script>document.title="run"</script><img src=x>$\\x$ {{7*7}} 漢\x1b[2J'


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "install Chromium; `make unit` does that"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, chromium_sandbox=os.geteuid() != 0
        )


@pytest.fixture
def show(browser):
    page, trouble = browser.new_page(offline=True), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on(
        "request", lambda request: request.is_navigation_request() or trouble.append(request.url)
    )

    def visit(run, width=1200):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto((run / "report.html").as_uri())
        return page

    yield visit
    page.close()
    assert trouble == []


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    run = copy(tmp_path_factory.mktemp("report") / "run")
    cli("report", run)
    return run


def test_it_opens_with_the_answer_and_has_each_kind_of_chart(show, example):
    page = show(example)
    calls = page.locator("tr:has-text('podman/gvisor') td[data-area='system calls']")
    assert "times slower" in calls.inner_text()
    assert calls.bounding_box()["y"] < 500
    kinds = page.locator("figure").evaluate_all("all => all.map(each => each.ariaLabel)")
    for kind in (
        "cost",
        "phases",
        "profile",
        "memory over time",
        "bandwidth against block size",
    ):
        assert f"Chart: {kind}" in kinds
    assert {"Chart: host CPU", "Chart: sandbox CPU"} & {*kinds}
    page.get_by_text("Flame graph of podman/runc").first.click()
    assert page.locator(".flame span[title^='vfs_read']").first.is_visible()


def test_every_sample_is_a_link_to_its_raw_file(show, example):
    links = (
        show(example)
        .locator("a[href^=hosts]")
        .evaluate_all("a => a.map(e => e.getAttribute('href'))")
    )
    assert {f"hosts/demo/{sample['raw']}" for sample in lines(EXAMPLE) if "raw" in sample} <= {
        *links
    }
    assert all((example / link).is_file() for link in links)


def test_a_stack_has_one_colour(show, example):
    marks = (
        show(example)
        .locator(".mark")
        .evaluate_all(
            "all => all.map(e => [e.nextSibling.textContent.trim().split(':')[0], e.style.color])"
        )
    )
    colours = {tuple(mark) for mark in marks}
    assert len(colours) == len(dict(colours)) == len({*dict(colours).values()}) > 1


@pytest.mark.parametrize(("media", "width"), [("screen", 360), ("print", 700)])
def test_it_fits_a_phone_and_a_sheet(show, example, media, width):
    page = show(example, width)
    page.emulate_media(media=media)
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    heights = page.locator("svg text").evaluate_all(
        "a => a.map(e => e.getBoundingClientRect().height)"
    )
    assert min(heights) >= 8


def test_text_stays_text_and_hosts_stand_side_by_side(show, tmp_path, sample):
    other = {
        "workload": HOSTILE,
        "params": {HOSTILE: HOSTILE},
        "flags": [HOSTILE],
        "raw": "javascript:1",
    }
    samples = [
        {**each, "metrics": {HOSTILE: {**each["metrics"]["rate"], "unit": HOSTILE}}}
        for host in ("server", "pi")
        for stack, mean in (("podman/runc", 2), (HOSTILE, 1))
        for each in series(sample, stack, mean, host=host, **other)
    ]
    run = made_up(
        tmp_path / "run",
        [*samples, sample("native", 0, 1, host="pi", status="failed", reason=HOSTILE)],
    )
    edit(run / "hosts/pi/host.json", '"arch": "x86_64"', '"arch": "aarch64"')
    assert "\x1b" not in cli("report", run).stdout
    page = show(run)
    assert page.locator("script, img, a[href^=javascript]").count() == 0
    assert page.title().startswith("Runtime Testbed")
    assert "{{7*7}}" in page.locator("#missing + ul").inner_text()
    pi, server = (
        page.locator(f"h3 + div h4:text('{name}')").bounding_box()
        for name in ("pi (aarch64)", "server (x86_64)")
    )
    assert pi["y"] == server["y"]


def test_a_hundred_thousand_samples(show, tmp_path):
    """The example's own lines, again and again: as more blocks, and as more cases."""
    real, seconds = [sample for sample in lines(EXAMPLE) if sample["status"] == "ok"], {}
    blocks = 1 + max(sample["block"] for sample in real)
    for count in (10_000, 100_000):
        samples = [
            {**s, "params": {**s["params"], "n": n // 3}, "block": n % 3 * blocks + s["block"]}
            for n in range(count // len(real) + 1)
            for s in real
        ]
        run = made_up(tmp_path / str(count), samples[:count])
        argv = [sys.executable, "-c", "from testbed.cli import main; main()", "report", run]
        process = subprocess.Popen(argv, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        assert status == 0
        # Its own time, whatever else the machine is doing.
        seconds[count] = usage.ru_utime + usage.ru_stime
    print(f"{seconds} s, {usage.ru_maxrss} KiB, {(run / 'report.html').stat().st_size} B")
    assert seconds[100_000] < min(60, 12 * seconds[10_000])
    assert usage.ru_maxrss << 10 < 1e9
    page = show(run)
    assert "this page leaves out" in page.evaluate("document.querySelector('.warning').textContent")
    assert page.evaluate("document.querySelectorAll('*').length") < 100_000
