"""Fakes stand in for what no test host has: a Pi's firmware, and frequency controls."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from testbed.host.common import paths
from testbed.host.linux import pi_throttling, tuning
from testbed.host.provision import boot, cmdline

ON = cmdline.MEMORY_ON
STOCK = "console=serial0,115200 console=tty1 root=PARTUUID=ab-02 rootwait"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (STOCK, f"{STOCK} {ON}"),
        (f"{STOCK}\r\n{ON} {ON}\r\n", f"{STOCK} {ON}"),
        (f"{STOCK} {ON} cgroup_disable=memory", f"{STOCK} {ON}"),
        (f"cgroup_enable=cpuset {STOCK}", f"cgroup_enable=cpuset {STOCK} {ON}"),
        (f'{STOCK} a="b  b" -- single', f'{STOCK} a="b  b" {ON} -- single'),
        (f"{STOCK} hugepages=1 hugepagesz=1G hugepages=1", None),
    ],
)
def test_cmdline_is_edited_token_by_token(text, line):
    assert cmdline.edit(text, [ON]) == (f"{line or f'{text} {ON}'}\n", [])


def test_a_stray_line_cannot_change_how_the_board_boots():
    assert cmdline.edit(f"{STOCK}\nroot=/dev/sda1", [ON]) == (f"{STOCK} {ON}\n", ["root=/dev/sda1"])


@given(st.lists(st.sampled_from([*STOCK.split(), ON, "cgroup_disable=memory", "quiet", "\n"])))
def test_editing_twice_is_editing_once(words):
    once, _ = cmdline.edit(" ".join(["root=x", *words]), [ON])
    assert cmdline.edit(once, [ON]) == (once, [])
    assert (once.count("\n"), once.count(ON)) == (1, 1)


@pytest.mark.parametrize(
    ("files", "booted"),
    [
        ({"cmdline.txt": STOCK}, "cmdline.txt"),
        ({"cmdline.txt": "Do not edit", "firmware/cmdline.txt": STOCK}, "firmware/cmdline.txt"),
        (
            {"firmware/cmdline.txt": STOCK, "firmware/current/cmdline.txt": STOCK},
            "firmware/current/cmdline.txt",
        ),
        ({"firmware/cmdline.txt": "root=/dev/other", "cmdline.txt": STOCK}, "cmdline.txt"),
        ({"config.txt": "cmdline=mine.txt", "mine.txt": STOCK, "cmdline.txt": STOCK}, "mine.txt"),
        (
            {"config.txt": "[pi5]\ncmdline=5.txt", "5.txt": STOCK, "cmdline.txt": STOCK},
            "cmdline.txt",
        ),
    ],
)
def test_the_booted_file_is_found(tmp_path, files, booted):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cmdline.booted(tmp_path, f"coherent_pool=1M {STOCK}") == tmp_path / booted
    assert cmdline.booted(tmp_path, "root=/dev/nfs") is None


@pytest.fixture
def ledger(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "STATE", tmp_path)
    monkeypatch.setattr(paths, "LEDGER", tmp_path / "ledger.json")


@pytest.mark.parametrize("by_hand", ["", " quiet"])
def test_reset_gives_the_operator_their_command_line_back(tmp_path, ledger, by_hand):
    path, original = tmp_path / "cmdline.txt", f"{STOCK} cgroup_disable=memory"
    path.write_text(original)
    (tmp_path / "cmdline.txt.before-testbed").write_text("")
    boot.edit(path, (ON,), check=False)
    assert (tmp_path / "cmdline.txt.before-testbed").read_text() == original
    if by_hand:
        path.write_text(path.read_text().strip() + by_hand)
    boot.withdraw(check=False)
    assert sorted(path.read_text().split()) == sorted((original + by_hand).split())


@pytest.mark.parametrize(
    ("before", "after", "rejected", "unknown"),
    [
        (0, 0, False, False),
        (0x4, 0, True, False),
        (0, 0x10000, True, False),
        (0x50000, 0x50000, False, True),
        (0x10000, 0x50000, True, False),
        (None, 0x50000, False, True),
        (None, 0x1, True, False),
        (None, None, False, True),
    ],
)
def test_throttling_is_judged_from_both_readings(before, after, rejected, unknown):
    reason, unseen = pi_throttling.judge({"throttled": before}, {"throttled": after})
    assert (reason is not None, unseen) == (rejected, unknown)


@pytest.fixture
def processor(tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "SYS", tmp_path)
    monkeypatch.setattr(paths, "TUNING", tmp_path / "tuning.json")
    values = {
        "cpufreq/policy0/scaling_governor": "ondemand",
        "cpufreq/policy1/scaling_governor": "powersave",
        "intel_pstate/no_turbo": "0",
    }
    knobs = [tmp_path / "devices/system/cpu" / name for name in values]
    for path, value in zip(knobs, values.values(), strict=True):
        path.parent.mkdir(parents=True)
        path.write_text(value)
    return lambda: [path.read_text() for path in knobs]


def test_a_crashed_runs_tuning_is_not_taken_for_the_old_values(processor):
    for _ in range(2):
        tuning.apply({"governor": "performance", "turbo": False}, shares_kernel=False)
        assert processor() == ["performance", "performance", "1"]
    assert tuning.restore()
    assert processor() == ["ondemand", "powersave", "0"]
    assert not tuning.restore()


def test_a_shared_kernel_is_left_alone(processor):
    assert "container" in tuning.apply({"turbo": False}, shares_kernel=True)["turbo"]["reason"]
    assert processor() == ["ondemand", "powersave", "0"]
