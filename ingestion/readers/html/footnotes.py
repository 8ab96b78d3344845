"""Move an HTML tree's footnotes to the places that refer to them."""

import re
from collections import defaultdict

from ingestion.readers.builder import one_line
from ingestion.readers.html.visible_text import BLOCKS, HEADINGS, Element, erase, text_of

_LONGEST_REPEATED = 1000
_LONGEST_MARK = 5


def find(root: Element) -> dict[Element, list[Element]]:
    """Each note, with the marks that refer to it. The marks are links no longer."""
    marks = [link for link in root.iter("a") if link.get("href", "").startswith("#") and _is_mark(link)]
    if not marks:
        return {}
    order = {each: index for index, each in enumerate(root.iter())}
    targets = {each.get(key): each for each in order for key in ("name", "id")}
    notes = defaultdict(list)
    for mark in marks:
        target = targets.get(str(mark.attrib.pop("href", ""))[1:])
        # A mark that leads up the page is a note's way back.
        if target is not None and (order[target] > order[mark] or target.get("role") == "doc-footnote"):
            notes[target if target.tag in BLOCKS else next(target.iterancestors(*BLOCKS), root)].append(mark)
        elif target is not None:
            mark.set("role", "doc-backlink")
    return {note: its_marks for note, its_marks in notes.items() if _is_note(note, its_marks)}


def _is_mark(link: Element) -> bool:
    if link.get("role") == "doc-noteref" or link.get("href", "").startswith(("#_ftn", "#_edn")):  # The last are Word's.
        return True
    parent = link.getparent()
    is_raised = link.find("sup") is not None or (parent is not None and parent.tag == "sup")
    return is_raised and len(_label(link)) <= _LONGEST_MARK


def _is_note(block: Element, marks: list[Element]) -> bool:
    """A raised link may also lead to a section, or into a paragraph that holds several notes."""
    if next(block.iter("table", *HEADINGS), None) is not None or block in marks[0].iterancestors():
        return False
    return len(set(map(_label, marks))) == 1 and (len(marks) == 1 or len(text_of(block)) <= _LONGEST_REPEATED)


def _label(mark: Element) -> str:
    return one_line(text_of(mark)).strip("^[]() .")


def place(notes: dict[Element, list[Element]]) -> None:
    for note, marks in notes.items():
        label = _label(marks[0])
        ways_back = {
            link for link in note.iter("a") if link.get("role") == "doc-backlink" or re.fullmatch(r"\W*", text_of(link))
        }
        own_mark = rf"\[\^?{re.escape(label)}\]:?|\^{re.escape(label)}\b|{re.escape(label)}[.)] "
        words = re.sub(rf"^(?:{own_mark})", "", one_line(text_of(note, ways_back))).strip()
        if not words:
            continue
        erase(note)
        for mark in marks:
            parent = mark.getparent()
            if parent is not None and parent.tag == "sup":
                parent.attrib.clear()
            erase(mark)
            mark.text = f" [footnote: {words}]"
