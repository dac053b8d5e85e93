"""Secrets stay out of results and logs, text stays text, and root runs only what is root's."""

import hashlib
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import INCOMPLETE
from containers import take
from driving import own_download_cache
from serving import serve

ONCE = "repetitions: 1\nwarmup: 0\n"
SECRET = "0pen5esame"


def vaulted(folder, **variables):
    (folder / "vault-password").write_text(f"vault-{SECRET}")
    option = f"--vault-password-file={folder}/vault-password"
    argv = [Path(sys.executable).with_name("ansible-vault"), "encrypt_string", option]
    entries = (
        subprocess.run([*argv, "--name", *each], capture_output=True, text=True, check=True).stdout
        for each in variables.items()
    )
    (folder / "vault.yml").write_text("\n".join(entries))
    return option, "-e", f"@{folder}/vault.yml"


def test_no_secret_reaches_results_or_logs(lab, machine, tmp_path):
    take("cat /usr/bin/runc", tmp_path / "web/runc", "faults")
    digest = f"sha256:{hashlib.sha256((tmp_path / 'web/runc').read_bytes()).hexdigest()}"
    options = vaulted(
        tmp_path,
        ansible_become_password=f"sudo-{SECRET}",
        testbed_debian_mirror=f"http://me:mirror-{SECRET}@127.0.0.1:1/debian",
        token=f"token-{SECRET}",
    )
    # Docker is left with this test's runc in place of the pinned one.
    machine.check_output(f"touch {INCOMPLETE}")
    with serve(tmp_path / "web") as (url, asked):
        pin = {"version": "1", "url": url + "/runc?token={{ token }}", "program": "runc"}
        pin["digests"] = {machine.check_output("dpkg --print-architecture"): digest}
        outcome = lab.play(
            *("site", "-vvv", "--diff", *options),
            suite=f"stacks: docker/runc\n{ONCE}workloads: lifecycle",
            testbed_components={"runc": pin},
            testbed_cache_dir=own_download_cache(tmp_path),
        )
    assert set(asked) == {f"/runc?token=token-{SECRET}"}
    assert outcome.samples(status="ok")
    assert [line[:200] for line in outcome.output.splitlines() if SECRET in line] == []
    files = filter(Path.is_file, outcome.folder.rglob("*"))
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []
    assert "token=REDACTED" in (outcome.folder / "run.json").read_text()
    on_host = "grep -rl 0pen5[e]same /var/lib/testbed/runs; journalctl | grep 0pen5[e]same; :"
    assert machine.check_output(on_host) == ""


def test_text_with_shell_syntax_stays_text(lab, machine, tmp_path):
    folder = "/var/lib/testbed/a b;$(touch made)`touch made`"
    machine.check_output("mkdir -p %s", folder)
    text = "$(touch /made); `touch /made` & {{ 6 * 7 }}"
    suite = f"""stacks: [native, docker/runc]\n{ONCE}workloads:
    - {{name: command, params: {{argv: "echo '{text}'"}}}}
    - {{name: dd, storage: disk, params: {{bs: 1m, count: 4}}}}"""
    outcome = lab.play("site", suite=suite, testbed_storage={"disk": {"path": folder}})
    assert len(outcome.samples(status="ok")) == 4
    for sample in outcome.samples(workload="command"):
        assert (outcome.host_folder() / sample["raw"]).with_suffix(
            ".stdout"
        ).read_text() == f"{text}\n"
    assert (
        machine.check_output("find / /home /root /var/lib/testbed -maxdepth 2 -xdev -name made")
        == ""
    )


@pytest.mark.parametrize(
    ("path", "change", "back"),
    [
        ("/opt/testbed/components", "chmod o+w", "chmod o-w"),
        ("/var/lib/testbed/runs", "chown tester", "chown root"),
    ],
)
def test_root_runs_nothing_that_others_can_write(lab, machine, path, change, back):
    machine.check_output(f"mkdir -p {path}; {change} {path}")
    try:
        outcome = lab.play("site", expect=2)
    finally:
        machine.check_output(f"{back} {path}")
    assert f"others than root can write to {path}," in outcome.output
    assert outcome.changed == 0
