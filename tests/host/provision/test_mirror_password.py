"""A Debian mirror's password stays out of error messages."""

import pytest
from serving import serve

from testbed.host.common.errors import Refusal
from testbed.host.provision import debian


def test_a_mirrors_password_is_never_shown(tmp_path):
    with serve(tmp_path) as (url, asked), pytest.raises(Refusal, match="404") as refusal:
        debian.download_keyring(url.replace("://", "://me:s3cret@"), tmp_path)
    assert len(asked) == 1
    assert "s3cret" not in str(refusal.value)
