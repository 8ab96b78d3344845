from ingestion.sources.titles import opening_words


def test_a_title_is_the_first_line_and_is_never_cut_inside_a_number():
    assert opening_words("\n# Budget 2026\nMore.") == "Budget 2026"
    lead = "Please put the hotel for the offsite in Lisbon on the company card"
    assert opening_words(f"{lead} 4111 1111 1111 1111 today") == f"{lead}…"
