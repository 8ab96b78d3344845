"""A quote comes with what limits or corrects it."""


async def test_quoted_mail_comes_with_the_reply_and_a_caution(library):
    await library.add(
        "bikes.eml",
        "From: bo@x.test\nTo: all@x.test\nSubject: Re: Bicycle grant\n\nMy mistake, it is 450 euros.\n\n"
        "On Mon, 2 Mar 2026, Bo wrote:\n> The bicycle grant for new staff is 300 euros.\n",
    )
    answer = await library.ask("How much is the bicycle grant for new staff?")
    assert answer.status != "answered" and "450 euros" in answer.text


async def test_a_quote_from_a_box_says_whom_the_box_is_for(library):
    boxes = {"Contractors only": 40, "Employees": 150}
    text = "".join(f'!!! note "{title}"\n\n    The desk budget is ${budget}.\n\n' for title, budget in boxes.items())
    await library.add("desks.md", f"# Desks\n\n{text}")
    answer = await library.ask("What is the desk budget for employees?")
    assert answer.text.startswith("“Note: Employees\n  The desk budget is $150.”")


async def test_a_blank_cell_is_quoted_as_blank(library):
    await library.add("ferries.csv", "Pier,First ferry,Last ferry\nNorth,06:40,19:10\nSouth,,18:25\n")
    answer = await library.ask("When is the first ferry from the South pier?")
    assert "Pier: South; First ferry: (blank); Last ferry: 18:25" in answer.text
