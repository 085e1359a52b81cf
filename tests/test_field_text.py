import pytest

from scrubgate.field_text import field_text


@pytest.mark.parametrize(
    ("text", "codec", "code_page"),
    [
        ("", "utf_8", ""),
        ("NoëlVille", "utf_8", ""),
        ("Šárka Voßberg", "cp1252", ""),
        ("Šárka Voßberg", "utf_16", ""),
        ("Ольга Варнхаген", "utf_8", "iso8859_5"),
        ("Ольга Варнхаген", "iso8859_5", "iso8859_5"),
        ("Renée\x81", "latin_1", ""),
    ],
)
def test_a_field_reads_as_it_was_written(text, codec, code_page):
    assert field_text(text.encode(codec), code_page) == text
