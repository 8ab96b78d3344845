"""What Sphinx shows for a role, in reStructuredText and in MyST's Markdown."""

import re

from ingestion.readers.notation import struck


def role_text(name: str, content: str) -> str:
    if name in ("code", "literal", "math", "samp"):
        return content
    if name in ("sup", "superscript"):
        return f"^{content}"
    if name in ("del", "strike", "strikethrough"):
        return struck(content)
    if name == "guilabel":
        return re.sub(r"&(?=\w)", "", content)
    label, _, target = content.rpartition("<")
    if label.strip() and target.endswith(">"):
        return label.strip()
    if re.fullmatch(r"~\.?[^\W\d][\w.()]*", content):  # The last part of a dotted name.
        return content[1:].rpartition(".")[2]
    return content.removeprefix("!").replace("-->", "→")
