"""Pure functions only: nothing here is connected to."""

import pytest
from yarl import URL

from ingestion.sources.addresses import is_public
from ingestion.sources.credentials import without_credentials
from ingestion.sources.signin import is_login_redirect

NOT_PUBLIC = """0.0.0.0 127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255
    198.18.0.1 192.0.0.100 :: ::1 fe80::1%eth0 fd00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1
    2002:a00:1:: 2001::1 2130706433 intranet"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_private_and_special_addresses_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "172.32.0.1", "2606:2800:220:1::1"])
def test_ordinary_addresses_are_public(address):
    assert is_public(address)


@pytest.mark.parametrize(
    ("link", "shown"),
    [
        ("https://ada:p@ss@x.test/a#top", "https://x.test/a"),
        ("https://ada:p/s#s@x.test/a", "https://x.test/a"),
        ("https://x.test:8443/@ada?id=7&access_token=s", "https://x.test:8443/@ada?id=7"),
        ("https://x.test/a.pdf?X-Amz-Signature=s&token=t", "https://x.test/a.pdf"),
    ],
)
def test_secrets_are_taken_out_of_a_link(link, shown):
    assert without_credentials(link) == shown


def test_links_that_differ_only_in_their_token_remain_different_documents():
    first, second = (without_credentials(f"https://x.test/get?token=secret{index}") for index in (1, 2))
    assert first != second and "secret" not in first and without_credentials(first) == first


@pytest.mark.parametrize(
    ("target", "is_login"),
    [
        ("https://accounts.google.com/v3/x", True),
        ("https://acme.okta.com/app", True),
        ("https://x.test/users/sign_in", True),
        ("https://x.test/wiki/login.action?os_destination=/leave", True),
        ("https://x.test/help/login", False),
        ("https://x.test/how-to-log-in", False),
        ("https://x.test/files/sso.pdf", False),
    ],
)
def test_a_redirect_to_sign_in_is_told_from_one_to_an_article(target, is_login):
    assert is_login_redirect(URL("https://x.test/leave"), URL(target)) is is_login
