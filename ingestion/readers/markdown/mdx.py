"""Take the JavaScript out of MDX, keeping the words that its components would show."""

import re

from ingestion.readers.markdown.liquid import CODE, Tags

_IMPORT = r"""import[ ](?:[\w*\s,{}$]{1,500}[ ]from[ ])?["'][^\n"']+["'];?[ ]*(?://[^\n]*)?$"""
_USED = re.compile(rf"{CODE} | (?P<sign>^{_IMPORT} | <(?:Tabs|TabItem)[\s>])", re.S | re.M | re.X)
# Braces are followed only so deep, so that those which are never closed take linear time.
_BRACES = r"\{(?:[^{}]++|" * 5 + r"\{[^{}]*+\}" + r")*+\}" * 5
_PIECE = re.compile(
    rf"""{CODE} | (?P<escaped>\\.)
    | ^{_IMPORT}
    | ^export[ ](?:const|let|var|function|default|async|class|\{{|\*)(?P<export>.*?)(?=\n[ ]*\n[^\s}})\]]|\n[#]|\Z)
    | \{{/\*(?:(?!\{{/\*).)*?\*/\s*\}} | </?>
    | <(?P<name>/?[A-Za-z][\w.]*+)(?P<attributes>(?:[\s/](?:[^<>{{}}"']++|"[^"]*+"|'[^']*+'|{_BRACES})*+)?)>
    | (?P<expression>{_BRACES})
    """,
    re.S | re.M | re.X,
)
_LITERAL = re.compile(r"""(["'`])(?P<string>(?:(?!\1).)*)\1|(?P<number>[\d.]+)""", re.S)
_CONSTANT = re.compile(r"^export const (\w+) = (?=.{1,200}$)(.*?);?$", re.M)


def is_used(source: str) -> bool:
    """Docusaurus reads `.md` files as MDX too."""
    return ("import " in source or "<Tab" in source) and any(each["sign"] for each in _USED.finditer(source))


def strip(source: str, fields: dict[str, str]) -> str:
    """`fields` is the front matter, which the text may quote."""
    tags = Tags()
    closed = set(re.findall(r"</([\w.]+)\s*>", source))
    values = {f"frontMatter.{key}": f"`{value[:200]}`" for key, value in fields.items()}
    values.update(_CONSTANT.findall(source))

    def shown(piece: re.Match[str]) -> str:
        if piece["expression"]:
            return _value(piece[0], values)
        if piece["name"]:
            is_tag = piece["name"].lstrip("/") in closed or re.search(r"=|/$", piece["attributes"])
            return _tag(piece, tags) if is_tag else piece[0]
        return piece["code"] or piece["escaped"] or ""

    return _PIECE.sub(shown, source)


def _value(expression: str, values: dict[str, str]) -> str:
    code = expression[1:-1].strip()
    if literal := _LITERAL.fullmatch(values.get(code, code)):
        return literal["string"] or literal["number"] or ""
    # A name is kept, so that the sentence shows that something is missing from it.
    return expression if re.fullmatch(r"[\w .{}]+", code) else ""


def _tag(piece: re.Match[str], tags: Tags) -> str:
    name = piece["name"]
    attributes = re.sub(r"""=\{\s*("[^"]*"|'[^']*')\s*\}""", r"=\1", piece["attributes"])
    without_code = " ".join(re.sub(rf"(?:\b[\w-]++=)?{_BRACES}", "", attributes).split())
    if name.lstrip("/") == "Link":
        return f"<{name.replace('Link', 'a')} {without_code.replace('to=', 'href=')}>".replace(" >", ">")
    if name.lstrip("/")[0].islower():
        return f"<{name} {without_code}>".replace(" >", ">")
    words = tags.shown(name, attributes if name == "Tabs" else without_code)
    opens_line = not piece.string[max(0, piece.start() - 80) : piece.start()].rpartition("\n")[2].strip()
    if opens_line and piece.string[piece.end() : piece.end() + 80].lstrip(" ").startswith("\n"):
        return words + "\n"
    return f"{words}: " if words[-1:].strip() and not attributes.endswith("/") else words
