import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.content import Section
from ingestion.readers import read
from tests.support.samples import raw


def sections(name, source):
    return read(raw(name, source)).sections


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("mkdocs.md", '!!! warning "Contractors only"\n\n    Ask **first**.\n\n    - Always\nMore'),
        ("folded.md", '???+ warning inline end "Contractors only"\n    Ask **first**.\n\n    - Always\n\nMore'),
        ("blocks.md", "/// warning | Contractors only\nAsk **first**.\n\n- Always\n///\nMore"),
        ("docusaurus.mdx", ":::warning[Contractors only]\nAsk **first**.\n- Always\n:::\nMore"),
        ("vitepress.md", "::: warning Contractors *only*\nAsk **first**.\n- Always\n:::\n\nMore"),
        ("quarto.md", '::: {.callout-warning title="Contractors only"}\nAsk **first**.\n\n- Always\n:::\n\nMore'),
        ("github.md", "> [!WARNING] Contractors only\n> Ask **first**.\n> - Always\n\nMore"),
        ("myst.md", "(a)=\n```{warning} Contractors only\n:class: red\nAsk {ref}`first <b>`.\n- Always\n```\nMore"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_a_box_has_its_text_under_its_title(name, source):
    assert sections(name, source) == (Section((), "- Warning: Contractors only\n  Ask first.\n  - Always\n\nMore"),)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (
            "gitbook.md",
            'Warning: Contractors only\n\n{% hint style="info" %}\nAsk first.\n- Always\n{% endhint %}\nMore',
        ),
        ("hugo.md", '{{% notice "Warning: Contractors only" %}}\n\nAsk first.\n- Always\n{{% /notice %}}\nMore'),
        ("mintlify.mdx", '<Note title="Warning: Contractors only">\n    Ask first.\n    - Always\n</Note>\nMore'),
        (
            "sphinx.rst",
            ".. box:: Warning: Contractors only\n   :open:\n\n   Ask :ref:`first <b>`.\n\n   - Always\n\nMore",
        ),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_a_sites_own_box_keeps_its_title_and_its_text(name, source):
    assert sections(name, source) == (Section((), "Warning: Contractors only\n\nAsk first.\n\n- Always\n\nMore"),)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("card.mdx", '<Card title="Order a key" href="https://x.test/key" />'),
        ("gitbook.md", 'Order a key {% embed url="https://x.test/key" %}'),
    ],
)
def test_a_component_keeps_its_address(name, source):
    assert sections(name, source) == (Section((), "Order a key https://x.test/key"),)


@pytest.mark.parametrize(
    ("name", "tabs"),
    [
        ("mkdocs.md", '=== "Staff"\n\n    Get **25**.\n\n=== "Interns"\n    Get 10.\n'),
        ("myst.md", "::::{tab-set}\n:::{tab-item} Staff\nGet 25.\n:::\n```{tab-item} Interns\nGet 10.\n```\n::::"),
        (
            "gitbook.md",
            '{% tabs %}\n{% tab title="Staff" %}\nGet 25.\n{% endtab %}\n\n'
            '{% tab title="Interns" %}\nGet 10.\n{% endtab %}\n{% endtabs %}',
        ),
        (
            "hugo.md",
            '{{< tabs "who" >}}\n  {{< tab "Staff" >}}\n    Get **25**.\n  {{< /tab >}}\n'
            '  {{% tab header="Interns" %}}Get 10.{{% /tab %}}\n{{< /tabs >}}',
        ),
        (
            "docusaurus.md",
            "import Tabs from '@theme/Tabs';\n\n<Tabs values={[{label: 'Staff', value: 's'}]}>\n"
            '  <TabItem value="s">\n    Get **25**.\n  </TabItem>\n'
            '  <TabItem\n    value="i" label="Interns">Get 10.</TabItem>\n</Tabs>',
        ),
        (
            "nextra.mdx",
            "<Tabs items={['Staff', 'Interns']}>\n<Tabs.Tab>Get 25.</Tabs.Tab>\n<Tabs.Tab>Get 10.</Tabs.Tab>\n</Tabs>",
        ),
        ("vitepress.md", "::: code-group\n```sh [Staff]\nGet 25.\n```\n```sh [Interns]\nGet 10.\n```\n:::"),
        ("plugin.md", ":::tabs\n== Staff\nGet 25.\n== Interns\nGet 10.\n:::"),
        ("sphinx.rst", ".. tabs::\n\n   .. tab:: Staff\n\n      Get **25**.\n\n   .. tab:: Interns\n\n      Get 10."),
        (
            "built.html",
            "<ul role=tablist><li role=tab>Staff<li role=tab>Interns</ul>"
            "<div role=tabpanel>Get 25.</div><div role=tabpanel hidden>Get 10.</div>",
        ),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_tab_says_whom_it_covers_and_no_more(name, tabs):
    heading = "<h1>Leave</h1>" if name.endswith("html") else "Leave\n====="
    assert sections(name, f"{heading}\n\n{tabs}\n\nAll ask first.") == (
        Section(("Staff",), "Get 25."),
        Section(("Interns",), "Get 10."),
        Section((), "All ask first."),
    )


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.md", "EUR 900[^pay] a year.\n\n[^pay]: 1 day is\n    *unpaid*."),
        ("b.md", "[^1]: 1 day is unpaid.\n\nEUR 900[^1] a year."),
        ("c.md", "EUR 900^[1 day is unpaid.] a year."),
        ("a.rst", "EUR 900 [#pay]_ a year.\n\n.. [#pay] 1 day is unpaid."),
        (
            "a.html",
            "EUR 900<sup id=r><a href=#n>1</a></sup> a year.<ol><li id=n>1 day is unpaid. <a href=#r>↩</a></ol>",
        ),
        (
            "word.html",
            "<p>EUR 900<a href=#_ftn1 name=_ftnref1>[1]</a> a year."
            "<p><a href=#_ftnref1 name=_ftn1>[1]</a> 1 day is unpaid.",
        ),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_footnote_is_placed_at_its_mark(name, source):
    assert sections(name, source) == (Section((), "EUR 900 [footnote: 1 day is unpaid.] a year."),)


@pytest.mark.parametrize(
    ("name", "source", "text"),
    [
        ("a.md", "- [X] Badges\n- [ ] Codes", "- [x] Badges\n- [ ] Codes"),
        ("a.md", '+++\ntitle = "A"\n+++\n{{% alert title="Note" %}}Ask.{{% /alert %}}', "Note Ask."),
        ("a.md", "[" * 9 + " <!-- " * 9 + "[a](https://x.test)", "[" * 9 + " <!--" * 9 + " [a](https://x.test)"),
        ("a.md", "!!! Do not enter !!!", "!!! Do not enter !!!"),
        ("a.md", "```\n:::note\n!!! tip\n{{< a >}}\n```", ":::note\n!!! tip\n{{< a >}}"),
        ("a.md", '[Pay]({{< ref "pay.md" >}}) is due.', "Pay is due."),
        ("a.md", "import duties are paid by the buyer", "import duties are paid by the buyer"),
        ("a.mdx", "import {\n  A,\n} from './a'\nexport const days = 25\n\nGet {days}{' '}days.", "Get 25 days."),
        ("a.mdx", "export function A() {\n  const a = 1\n\n  return <b>a</b>\n}\n\nText {/* a\n\nb */}", "Text"),
        ("a.mdx", '<p style={{color: "red"}}>Ask <Link to="https://x.test">HR</Link></p>', "Ask [HR](https://x.test)"),
        ("a.mdx", "<Chart data={[{a: 1}]} on={() => a > 1} />\n\nUse `<A b={c}>` if a < 5", "Use <A b={c}> if a < 5"),
        ("a.rst", ":orphan:\n\n.. A comment\n\n.. _a:\n\nSee :py:meth:`~a.b` and |c|, d_.", "See b and c, d."),
        ("a.rst", ".. toctree::\n\n   a\n\n`Form <https://x.test>`_, 10\\ :sup:`5`", "[Form](https://x.test), 10^5"),
        (
            "a.rst",
            ".. list-table::\n\n   * - City\n     - Rate\n   * - Rome\n     - 45",
            "| City | Rate |\n| Rome | 45 |",
        ),
        ("a.rst", ".. code-block:: sh\n   :linenos:\n\n   ls *a*", "ls *a*"),
        ("a.rst", ".. note::\n   :unknown: option\n\n   Ask first.", "Ask first."),
        ("a.rst", ".. raw:: html\n\n   <b>Shown</b><script>a()</script>", "Shown"),
        ("a.rst", "word " * 3000, "word " * 2999 + "word"),
    ],
    ids=lambda value: value[:12],
)
def test_markup_goes_and_words_stay(name, source, text):
    assert sections(name, source) == (Section((), text),)


def test_restructured_text_opens_no_other_file(tmp_path):
    (other := tmp_path / "other.txt").write_text("secret")
    directives = [
        "include:: {}",
        "raw:: html\n   :file: {}",
        "csv-table::\n   :file: {}",
        "image:: {}\n   :loading: embed",
    ]
    content = read(raw("a.rst", "Text" + "".join(f"\n\n.. {each.format(other)}" for each in directives)))
    assert content.sections == (Section((), "Text"),)
    assert "other.txt" in content.warnings[0]


SHAPES = {
    "a.mdx": [
        "@", "# @", "- @", "    @", ":::note @", ":::", '=== "@"', "!!! tip @", "<Tab label='@'>", "</Tab>",
        "[^1]: @", "@[^1]", "",
    ],
    "a.rst": ["@", "@\n=====", "- @", "   @", "*@", "`@`_", ":a:`@`", ".. tab:: @", ".. note:: @", "+--+\n|@|", ""],
}  # fmt: skip


@pytest.mark.parametrize("name", SHAPES)
@settings(derandomize=True, deadline=None, max_examples=60)
@given(data=st.data())
def test_no_word_is_lost(name, data):
    first, *pieces = "\n".join(["@\n", *data.draw(st.lists(st.sampled_from(SHAPES[name]), max_size=10))]).split("@")
    shown = repr(read(raw(name, first + "".join(f"w{index}w{piece}" for index, piece in enumerate(pieces)))))
    assert [index for index in range(len(pieces)) if f"w{index}w" not in shown] == []
