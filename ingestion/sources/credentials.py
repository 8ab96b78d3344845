"""Keep the secrets in a link out of everything that is stored or shown."""

import re
from urllib.parse import unquote

from rag_engine.language.text import clean, digest

_PARTS = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]*:/+)?(?P<location>[^?#]*)(?:\?(?P<query>[^#]*))?", re.I)
_SECRET = re.compile(
    r"(?:.*[_-])?(?:token|secret|password|passwd|pwd|signature|sig|api[_-]?key|jwt)|accesstoken|auth|tempauth"
    r"|awsaccesskeyid|x-(?:amz|goog)-.*",
    re.I,
)


def without_credentials(url: str) -> str:
    """The link without its user, password, secret parameters and fragment. It need not be well formed."""
    url = clean(url).strip()
    # A password with a bare `/`, `?` or `#` in it makes the link invalid, and must not be quoted in the complaint.
    url = re.sub(r"^(\w+://)[^/?#:@\[]*:(?!\d+(?:[/?#]|$))[^@]*@", r"\1", url)
    parts = _PARTS.match(url)
    assert parts  # Every part is optional.
    authority, slash, path = parts["location"].partition("/")
    parameters = []
    for parameter in filter(None, (parts["query"] or "").split("&")):
        key, _, value = parameter.partition("=")
        if key.lower() == "token" and "." not in path.rpartition("/")[2]:
            # In `/download?token=…` nothing else tells one document from another.
            if not re.fullmatch(r"hidden-[0-9a-f]{8}", value):
                value = f"hidden-{digest(value).hex()[:8]}"
            parameters.append(f"{key}={value}")
        elif not _SECRET.fullmatch(unquote(key)):
            parameters.append(parameter)
    host = authority.rpartition("@")[2]
    link = f"{parts['scheme'] or ''}{host}{slash}{path}"
    if parameters:
        link += "?" + "&".join(parameters)
    return link
