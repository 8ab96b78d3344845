"""Recognise a sign-in page, which would otherwise be indexed in place of the document behind it."""

import re

from yarl import URL

from ingestion.content import RawDocument
from ingestion.readers import formats
from rag_engine.errors import VouchError

_PROVIDERS = re.compile(
    r"accounts\.google\.com|login\.(?:microsoftonline\.\w+|live\.com|windows\.net|salesforce\.com)|id\.atlassian\.com"
    r"|(?!(?:www|help|developers?|support|community)\.).+\.(?:okta|onelogin|auth0|cloudflareaccess|b2clogin)\.com"
    r"|(?:login|signin|sso|idp|adfs)\..+\..+"
)
_LOGIN_SEGMENT = re.compile(
    r"(?:wp-|service)?(?:log[_-]?[io]n|sign[_-]?in|sso|saml2?|authorize|authenticate|adfs)(?:\.\w+)?"
)
_ARTICLE_SEGMENT = re.compile(
    r"articles?|blog|docs?|faq|guides?|handbook|help|how-?to|kb|manual|polic(?:y|ies)|support|wiki"
)
_RETURN_PARAMETER = re.compile(r"next|continue|return_?(?:to|url)?|redirect_?(?:to|ur[il])?|os_destination", re.I)
_LOGIN_TITLE = re.compile(r"(?:^|[|:·–—-] )(?:please )?(?:sign|log)[ -]?(?:in|on)(?:$| [|:·–—-]| to )", re.I)
_MOST_WORDS = 120


class SignInNeeded(VouchError):
    pass


def refusal(link: str) -> SignInNeeded:
    return SignInNeeded(
        f"{link} needs a sign-in, which Vouch cannot do. Download the file and add it, or use a public link."
    )


def is_login_redirect(origin: URL, target: URL) -> bool:
    if target.host != origin.host and _PROVIDERS.fullmatch(target.host or ""):
        return True
    if "SAMLRequest" in target.query or {"client_id", "response_type"} <= set(target.query):
        return True
    segments = target.path.lower().strip("/").split("/")
    if not _has_login_segment(target) or _has_login_segment(origin):
        return False
    if any(map(_RETURN_PARAMETER.fullmatch, target.query)):
        return True
    is_file = any(segments[-1].endswith(suffix) for suffix in formats.SUFFIXES - set(formats.HTML.suffixes))
    return not is_file and not any(map(_ARTICLE_SEGMENT.fullmatch, segments))


def _has_login_segment(url: URL) -> bool:
    return any(_LOGIN_SEGMENT.fullmatch(segment) for segment in url.path.lower().split("/"))


def is_login_page(raw: RawDocument) -> bool:
    """Whether the page is mainly a sign-in form. An article with a login box beside it is not."""
    from ingestion.readers.html import page, visible_text

    try:
        if formats.detect(raw) is not formats.HTML:
            return False
        root = page.parse(raw)
    except VouchError:
        return False  # Reading it will say what is wrong.
    skipped = page.furniture(root) | {*root.iter("footer", "select")}
    fields = [each for each in root.iter("input") if skipped.isdisjoint((each, *each.iterancestors()))]
    main_fields = [each for each in fields if not list(each.iterancestors("header", "aside"))]
    kinds = {each.get("type", "text").lower() for each in main_fields}
    # Many providers ask for the address first, and for the password on a second page.
    asks_for_user = kinds & {"email", "text"} and _LOGIN_TITLE.search((root.findtext(".//title") or "").strip())
    if "password" not in kinds and not asks_for_user:
        return False
    return len(re.findall(r"[\u3040-\u9fff]{1,2}|\S+", visible_text.text_of(root, skipped))) < _MOST_WORDS
