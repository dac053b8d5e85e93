"""Credentials in URLs are hidden, and nothing else is."""

import pytest

from testbed.config import redact_urls


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://me:pw@host/a@b", "http://REDACTED@host/a@b"),
        ("https://h/f?v=1&X-Amz-Signature=ab&x=2", "https://h/f?v=1&X-Amz-Signature=REDACTED&x=2"),
        ("https://h/get?file=runc", "https://h/get?file=runc"),
    ],
)
def test_only_credentials_are_concealed(url, shown):
    assert redact_urls.concealed({"pins": [url]}) == {"pins": [shown]}
