"""The manual says what the code says."""

import re

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES += sorted(ROOT.glob("roles/*/README.md"))


def test_each_message_of_the_troubleshooting_page_exists():
    files = [
        *ROOT.glob("src/**/*.py"),
        *ROOT.glob("plugins/action/*.py"),
        *ROOT.glob("plugins/plugin_utils/*.py"),
        *ROOT.glob("roles/**/*.yml"),
    ]
    # A long message is several strings, one to a line.
    source = re.sub(r'"\n +f?"', "", "\n".join(path.read_text() for path in files))
    cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/troubleshooting.md").read_text(), re.M)
    messages = [message for cell in cells for message in re.findall(r"`(.*?)`", cell)]
    assert messages
    assert [message for message in messages if message not in source] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
