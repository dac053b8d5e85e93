"""The command `testbed init`."""

from click.testing import CliRunner

from testbed.cli import main


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "hosts.yml").write_text("mine")
    result = CliRunner().invoke(main, ["init", str(tmp_path)])
    assert (result.exit_code, (tmp_path / "hosts.yml").read_text()) == (1, "mine")
    assert "is not overwritten" in result.output
