"""What `testbed pack` removes, what it leaves alone, and what it tells its user."""

import json
import random
import re
import string
import tarfile

import pytest
from recording import recorders, renew
from runs import cli, lines

from testbed.results import verify
from testbed.results.redaction import Redaction

SECRET = "Zq7xK2mW9pLv4RtB"
INNOCENT = [
    "sort --key=2 /etc/passwd",
    "sort --key=2.3,2.5nr --key=12b",
    "jq --sort-key=name --primary_key=id",
    "openssl --key=server1.pem --tls-key=/etc/ssl/private/a1b2c3",
    "redis-cli --key=user:1000",
    "login --password-file=/run/pw --no-password --use-token=false",
    "env TOKEN=$TOKEN SECRET=${OTHER} PASSWORD=$(cat /run/pw) --token={token}",
    "first_token=0.25 ms_per_token=12ms max_tokens=4096 monkey=a1b2c3d4",
    "ffmpeg --first-pass=fast PWD=/root",
    "curl http://127.0.0.1:8080/search?q=gvisor&page=2&key=3&sort=created_at",
    "git clone ssh://git@example.org/a.git",
    "skopeo copy docker://alpine@sha256:0123456789abcdef0123456789abcdef",
    "grep 'password=' 'a file'",
    '{"Args": ["password=", "next"]}',
    "mail me@example.org https://example.org/@me",
    "Authorization: Bearer $TOKEN",
]
# The name under which it is listed, and a text around it.
SECRETS = [
    ("password", "psql --password={} db"),
    ("PGPASSWORD", "sh -c 'PGPASSWORD={}; psql'"),
    ("DB_PASS", "podman run --env=DB_PASS={} image"),
    ("api-token", "tool --api-token='{}' next"),
    ("token", """sh -c 'tool token='"'"'{}'"'"' next'"""),
    ("client_secret", r'"Cmd": "tool client_secret=\"{}\"\n"'),
    ("key", "tool --key={}"),
    ("AWS_SECRET_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY={}"),
    ("sig", "https://example.org/f?v=1&sig={}&page=2"),
    ("t", "https://example.org/f?t={}#top"),
    ("?", "(https://example.org/f?{})"),
    ("@example.org", "https://{}@example.org/a@b"),
    ("Authorization", "curl -H 'Authorization: Bearer {}' url"),
]


def redacted(text, **options):
    redaction = Redaction(
        {"hosts": ["bench", "d13.lab.example"]}, **{"anonymous": False, **options}
    )
    return redaction.content("a.stdout", text.encode()).decode(), list(redaction.found)


@pytest.mark.parametrize("text", INNOCENT)
@pytest.mark.parametrize("anonymous", [False, True])
def test_innocent_text_stays(text, anonymous):
    assert redacted(text, anonymous=anonymous) == (text, [])


@pytest.mark.parametrize(("name", "text"), SECRETS)
def test_a_secret_and_nothing_else_is_removed_unless_it_is_kept(name, text):
    gone = text.format("REDACTED")
    assert redacted(text.format(SECRET)) == (gone, [name])
    assert redacted(gone) == (gone, [])
    assert redacted(text.format(SECRET), keep=[name])[0] == text.format(SECRET)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("STRIPE_KEY={} x", "sk_live_abcdefGHIJKLmnop"),
        ("ENCRYPTION_KEY={}", "correcthorse"),
        ("--signing-key={}", "a1b2c3!x9"),
        ("--key={}", "id123:s3cr3t99"),
        ("OPENAI_KEY={}", "sk-proj-abc123.xyz"),
        ("http://h/?pass={}&a=1", "hunter"),
        ("http://h/?code={}", "4xQ9zz81"),
        ("redis://{}@db:6379", "letmein"),
        ("password={}", ":abc123"),
        ('PASSWORD="{}" next', "two words"),
        (r'"tool PASSWORD=\"{}\" next"', "two words"),
    ],
)
def test_a_secret_need_not_look_random(text, secret):
    assert redacted(text.format(secret))[0] == text.format("REDACTED")


def test_in_any_mixture_only_the_secrets_change():
    chance = random.Random(1)
    for _ in range(200):
        secret = "a1" + "".join(chance.choices(string.ascii_letters + string.digits + "_-", k=18))
        parts = [*chance.sample(INNOCENT, 4), chance.choice(SECRETS)[1].format(secret)]
        chance.shuffle(parts)
        text = chance.choice([" ", "\n", " && "]).join(parts)
        assert redacted(text)[0] == text.replace(secret, "REDACTED")


@pytest.mark.parametrize(
    ("text", "anonymous"),
    [
        ("connected to bench, port 80", "connected to host1, port 80"),
        ("root@bench.lab.example:~ http://bench/", "root@host1:~ http://host1/"),
        ("/var/log/D13/x d13-data d13.lab.example", "/var/log/host2/x host2-data host2"),
        ("\x1b[1mbench \x1b[1;32md13 x\\nd13", "\x1b[1mhost1 \x1b[1;32mhost2 x\\nhost2"),
        ("Linux other 6.1.0-9 #1 SMP", "Linux REDACTED 6.1.0-9 #1 SMP"),
        ("Linux 6.1.0-9 (other) \t01/02/26", "Linux 6.1.0-9 (REDACTED) \t01/02/26"),
        ("Linux version 6.1.0 (me@other) (gcc)", "Linux version 6.1.0 (REDACTED) (gcc)"),
        ("sysbench benchmark 0d13f Debian GNU/Linux 13 (trixie)", None),
    ],
)
def test_names_in_raw_output(text, anonymous):
    assert redacted(text, anonymous=True)[0] == (anonymous or text)
    assert redacted(text)[0] == text


def test_a_users_own_names_and_labels():
    def packed(anonymous):
        data = json.dumps({"env": {"API_KEY": "abc", "KEY": "2"}, "labels": {"rack": "b7"}})
        return json.loads(Redaction({"hosts": []}, anonymous).content("run.json", data.encode()))

    assert packed(False) == {"env": {"API_KEY": "REDACTED", "KEY": "2"}, "labels": {"rack": "b7"}}
    assert packed(True)["labels"] == {"rack": "REDACTED"}


@pytest.fixture
def record(tmp_path, make, monkeypatch):
    """Record a run of one workload, whose tool prints `output`."""
    monkeypatch.setattr("testbed.reporting.page.Page.render", lambda _: "")
    new = recorders(tmp_path, make, monkeypatch)
    return lambda entry, output="": new(entry, "podman/runc").measure(output=output)


def commands(*lines):
    return json.dumps({"name": "command", "repetitions": 3, "params": {"argv": lines}})


def pack(run, *options):
    """Return the unpacked archive, which verifies, and what pack has said."""
    archive = run.with_name(f"{len(options)}.tar.gz")
    said = cli("pack", run, "-o", archive, *options).stderr
    with tarfile.open(archive) as tar:
        tar.extractall(archive.with_suffix(""))
    copy = archive.with_suffix("") / run.name
    assert verify.check(copy)[0] == []
    return copy, said


def contents(run):
    return {str(p.relative_to(run)): p.read_text() for p in run.rglob("*") if p.is_file()}


def test_a_run_of_innocent_commands_is_packed_as_it_is(record):
    run = record(commands("sort --key=1 /etc/passwd", "sort --key=2"), "\n".join(INNOCENT))
    copy, said = pack(run)
    assert (contents(copy), said) == (contents(run), "")
    assert (
        "nothing is removed" in cli("pack", run, "--keep", "key", "-o", run / "a", status=1).stderr
    )


def test_secrets_are_listed_by_name_stay_apart_and_can_be_kept(record):
    run = record(
        commands(f"a --token={SECRET} password=hunter2", "a --token=other password=hunter2")
    )
    copy, said = pack(run)
    assert {sample["params"]["argv"] for sample in lines(copy)} == {
        "a --token=REDACTED password=REDACTED",
        "a --token=REDACTED-2 password=REDACTED",
    }
    line = r"Removed the value of (\w+) in run.json and 1\d more file\(s\); to keep it: --keep \1"
    assert [re.fullmatch(line, each)[1] for each in said.splitlines()] == ["token", "password"]
    assert not re.search(f"{SECRET}|hunter2", str(contents(copy)))
    copy, said = pack(run, "--keep", "token")
    assert "Kept token in run.json" in said
    assert f"a --token={SECRET} password=REDACTED" in contents(copy)["run.json"]
    refused = cli("pack", run, "--keep", "tokn", "-o", run / "a", status=1).stderr
    assert "the nearest is 'token'" in refused


def test_a_secret_that_a_tool_repeats_in_another_form_is_pointed_out(record):
    said = pack(record(commands(f"a --token={SECRET}"), f"logged in with {SECRET}"))[1]
    assert "WARNING: the value of token is still in hosts/h1/raw/000001.stdout and" in said
    assert SECRET not in said


def own(pattern):
    metrics = {"rate": {"pattern": pattern, "unit": "1/s", "better": "higher"}}
    return json.dumps({"name": "mine", "repetitions": 3, "command": "a", "metrics": metrics})


def test_a_result_that_looks_like_a_secret_is_refused_with_a_remedy(record):
    run = record(own(r"secret=(\d+)"), "secret=12")
    said = cli("pack", run, "-o", run.with_name("a"), status=1).stderr
    assert "to keep it: --keep secret" in said
    assert f"{run}/hosts/h1/samples.jsonl:1: its raw output" in said
    assert not run.with_name("a").exists()
    pack(run, "--keep", "secret")


def test_no_name_of_a_host_stays_in_an_anonymous_run(record):
    run = record(commands("hostname"), "rack7\nrack7.lab.example is h1, see /var/log/rack7/x\n")
    copy, said = pack(run, "--anonymous")
    assert not re.search(r"rack7|lab\.example|\bh1\b", str(contents(copy)))
    assert contents(copy)["hosts/host1/raw/000001.stdout"].startswith("host1\nhost1 is host1, see")
    assert "Replaced the name rack7 with host1 in hosts/h1/raw/000001.stdout and" in said
    assert "WARNING" not in said


def test_a_name_that_a_result_depends_on_stays_with_a_warning(record):
    run = record(own(r"per second: (\d+)"), "h1: requests per second: 12")
    path = run / "hosts/h1/host.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "hostname": "second"}))
    copy, said = pack(renew(run), "--anonymous")
    assert contents(copy)["hosts/host1/raw/000001.stdout"] == "host1: requests per second: 12"
    assert "WARNING: the word second is still in" in said
