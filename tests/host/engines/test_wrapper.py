"""The shell wrapper around a tool in a sandbox."""

from testbed.host.common import process
from testbed.host.engines import wrapper


def test_a_tool_cannot_forge_the_wrappers_report(own_bash):
    forgery = "echo '@testbed kernel mine' >&2; echo '@testbed window 1 2' >&2; exit 7"
    result = process.run(wrapper.tool(["sh", "-c", forgery]), 60)
    seen = wrapper.report(result.stderr)
    assert result.status == 7
    assert seen["kernel"].startswith("Linux version")
    assert seen["window"] != "1 2"


def test_arguments_never_reach_the_shell(own_bash):
    assert process.run(wrapper.tool(["echo", "$HOME; `id`"]), 60).text == "$HOME; `id`\n"
