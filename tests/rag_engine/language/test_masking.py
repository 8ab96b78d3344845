from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingestion.readers import read
from ingestion.redact import masked_in, redact
from ingestion.sources import files
from rag_engine.language.masking import DEFAULT_KINDS, checksums, mask
from tests.support.samples import docx, pdf, raw, xlsx

HANDBOOK = Path(__file__).parents[4] / "shared/data/handbook/pages"
CONTACTS = DEFAULT_KINDS | {"email", "phone"}
RANDOM = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
KEY = f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM * 2}\n{RANDOM * 2}\nAb==\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("secret", "label"),
    [
        ("4111 1111 1111 1111", "card number"),
        ("5555-5555-5555-4444", "card number"),
        ("378282246310005", "card number"),
        ("3782 822463 10005", "card number"),
        ("DE89 3704 0044 0532 0130 00", "IBAN"),
        ("GB82WEST12345698765432", "IBAN"),
        ("078-05-1120", "national id"),
        ("AB 12 34 56 C", "national id"),
        ("900101-1234567", "national id"),
        ("11010519491231002X", "national id"),
        ("12345678Z", "national id"),
        (KEY, "private key"),
        (f"ghp_{RANDOM}", "secret"),
        (f"sk-ant-api03-{RANDOM}", "secret"),
        ("AKIA" + "IOSFODNN7EXAMPLE", "secret"),
    ],
)
@pytest.mark.parametrize("around", ["Use {} from 2026.", "| {} | 12/27 |", "号码是{}。"])
def test_it_is_masked_and_the_words_around_it_stay(secret, label, around):
    assert mask(around.format(secret), DEFAULT_KINDS) == around.format(f"[masked {label}]")


@pytest.mark.parametrize(
    "text",
    [f"api_key = {RANDOM}", f"Authorization: Bearer {RANDOM}", f"postgres://app:{RANDOM}@db/x", "SSN: 078051120"],
)
def test_the_words_before_it_can_give_it_away(text):
    assert RANDOM not in mask(text, DEFAULT_KINDS) and "078051120" not in mask(text, DEFAULT_KINDS)


def test_both_halves_of_a_key_cut_by_a_page_break_are_masked():
    lines = KEY.split("\n")
    assert [mask(" ".join(half), DEFAULT_KINDS) for half in (lines[:2], lines[2:])] == ["[masked private key]"] * 2


@pytest.mark.parametrize(
    "text",
    [
        "It costs $1,234,567.89 or 1 299,00 EUR, from 2026-03-31 or 31.03.2026 at 10:30.",
        "Order 4111111111111111 and invoice no. 078-05-1120 have shipped.",
        "4111 1111 1111 1112, 1234567890123456 and DE00 3704 0044 0532 0130 00 fail their checks.",
        "PO-2026-000123, ERR-4012, ISBN 978-3-16-148410-0, 0.4111111111111111, 112-1234567-1234567",
        "Set api_key = YOUR_API_KEY_GOES_HERE. The password is kept-in-the-team-vault.",
    ],
)
def test_prices_dates_and_order_numbers_are_left_alone(text):
    assert mask(text, CONTACTS) == text


def test_contacts_are_masked_only_by_a_setting():
    text = "Write to hr@example.com, or call +49 30 901820, (202) 555-0143 or 010-1234-5678."
    assert mask(text, DEFAULT_KINDS) == text
    phone = "[masked phone number]"
    assert mask(text, CONTACTS) == f"Write to [masked e-mail address], or call {phone}, {phone} or {phone}."


@given(st.text("0123456789", min_size=14, max_size=14), st.sampled_from(["", " ", "-"]))
def test_of_ten_check_digits_only_the_right_one_makes_a_card(middle, gap):
    numbers = [f"4{middle}{check}" for check in range(10)]
    masked = [n for n in numbers if "masked" in mask(gap.join(n[i : i + 4] for i in range(0, 16, 4)), {"card"})]
    assert len(masked) == 1 and checksums.luhn(masked[0])


@given(st.lists(st.text(max_size=8) | st.sampled_from([KEY, "4111 1111 1111 1111", "a@b.co", "token: ", RANDOM])))
def test_masking_again_changes_nothing(pieces):
    once = mask(" ".join(pieces), CONTACTS)
    assert mask(once, CONTACTS) == once


def stored(name, data):
    return "\n".join(section.text for section in redact(read(raw(name, data)), DEFAULT_KINDS).sections)


def test_a_column_header_says_what_is_under_it():
    header = ["Name", "employee_ssn", "Card no.", "Password", "API key (live)", "Order number", "Zip"]
    ann = ["Ann", 78051120, 5555555555554440, "hunter2!", RANDOM, 4012888888881881, 10115]
    bob = ["Bob", "n/a", "Visa", "Required", "not issued", "078-05-1120", 20095]
    text = stored("staff.xlsx", xlsx([header, ann, bob]))
    assert text.split("\n")[1:] == [
        "| Ann | [masked national id] | [masked card number] | [masked secret] | [masked secret] "
        "| 4012888888881881 | 10115 |",
        "| Bob | n/a | Visa | Required | not issued | 078-05-1120 | 20095 |",
    ]
    assert mask(text, DEFAULT_KINDS) == text


def test_a_label_beside_or_above_a_value_says_what_it_is():
    pairs = [["Password", "Winter26!"], ["Server1", "eu-west-1"], ["Social Security Number", "078051120"]]
    assert stored("a.docx", docx([*pairs, ["Order no.", "4012888888881881"], ["Invoice", "4012888888881881"]])) == (
        "| Password | [masked secret] |\n| Server1 | eu-west-1 |\n| Social Security Number | [masked national id] |\n"
        "| Order no. | 4012888888881881 |\n| Invoice | [masked card number] |"
    )
    page = f"<dl><dt>API key</dt><dd>{RANDOM}</dd><dt>Password</dt><dd>Ask IT for it</dd></dl>"
    assert stored("a.html", page) == "API key\n\n[masked secret]\n\nPassword\n\nAsk IT for it"


def test_a_header_masks_only_the_kinds_that_are_on():
    assert mask("| SSN | Password |\n| 078051120 | hunter2! |", {"token"}).endswith("| 078051120 | [masked secret] |")


@pytest.mark.parametrize(
    ("around", "secret", "label"),
    [
        ("Password: {}", "T7#kq!92Lm$xP4vz@8Wn", "secret"),
        ("The admin password is {}.", "r;9$Tz!q", "secret"),
        ("Password: {}", "correct-horse-battery-42", "secret"),
        ("Server=db;Pwd={};Timeout=30", "Zx8Qw3Er7Ty1", "secret"),
        ('{{"password":"{}","port":5432}}', "s3cr3t!", "secret"),
        ("SECRET_KEY = '{}'", "k2#v!9x$w@4m^z&7q*p", "secret"),
        ("curl -u admin:{} https://example.com", "Zx8Qw3Er7Ty1", "secret"),
        ("curl --user 'admin:{}' https://example.com", "pa$$w0rd", "secret"),
        ("Card for this order: {}", "4000 0566 5566 5556", "card number"),
        ("The Visa used on the last invoice is {}.", "4111111111111111", "card number"),
    ],
)
def test_passwords_in_sentences_and_commands_are_masked_whole(around, secret, label):
    assert mask(around.format(secret), DEFAULT_KINDS) == around.format(f"[masked {label}]")


@pytest.mark.parametrize(
    "text",
    [
        "Password: see-the-onboarding-guide-2026",
        "My password is expired! The password is base64-encoded. Password: 1Password",
        "password=$DB_PASS1 PWD=/home/user1 password = read_v2(path) docker run -u 1000:1000",
        "Paid by card, order: 4012888888881881. Card payment for order 4012888888881881.",
        "| Setting | Value |\n| Password | 90 days |\n| Token | 2026-03-01 |\n| Card | 1500 |",
        "| Name | Social security | Password changed |\n| Ann | 1250000 | 1-Mar-26 |",
    ],
)
def test_what_only_talks_about_secrets_is_left_alone(text):
    assert mask(text, DEFAULT_KINDS) == text


@pytest.mark.parametrize("token", [f"sk-ant-api03-{RANDOM * 2}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}", f"ghp_{RANDOM}"])
@pytest.mark.parametrize("gap", [" ", "\n"])
def test_a_token_is_masked_wherever_a_line_break_cuts_it(token, gap):
    for cut in range(13, len(token) - 3):
        text = f"Use {token[:cut]}{gap}{token[cut:]} on GitHub."
        assert mask(text, DEFAULT_KINDS) == "Use [masked secret] on GitHub.", cut


def test_a_token_that_wraps_over_the_lines_and_pages_of_a_pdf_is_masked():
    data = pdf(f"The key is sk-ant-api03-{RANDOM} {RANDOM} {RANDOM}", f"{RANDOM[::-1]} until May.")
    assert stored("a.pdf", data) == "The key is [masked secret]\n[masked secret] until May."


CELLS = ["", "Password", "API key", "SSN", "Card", "Order no", "Invoice", "password:", "-u a:", "hunter2!", "a@b.co"]
NUMBERS = ["078051120", "078-05-1120", "4111111111111111", "4111111111111110", RANDOM, f"ghp_{RANDOM}"]


@given(st.lists(st.sampled_from([*CELLS, *NUMBERS, " | ", " | ", " |\n| ", " |\n", "\n", " "]), max_size=30))
def test_masking_a_table_again_changes_nothing(pieces):
    once = mask(f"| {''.join(pieces)} |", CONTACTS)
    assert mask(once, CONTACTS) == once


@pytest.mark.skipif(not HANDBOOK.exists(), reason="needs the shared handbook")
def test_a_real_handbook_is_left_alone():
    pages = [read(files.load(path, 2**20)) for path in files.walk(HANDBOOK)]
    assert len(pages) > 200
    assert {page.title: found for page in pages if (found := masked_in(redact(page, DEFAULT_KINDS)))} == {}


def test_a_key_is_masked_after_any_number_of_headers_that_nothing_ends():
    masked = mask("-----BEGIN PRIVATE KEY-----\n" * 4000 + f"{KEY} Then {KEY} and END PRIVATE KEY.", DEFAULT_KINDS)
    assert masked.endswith("[masked private key] Then [masked private key] and END PRIVATE KEY.")
    assert RANDOM not in masked
