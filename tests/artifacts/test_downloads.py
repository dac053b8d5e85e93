"""Downloads from loopback servers that cut, stall and refuse."""

import hashlib
import http.server
import random
import re
import socket
import threading

import pytest

from testbed.artifacts import disk_space, downloads, host_downloads, progress, transfer
from testbed.config import pins
from testbed.config.source import Node
from testbed.host.common.errors import Refusal

DATA = random.Random(1).randbytes(100 << 10)
PART = 10 << 10
URL = "http://downloads.invalid/tool.tar.gz"


class Handler(http.server.BaseHTTPRequestHandler):
    """Misbehaves as the server's `script` says, one entry for each request, and then behaves."""

    def do_HEAD(self):
        self.server.asked.append("HEAD")
        self.send_response(200)
        self.send_header("Content-Length", str(len(DATA)))
        self.end_headers()

    def do_GET(self):
        step = self.server.script.pop(0) if self.server.script else "serve"
        wanted = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        start = int(wanted[1]) if wanted else 0
        self.server.asked.append(start)
        self.server.paths.append(self.path)
        if isinstance(step, int) or start >= len(DATA):
            self.send_error(step if isinstance(step, int) else 416)
            return
        if step.startswith("restart"):
            start = 0
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(DATA) - 1}/{len(DATA)}")
        self.send_header("Content-Length", str(len(DATA) - start))
        self.end_headers()
        self.wfile.write(DATA[start:] if step in ("serve", "restart") else DATA[start:][:PART])
        if step == "stall":
            self.server.closing.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        web.script, web.asked, web.paths, web.closing = [], [], [], threading.Event()
        web.url = f"http://127.0.0.1:{web.server_port}"
        threading.Thread(target=web.serve_forever, args=(0.02,)).start()
        yield web
        web.closing.set()
        web.shutdown()


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


@pytest.fixture
def settings(tmp_path, server, monkeypatch):
    monkeypatch.setattr(transfer, "PAUSES", (0, 0, 0))
    for name in ("http_proxy", "no_proxy", "HTTP_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    return {"cache_dir": str(tmp_path / "cache"), "bundle": None, "download_mirror": server.url}


def component(name="tool", data=DATA, url=URL, **more):
    digests = {"amd64": f"sha256:{hashlib.sha256(data).hexdigest()}"}
    pin = {"version": "1", "url": url, "digests": digests, **more}
    return pins.component(name, pins.declared(Node({name: pin}, "all.yml"))[name], "amd64")


def plan(*parts):
    return {"arch": "amd64", "setup": {"downloads": list(parts)}}


def fetched(settings):
    downloads.fetch(component(), "amd64", settings)
    assert not downloads.partial(component(), settings["cache_dir"]).exists()
    return downloads.cached(component(), settings["cache_dir"]).read_bytes()


@pytest.mark.parametrize(
    ("script", "offsets"),
    [
        (["cut"] * 6, [PART * count for count in range(7)]),
        ([503, 429, "cut", 500], [0, 0, 0, PART, PART]),
        (["cut", "restart"], [0, PART]),
    ],
)
def test_a_download_goes_on_from_where_it_stopped(settings, server, script, offsets):
    server.script += script
    assert fetched(settings) == DATA
    assert server.asked == offsets


def test_a_stalled_download_is_resumed_and_says_how_far_it_is(settings, server, monkeypatch):
    monkeypatch.setattr(transfer, "TIMEOUT", 2)
    server.script.append("stall")
    lines = []
    with progress.reporting(lines.append, interval=0.1) as report:
        downloads.fetch(component(), "amd64", settings, report)
    assert server.asked == [0, PART]
    assert any("downloading tool.tar.gz: 10 KiB of 100 KiB" in line for line in lines)


def test_the_next_run_resumes_what_this_one_gave_up(settings, server):
    server.script += ["cut", 503, 503, 503]
    with pytest.raises(downloads.DownloadFailed, match="HTTP 503"):
        fetched(settings)
    assert fetched(settings) == DATA
    assert server.asked == [0, PART, PART, PART, PART]


def test_a_server_that_cuts_and_cannot_resume_is_given_up(settings, server):
    server.script += ["restart and cut"] * 9
    with pytest.raises(downloads.DownloadFailed, match="cut at 10 KiB of 100 KiB"):
        fetched(settings)
    assert len(server.asked) == 4


@pytest.mark.parametrize("stale", [b"x" * PART, DATA + b"x", DATA], ids=["bad", "long", "whole"])
def test_a_stale_partial_file_is_not_taken_for_a_wrong_digest(settings, stale):
    partial = downloads.partial(component(), settings["cache_dir"])
    partial.parent.mkdir(parents=True)
    partial.write_bytes(stale)
    assert fetched(settings) == DATA


def test_the_proxy_variables_are_followed(settings, server, closed_port, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    assert fetched({**settings, "download_mirror": closed_port}) == DATA
    assert server.paths == [f"{closed_port}/downloads.invalid/tool.tar.gz"]

    monkeypatch.setenv("http_proxy", closed_port)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert transfer.length(server.url) == len(DATA)


def test_a_password_in_a_mirrors_url_is_sent_nowhere(settings, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    settings["download_mirror"] = server.url.replace("//", "//me:s3cret@")
    disk_space.missing(plan(component()), settings, [])
    with pytest.raises(Refusal, match="must not hold a password"):
        fetched(settings)
    assert server.asked == []


def test_a_missing_file_costs_only_its_component(settings, server):
    server.script.append(404)
    lost, kept = component("lost", b"other"), component()
    supplied = host_downloads.fetch_all(plan(lost, kept), settings, print, progress.silent)
    assert list(supplied.unavailable) == ["lost"]
    assert list(supplied.copies) == [kept["download"]]
    assert server.asked == [0, 0]
    assert "testbed_pins" not in host_downloads.advice(supplied.missing)


def test_a_wrong_digest_stops_the_host_and_leaves_nothing(settings):
    wrong = component(data=b"other")
    with pytest.raises(Refusal, match="is pinned to"):
        host_downloads.fetch_all(plan(wrong), settings, print, progress.silent)
    assert not downloads.partial(wrong, settings["cache_dir"]).exists()


def test_a_dead_mirror_is_waited_for_once_and_its_files_are_listed_once(settings, closed_port):
    fetched(settings)
    urls = [f"http://downloads.invalid/{name}" for name in ("runc", "crun")]
    parts = [component(url.rpartition("/")[2], url.encode(), url) for url in urls]
    states, settings["download_mirror"] = [], closed_port
    supplied = host_downloads.fetch_all(plan(*parts, component()), settings, print, states.append)
    assert list(supplied.unavailable) == ["runc", "crun"]
    assert not any("crun" in state for state in states)
    told = host_downloads.advice(supplied.missing * 2)
    assert [told.count(text) for text in (*urls, "refused", "testbed_pins: auto")] == [1] * 4
    assert "set testbed_download_mirror" not in told + supplied.unavailable["runc"]
    assert closed_port not in told


def folders(state, prefix, shared=False):
    """Stands in for the survey of a small disk."""
    return {
        "state": {"path": "/var/lib/testbed", "free": state, "device": 1},
        "prefix": {"path": "/opt/testbed", "free": prefix, "device": 1 if shared else 2},
    }


def test_only_what_is_missing_is_counted(settings, server):
    part, cache = component(), settings["cache_dir"]
    server.script += ["cut", 404]
    host_downloads.fetch_all(plan(part), settings, print, progress.silent)
    items = disk_space.missing(plan(part, component("twin")), settings, [])
    assert disk_space.check_cache(items, cache).endswith(": 90 KiB")
    assert disk_space.check_host(items, folders(1 << 30, 1 << 30)) == [
        "downloads to install: 100 KiB; unpacked, an estimated 600 KiB more"
    ]
    fetched(settings)
    server.asked.clear()
    assert disk_space.check_cache(disk_space.missing(plan(part), settings, []), cache) is None
    assert disk_space.missing(plan(part), settings, [part["download"], part["binary"]]) == []
    assert server.asked == []


def test_a_lack_of_room_refuses_when_certain_and_warns_when_estimated(settings):
    items = disk_space.missing(plan(component()), settings, [])
    with pytest.raises(Refusal, match="need 100 KiB in /var/lib/testbed, which has 99 KiB"):
        disk_space.check_host(items, folders(99 << 10, 1 << 30))
    assert len(disk_space.check_host(items, folders(350 << 10, 350 << 10))) == 1
    assert (
        "only 250 KiB free" in disk_space.check_host(items, folders(350 << 10, 350 << 10, True))[1]
    )

    huge = disk_space.missing(plan(component(sizes={"amd64": 1 << 60})), settings, [])
    with pytest.raises(Refusal, match="on the control node.*testbed_cache_dir"):
        disk_space.check_cache(huge, settings["cache_dir"])


def test_an_unknown_size_is_called_unknown(settings, closed_port):
    items = disk_space.missing(plan(component()), {**settings, "download_mirror": closed_port}, [])
    assert disk_space.check_cache(items, settings["cache_dir"]).endswith("size unknown (tool)")
