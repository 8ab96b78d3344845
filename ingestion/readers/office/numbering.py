"""Word's automatic numbers. The converter library miscounts a list that is restarted, restyled or continued."""

import re

from ingestion.readers.office.package import Element, Package, attribute, child, integer

_ROMAN = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"),
    (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip
_BODY_TEXT = 9


def _by_id(package: Package, kind: str, name: str, key: str) -> dict[str, Element]:
    roots = map(package.xml, package.linked(package.main, kind))
    return {attribute(each, key): each for root in roots for each in root.iterchildren("{*}" + name)}


class Styles:
    def __init__(self, package: Package) -> None:
        styles = _by_id(package, "styles", "style", "styleId")
        self._lineages: dict[str, list[Element]] = {}
        for key, first in styles.items():
            lineage = self._lineages[key] = [first]
            while len(lineage) < 12 and (base := attribute(child(lineage[-1], "basedOn"))) in styles:
                lineage.append(styles[base])

    def setting(self, paragraph: Element, *path: str) -> str:
        """The paragraph's own value, or else the one that it inherits."""
        lineage = self._lineages.get(attribute(child(paragraph, "pPr", "pStyle")), [])
        return next((value for each in (paragraph, *lineage) if (value := attribute(child(each, "pPr", *path)))), "")

    def name(self, paragraph: Element) -> str:
        """In English for a built-in style, in whichever language Word runs."""
        key = attribute(child(paragraph, "pPr", "pStyle"))
        return (attribute(child(self._lineages[key][0], "name")) if key in self._lineages else key).lower()

    def sets_off_first_row(self, table: Element) -> bool:
        """Whether the table's style has a look for a header row, and the table uses it."""
        lineage = self._lineages.get(attribute(child(table, "tblPr", "tblStyle")), [])
        parts = {attribute(part, "type") for each in lineage for part in each.iterchildren("{*}tblStylePr")}
        return "firstRow" in parts and attribute(child(table, "tblPr", "tblLook"), "firstRow") not in ("0", "false")

    def heading_level(self, paragraph: Element) -> int | None:
        """The title is at level 1, so Heading 1 is at level 2."""
        name = self.name(paragraph)
        if name == "title":
            return 1
        if named := re.fullmatch(r"heading ?([1-9])", name):
            return int(named[1]) + 1
        outline = integer(self.setting(paragraph, "outlineLvl"), _BODY_TEXT)
        return outline + 2 if 0 <= outline < _BODY_TEXT else None


class Numbering:
    def __init__(self, package: Package, styles: Styles) -> None:
        self._styles = styles
        self._lists = _by_id(package, "numbering", "num", "numId")
        self._schemes = _by_id(package, "numbering", "abstractNum", "abstractNumId")
        self._named = {attribute(child(each, "styleLink")): key for key, each in self._schemes.items()}
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def label(self, paragraph: Element) -> str | None:
        """Count the paragraph, and give its number as shown: empty for a bullet, None outside a list."""
        key = self._styles.setting(paragraph, "numPr", "numId")
        if key not in self._lists:
            return None
        scheme = attribute(child(self._lists[key], "abstractNumId"))
        if style := attribute(child(self._schemes.get(scheme), "numStyleLink")):
            scheme = self._named.get(style, scheme)
        if scheme not in self._schemes:
            return ""
        holders = (self._schemes[scheme], self._lists[key])
        levels = {integer(attribute(each, "ilvl")): each for holder in holders for each in holder.iter("{*}lvl")}
        depth = integer(self._styles.setting(paragraph, "numPr", "ilvl"))
        counts = {at: count for at, count in self._counts.get(scheme, {}).items() if at <= depth}
        self._counts[scheme] = counts

        def start(at: int) -> int:
            return integer(attribute(child(levels.get(at), "start")), 1)

        counts[depth] = counts.get(depth, start(depth) - 1) + 1
        if (key, depth) not in self._begun:
            self._begun.add((key, depth))
            for override in self._lists[key].iterchildren("{*}lvlOverride"):
                if integer(attribute(override, "ilvl")) == depth:
                    counts[depth] = integer(attribute(child(override, "startOverride")), counts[depth])
        level = levels.get(depth)
        if attribute(child(level, "numFmt")) == "bullet":
            return ""

        def shown(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            kind = attribute(child(levels.get(at), "numFmt")) if child(level, "isLgl") is None else "decimal"
            return spell(counts.setdefault(at, start(at)), kind)

        return re.sub(r"%([1-9])", shown, attribute(child(level, "lvlText")))


def spell(number: int, kind: str) -> str:
    if kind == "none":
        return ""
    if not (0 < number < 4000 and kind.endswith(("Letter", "Roman"))):
        return f"{number:02}" if kind == "decimalZero" else str(number)
    text = ""
    if kind.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    else:
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            text += letters * count
    return text.upper() if kind.startswith("upper") else text
