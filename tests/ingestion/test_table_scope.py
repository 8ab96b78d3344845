import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.content import Content, Section
from ingestion.readers import read
from ingestion.split import split
from rag_engine.language.sentences import readable, scope_of, units
from tests.support.samples import docx, raw, xlsx

HEADER = ["City", "Hotel", "Meals"]


def scopes(content):
    """What each row is quoted with, in the passage that holds it."""
    chunks = split(content, lambda text: len(text) / 1200)
    assert all(len(chunk.embedded) <= 1200 for chunk in chunks)
    return {
        readable(unit): [above.text for above in scope_of(chunk.text, unit)]
        for chunk in chunks
        for unit in units(chunk.text)
        if unit.header
    }


def cities(first_rate, count=60):
    return [[f"Town {n}", str(first_rate + n), "40"] for n in range(count)]


def as_csv(rows):
    return raw("a.csv", "\n".join(map(",".join, rows)))


def as_html(rows):
    cells = ("".join(f"<td colspan={3 // len(row)}>{cell}" for cell in row) for row in rows)
    return raw("a.html", "<table><tr>" + "<tr>".join(cells))


def as_word(rows):
    return raw("a.docx", docx([[*row, "", ""][:3] for row in rows]))


@pytest.mark.parametrize("saved", [as_csv, as_html, as_word, lambda rows: raw("a.xlsx", xlsx(rows))])
@pytest.mark.parametrize("top", ["header", "label"])
def test_every_row_keeps_its_group(saved, top):
    first, second = ([HEADER, ["Staff"]], [["Contractors"]])
    if top == "label":
        first, second = ([["Staff"], HEADER], [["Contractors"], HEADER])
    found = scopes(read(saved([*first, *cities(200), *second, *cities(100)])))
    for n in range(60):
        assert found[f"City: Town {n}; Hotel: {200 + n}; Meals: 40"] == ["Staff"]
        assert found[f"City: Town {n}; Hotel: {100 + n}; Meals: 40"] == ["Contractors"]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.lists(st.integers(1, 50), min_size=1, max_size=3), min_size=1, max_size=3))
def test_a_row_comes_with_its_title_and_groups_wherever_the_table_is_cut(sizes):
    title = ["Contractor rates", "Valid from March"]
    rows, expected = [*([line] for line in title), HEADER], {}
    for outer, groups in enumerate(sizes):
        rows.append([f"Region {outer}"])
        for inner, size in enumerate(groups):
            own = cities(len(rows) * 100, size)
            rows += [[f"Grade {inner}"], *own]
            for city, rate, _ in own:
                expected[f"City: {city}; Hotel: {rate}; Meals: 40"] = [*title, f"Region {outer}", f"Grade {inner}"]
    assert scopes(read(as_csv(rows))).items() >= expected.items()


@pytest.mark.parametrize(
    "caption",
    [
        ["These limits are for contractors.", "Amounts are in euros."],
        ["4. Contractors may claim these amounts:"],
    ],
)
def test_every_row_keeps_the_sentences_above_its_table(caption):
    table = "\n".join(f"| {' | '.join(row)} |" for row in [HEADER, ["---"] * 3, *cities(100)])
    found = scopes(read(raw("a.md", f"{' '.join(caption)}\n\n{table}")))
    assert len(found) == 60 and all(scope == caption for scope in found.values())


def test_a_row_that_lacks_its_values_does_not_label_the_rest_of_a_long_table():
    rows = cities(100, 120)
    rows[3] = ["Town 3"]
    assert scopes(read(as_csv([HEADER, *rows])))["City: Town 119; Hotel: 219; Meals: 40"] == []


def test_a_table_keeps_its_caption_and_group_on_later_pages():
    header = "| City | Hotel |"
    pages = [
        "Limits abroad:",
        f"{header}\n| Staff |\n| Bonn | 90 |",
        f"{header}\n| Rome | 80 |",
        f"{header}\n| Interns |\n| Bonn | 50 |",
        "| Day | Soup |\n| Monday | Leek |",
    ]
    found = scopes(Content("Travel", tuple(Section((), text, page) for page, text in enumerate(pages, 1))))
    assert found["City: Rome; Hotel: 80"] == ["Limits abroad:", "Staff"]
    assert found["City: Bonn; Hotel: 50"] == ["Limits abroad:", "Interns"]
    assert found["Day: Monday; Soup: Leek"] == []


def test_a_group_that_is_named_on_its_first_row_only_is_named_on_all():
    text = "Who,Item,Limit\nStaff,Hotel,120\n,Meals,45\nContractors,Hotel,80\n,Meals,30\n,Total,275"
    assert read(raw("a.csv", text)).sections[0].text.endswith("| Contractors | Meals | 30 |\n|  | Total | 275 |")


@pytest.mark.parametrize(
    "text",
    [
        "Title,Name,Room\nDr,Ann,1\n,Bo,2\n,Cy,3\nDr,Di,4\nProf,Ed,5\n,Flo,6",
        "Badge,Name,Room\nA7,Ann,1\n,Bo,2\nB2,Cy,3\nC9,Di,4\n,Ed,5",
        "Site,Team,Room\nBonn,Legal,1\nRome,Sales,2\n,Audit,3\n,Design,4\n,Press,5",
        "Note,Name,Room\n,Ann,1\nNew,Bo,2\n,Cy,3\nAway,Di,4\n,Ed,5",
    ],
)
def test_a_value_that_is_only_missing_is_not_filled_in(text):
    assert read(raw("a.csv", text)).sections[0].text.count("\n|  |") == text.count("\n,")
