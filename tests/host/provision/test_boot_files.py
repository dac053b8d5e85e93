"""The kernel command line on hosts whose boot files the operator has arranged in their own way.

The files are in a temporary folder, and a real shell sources GRUB's settings. Short scripts stand
in for update-grub and for Debian's raspi-firmware hook, which write only to the real /boot. No
Pi's firmware reads config.txt here: the expected files follow its documentation.
"""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from testbed.host.common import paths
from testbed.host.common.errors import Refusal
from testbed.host.provision import boot, cmdline, config_txt, grub
from testbed.host.provision.config_txt import Board
from testbed.host.state import ledger

ON = cmdline.MEMORY_ON
UNIFIED = "systemd.unified_cgroup_hierarchy"
LINE = "console=tty0 root=LABEL=system rootwait"
CMDLINE, EXTRA = "boot/firmware/cmdline.txt", "etc/default/raspi-extra-cmdline"
HOOK = "etc/kernel/postinst.d/z50-raspi-firmware"
REGENERATE = f'echo "{LINE}  $(cat {EXTRA} 2>/dev/null)" >{CMDLINE}'
UPDATE_GRUB = """
for each in etc/default/grub etc/default/grub.d/*.cfg; do [ ! -e "$each" ] || . "./$each"; done
echo "linux /vmlinuz ro $GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT" >boot/grub/grub.cfg
"""


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode(errors="surrogateescape"))


def contents(root):
    found = [path for top in ("boot", "etc") for path in (root / top).rglob("*")]
    return {path: path.read_bytes() for path in found if path.is_file()}


def shell(root, script):
    subprocess.run(["sh", "-c", script], cwd=root, check=True)


@contextmanager
def host(files):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        root = Path(folder)
        for module in (boot, grub, config_txt):
            for name, value in list(vars(module).items()):
                if isinstance(value, Path):
                    patch.setattr(module, name, root / value.relative_to("/"))
        patch.setattr(paths, "STATE", root / "state")
        patch.setattr(paths, "LEDGER", root / "state/ledger.json")
        patch.setattr(grub, "_is_installed", lambda: True)
        patch.setattr(grub, "_update", lambda: shell(root, UPDATE_GRUB))
        (root / "etc/default").mkdir(parents=True)
        write(root, {"boot/grub/grub.cfg": "", **files})
        yield root


def machine(cgroups, running=LINE, board="A server", controllers=()):
    return {
        "system": {"shares_kernel": False},
        "hardware": {"raspberry_pi": board.startswith("Raspberry Pi"), "board": board},
        "kernel": {"cgroups": cgroups, "controllers": controllers, "command_line": running},
    }


PI = machine("v2", board="Raspberry Pi 4 Model B Rev 1.4")


def deciding(line):
    """The value that systemd takes: the last, with `-` for `_` and without quotes."""
    words = [word.replace('"', "").replace("-", "_") for word in line.split()]
    last = [word for word in words if word.startswith(f"{UNIFIED}=")][-1]
    return last.partition("=")[2].replace("true", "1")


def assert_refused(root, subject, mode, reason):
    before = contents(root)
    assert reason in boot.obstacle(subject, mode).replace(str(root), "")
    with pytest.raises(Refusal):
        boot.ensure(subject, mode, check=False)
    assert contents(root) == before
    assert not paths.LEDGER.exists()


@pytest.mark.parametrize(
    "files",
    [
        {"etc/default/grub": f'GRUB_CMDLINE_LINUX_DEFAULT="splash {UNIFIED}=false"'},
        {"etc/default/grub": f"old={UNIFIED}=0\nGRUB_CMDLINE_LINUX=$old"},
        {"etc/default/grub.d/50-cloud.cfg": f'GRUB_CMDLINE_LINUX_DEFAULT="-- {UNIFIED}=0"'},
        {"etc/default/grub.d/serial.cfg": 'echo hello; GRUB_CMDLINE_LINUX="console=ttyS0"'},
    ],
)
def test_the_option_in_grub_wins_and_reset_takes_it_back(files):
    with host(files) as root:
        shell(root, UPDATE_GRUB)
        before = contents(root)
        assert boot.obstacle(machine("hybrid"), "v2") is None
        assert contents(root) == before
        assert "update-grub" in boot.ensure(machine("hybrid"), "v2", check=False)
        assert deciding((root / "boot/grub/grub.cfg").read_text()) == "1"
        assert boot.ensure(machine("hybrid"), "v2", check=False) == []
        boot.withdraw(check=False)
        assert contents(root) == before


def test_a_folder_that_was_made_for_the_drop_in_is_left_to_reset():
    with host({"etc/default/grub": ""}):
        boot.ensure(machine("v2"), "v1", check=False)
        assert [*ledger.read("shared_folders")] == [str(grub.DROP_IN.parent)]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        (
            "grub.d/site.cfg",
            f'GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT {UNIFIED}=yes"',
            f"/etc/default/grub.d/site.cfg sets {UNIFIED}=yes, which overrules",
        ),
        (
            "grub.d/site.cfg",
            "GRUB_CMDLINE_LINUX=quiet GRUB_CMDLINE_LINUX_DEFAULT=",
            "/etc/default/grub.d/site.cfg discards",
        ),
        ("grub", "GRUB_CMDLINE_LINUX=cgroup_no_v1=all", "/etc/default/grub sets cgroup_no_v1=all"),
        ("grub", 'GRUB_CMDLINE_LINUX="quiet', "the shell stops in /etc/default/grub ("),
    ],
)
def test_what_would_overrule_the_option_in_grub_is_named(name, text, reason):
    with host({f"etc/default/{name}": text, "etc/default/grub.d/unrelated.cfg": "A=1"}) as root:
        assert_refused(root, machine("v2"), "v1", reason)


def test_a_menu_that_ignores_the_settings_is_found_before_the_reboot(monkeypatch):
    with host({"boot/grub/grub.cfg": f"linux /vmlinuz {LINE}"}), monkeypatch.context() as patch:
        patch.setattr(grub, "_update", lambda: None)
        with pytest.raises(Refusal, match="after update-grub, no entry of"):
            boot.ensure(machine("v2"), "v1", check=False)


def test_the_kernel_is_blamed_only_if_the_options_had_the_last_word():
    ours = " ".join(boot.waiting(machine("v1"), "v2")["cgroups v2"])
    with host({}):
        boot.ensure(machine("v1"), "v2", check=False)
        assert boot.obstacle(machine("v1", f"{ours} {UNIFIED}=0"), "v2") is None
        assert "still lacks" in boot.obstacle(machine("v1", f"{UNIFIED}=0 {ours}"), "v2")


ASSIGNMENTS = st.builds(
    lambda name, appends, word: f'{name}="{f"${name} " if appends else ""}{word}"',
    st.sampled_from(["GRUB_CMDLINE_LINUX", "GRUB_CMDLINE_LINUX_DEFAULT"]),
    st.booleans(),
    st.sampled_from(["quiet", f"{UNIFIED}=0", f"{UNIFIED}=1", f"{UNIFIED.replace('_', '-')}=no"]),
)
GRUB_FILES = ["grub", "grub.d/10-early.cfg", "grub.d/late.cfg", "grub.d/later.cfg"]


@settings(max_examples=40)
@given(st.dictionaries(st.sampled_from(GRUB_FILES), st.lists(ASSIGNMENTS, max_size=3)))
def test_in_grub_the_option_wins_or_a_later_file_is_named(files):
    with host({f"etc/default/{name}": "\n".join(lines) for name, lines in files.items()}) as root:
        if boot.obstacle(machine("v1"), "v2"):
            assert_refused(root, machine("v1"), "v2", "/etc/default/grub.d/late")
        else:
            boot.ensure(machine("v1"), "v2", check=False)
            assert deciding((root / "boot/grub/grub.cfg").read_text()) == "1"


@pytest.mark.parametrize(
    ("theirs", "left"),
    [
        ("cgroup_disable=pids,memory", "cgroup_disable=pids "),
        ('cgroup-disable="memory"', ""),
        (f'"{UNIFIED}=1" {UNIFIED} systemd.unified-cgroup-hierarchy=on', ""),
        ("cgroup_no_v1=net_prio", "cgroup_no_v1=net_prio "),
    ],
)
def test_every_spelling_of_a_contrary_option_gives_way_on_a_pi(theirs, left):
    new = cmdline.edit(f"{LINE} {theirs}", [ON, f"{UNIFIED}=0"])[0]
    assert new == f"{LINE} {left}{ON} {UNIFIED}=0\n"


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({CMDLINE: f"{LINE} -- {UNIFIED}=1"}, f"cmdline.txt has {UNIFIED}=1, which overrules"),
        ({CMDLINE: f"{LINE} cgroup_no_v1=all"}, "cmdline.txt has cgroup_no_v1=all"),
        ({CMDLINE: f"{LINE} name=\udce9"}, "cmdline.txt is not UTF-8"),
        ({HOOK: REGENERATE, EXTRA: "cgroup_no_v1=named"}, "extra-cmdline has cgroup_no_v1=named"),
        ({HOOK: REGENERATE, EXTRA: "\nquiet\n"}, "extra-cmdline has several lines"),
        ({"boot/firmware/config.txt": "include config.txt"}, "includes config.txt without end"),
        (
            {"boot/firmware/config.txt": "boot_ramdisk=1", "boot/firmware/boot.img": ""},
            "boots boot.img; add cgroup_enable=memory",
        ),
        (
            {"boot/firmware/config.txt": "[gpio4=1]\ncmdline=b.txt", "boot/firmware/b.txt": LINE},
            "may boot /boot/firmware/cmdline.txt or /boot/firmware/b.txt",
        ),
    ],
)
def test_a_pi_is_left_alone_with_a_reason(files, reason):
    with host({CMDLINE: LINE, **files}) as root:
        assert_refused(root, PI, "v1", reason)


def test_a_pi_that_needs_nothing_is_not_refused():
    with host({CMDLINE: LINE, "boot/firmware/config.txt": "include config.txt"}):
        ready = machine("v2", board=PI["hardware"]["board"], controllers=["memory"])
        assert boot.ensure(ready, "keep", check=False) == []


BOARD = Board("Raspberry Pi Compute Module 4 Rev 1.0", 0x14, 0xC0FFEE01, boot_partition=2)
HOLDING = ["pi4", "cm4", "board-type=0x14", "0xc0ffee01", "boot_partition=2", "boot_partition&2"]
HOLDING += ["boot_partition>1", "boot_partition<0x3", "boot_partition&3=2"]
FAILING = ["pi5", "pi400", "cm4s", "pi3+", "none", "tryboot", "board-type=17", "0x12345678"]
FAILING += ["boot_partition=3", "boot_partition&1", "boot_partition>2", "boot_partition&3=1"]
OPEN = ["gpio4=1", "EDID=ABC-Screen", "HDMI:1", "partition=62", "boot_count>3", "bootvar0&1", "new"]


def possible(folder, config, board=BOARD, **files):
    write(folder, {"config.txt": config, "cmdline.txt": "", "a": "", "b": "", **files})
    found = config_txt.command_line_files(folder, board)
    return " ".join(str(path.relative_to(folder)) for path in found)


@pytest.mark.parametrize(
    ("filters", "files"), [(HOLDING, "a"), (FAILING, "cmdline.txt"), (OPEN, "cmdline.txt a")]
)
def test_each_filter_holds_fails_or_stays_open(tmp_path, filters, files):
    found = {text: possible(tmp_path, f"[{text}]\ncmdline=a") for text in filters}
    assert found == dict.fromkeys(filters, files)


@pytest.mark.parametrize(
    ("config", "files"),
    [
        ("[pi5]\ncmdline=b\n[pi4]\ncmdline=a", "a"),
        ("[0x12345678]\n[pi4]\ncmdline=a", "cmdline.txt"),
        ("[none]\n[pi4]\ncmdline=a", "cmdline.txt"),
        ("[none]\n[all]\ncmdline=a", "a"),
        ("[gpio4=1]\n[pi5]\ncmdline=a", "cmdline.txt"),
        ("[pi5]\n[board-type=0x14]\ncmdline=a", "cmdline.txt a"),
        ("[gpio4=1]\ncmdline=a\n[all]\ncmdline=b", "b"),
        ("[cm4] # ours\r\ncmdline=a  # slot A\r\n#cmdline=b\r\ncmdline = b", "a"),
        (f"cmdline=a{' ' * 89}ignored", "a"),
        ("include more\ncmdline=b", "a"),
        ("[pi5]\ninclude more", "cmdline.txt"),
        ("[gpio4=1]\ninclude more\ncmdline=b", "cmdline.txt a b"),
        ("os_prefix=whole/", "whole/cmdline.txt"),
        ("os_prefix=whole/\ncmdline=/cmdline.txt", "cmdline.txt"),
        ("os_prefix=whole/\nkernel=absent", "whole/cmdline.txt cmdline.txt"),
        ("os_prefix=absent-", "cmdline.txt"),
        ("[all]\nos_prefix=whole/\n[tryboot]\nos_prefix=new/", "whole/cmdline.txt"),
    ],
)
def test_filters_includes_and_prefixes_combine(tmp_path, config, files):
    write(tmp_path / "whole", {"cmdline.txt": "", "kernel8.img": "", "board.dtb": ""})
    assert possible(tmp_path, config, more="[all]\ncmdline=a\n[none]") == files


@pytest.mark.parametrize(
    ("model", "holding"),
    [
        ("5 Model B Rev 1.0", "pi5"),
        ("500 Rev 1.0", "pi5 pi500"),
        ("400 Rev 1.0", "pi4 pi400"),
        ("3 Model B Plus Rev 1.3", "pi3 pi3+"),
        ("Zero 2 W Rev 1.0", "pi0 pi02"),
    ],
)
def test_a_board_matches_its_model_filters(tmp_path, model, holding):
    board = Board(f"Raspberry Pi {model}")
    names = ["pi0", "pi02", "pi3", "pi3+", "pi4", "pi400", "pi5", "pi500", "cm5"]
    found = [name for name in names if possible(tmp_path, f"[{name}]\ncmdline=a", board) == "a"]
    assert found == holding.split()


def test_the_device_tree_describes_the_board():
    tree = {
        "system/linux,revision": "\0\udcb0\x31\x40",
        "serial-number": "10000000c0ffee01\0",
        "chosen/bootloader/partition": "\0\0\0\2",
    }
    with host({f"proc/device-tree/{name}": data for name, data in tree.items()}):
        assert config_txt.this_board(BOARD.model) == BOARD


def test_the_running_line_decides_an_open_filter_also_before_the_reboot():
    config = "[boot_partition=1]\ncmdline=left.txt\n[boot_partition=2]\ncmdline=right.txt"
    files = {f"{side}.txt": f"console=serial0 {LINE} side={side}" for side in ("left", "right")}
    files |= {"config.txt": config, "cmdline.txt": LINE}
    pi = machine("v2", f"dma=1 console=ttyS0 {LINE} side=right", PI["hardware"]["board"])
    with host({f"boot/firmware/{name}": text for name, text in files.items()}) as root:
        (change,) = boot.ensure(pi, "v1", check=False)
        assert change.startswith(f"{root}/boot/firmware/right.txt:")
        assert boot.ensure(pi, "v1", check=False) == []


@pytest.mark.parametrize(
    ("running", "booted"),
    [(f"debug=1 {LINE}", "cmdline.txt"), (f"{LINE} debug=1", "b"), (f"dma=1 early {LINE}", "c")],
)
def test_a_file_is_not_credited_with_the_options_of_the_firmware(tmp_path, running, booted):
    config = "[gpio4=1]\ncmdline=b\n[gpio5=1]\ncmdline=c"
    files = {"cmdline.txt": LINE, "b": f"{LINE} debug=1", "c": f"early {LINE}"}
    write(tmp_path, {"config.txt": config, **files})
    assert cmdline.booted(tmp_path, running) == tmp_path / booted


# Each filter with its kind, and the fact that makes it hold.
FILTERS = {
    "[pi4]": ("model", "pi4"),
    "[pi5]": ("model", "pi5"),
    "[none]": ("none", "never"),
    "[gpio4=1]": ("pin", "high"),
    "[gpio4=0]": ("pin", "low"),
    "[boot_partition=2]": ("partition", "second"),
    "[boot_partition=3]": ("partition", "third"),
}


@given(
    st.lists(st.sampled_from([*FILTERS, "[all]", "cmdline=a", "cmdline=b"]), max_size=10),
    st.sampled_from(["high", "low"]),
    st.sampled_from([2, None]),
)
def test_the_file_that_a_board_would_boot_is_always_among_the_possible(lines, pin, partition):
    facts, active, chosen = {"pi4", "second", pin}, {}, "cmdline.txt"
    for line in lines:
        if line == "[all]":
            active = {}
        elif line in FILTERS:
            active.update([FILTERS[line]])
        elif {*active.values()} <= facts:
            chosen = line.partition("=")[2]
    with tempfile.TemporaryDirectory() as folder:
        found = possible(Path(folder), "\n".join(lines), BOARD._replace(boot_partition=partition))
    assert chosen in found.split()
    if partition and not any("gpio" in line for line in lines):
        assert found == chosen


@pytest.mark.parametrize("extra", [None, "", "quiet  cgroup_disable=memory"])
@pytest.mark.parametrize("upgraded", [False, True])
def test_the_edit_survives_a_kernel_upgrade_on_debian_and_reset_undoes_it(extra, upgraded):
    with host({HOOK: REGENERATE, CMDLINE: "", **({} if extra is None else {EXTRA: extra})}) as root:
        shell(root, REGENERATE)
        before = contents(root)
        boot.ensure(PI, "v1", check=False)
        if upgraded:
            shell(root, REGENERATE)
        line = (root / CMDLINE).read_text()
        assert (ON in line, "cgroup_disable" in line, deciding(line)) == (True, False, "0")
        assert boot.ensure(PI, "v1", check=False) == []
        assert boot.out_of_reach() == []
        boot.withdraw(check=False)
        after = contents(root)
        if upgraded:
            assert after.pop(root / CMDLINE).split() == before.pop(root / CMDLINE).split()
        assert after == before


def test_an_option_that_the_operator_adds_to_the_extra_file_outlasts_reset():
    with host({HOOK: REGENERATE, CMDLINE: LINE}) as root:
        boot.ensure(PI, "keep", check=False)
        (root / EXTRA).write_text(f"{ON} quiet\n")
        boot.withdraw(check=False)
        assert (root / EXTRA).read_text() == "quiet\n"


def test_a_hook_that_leaves_cmdline_alone_gets_no_extra_file():
    with host({HOOK: "cp /boot/vmlinuz /boot/firmware/kernel8.img", CMDLINE: LINE}) as root:
        assert boot.ensure(PI, "keep", check=False)
        assert not (root / EXTRA).exists()


WORDS = ["quiet", ON, "cgroup_disable=memory", "cgroup_disable=pids", "cgroup_disable=memory,rdma"]
WORDS += [f"{UNIFIED}=0", f"{UNIFIED}=1", f"{UNIFIED.replace('_', '-')}=true", 'name="a  b"']


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(WORDS), unique=True),
    st.lists(st.sampled_from(["v1", "v2"]), min_size=1, max_size=2),
    st.booleans(),
)
def test_on_a_pi_the_option_wins_and_reset_gives_every_option_back(words, modes, by_hand):
    original = " ".join([LINE, *words])
    with host({CMDLINE: original}) as root:
        path = root / CMDLINE
        for mode in modes:
            boot.ensure(machine("hybrid", board=PI["hardware"]["board"]), mode, check=False)
            assert deciding(path.read_text()) == {"v1": "0", "v2": "1"}[mode]
            assert [word for word in path.read_text().split() if "memory" in word] == [ON]
        if by_hand:
            path.write_text(f"{path.read_text().strip()} splash")
        boot.withdraw(check=False)
        if by_hand:
            assert sorted(path.read_text().split()) == sorted([*original.split(), "splash"])
        else:
            assert path.read_text() == original
