import pytest

from deid_engine.guesses.skimming import skimmed

FILLER = (
    "the goods shall be delivered within 30 days of each order under this Agreement and no later than that "
)


@pytest.mark.parametrize(
    "telling", ["Vantreese", "vantreese", "mark", "Harbour Freight", "4471-0093", "hunter22"]
)
def test_what_may_be_a_value_stays_with_two_words_on_each_side(telling):
    text = f"{FILLER * 2}ask for {telling} about it and then {FILLER}"
    left = skimmed(text)
    assert left.split() == ["ask", "for", *telling.split(), "about", "it"]
    assert (len(left), left.index(telling)) == (len(text), text.index(telling))


def test_a_short_text_is_read_whole():
    assert skimmed(FILLER) == FILLER
