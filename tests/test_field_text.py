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
    ],
)
def test_a_field_reads_as_it_was_written(text, codec, code_page):
    assert field_text(text.encode(codec), code_page) == text


@pytest.mark.parametrize(
    ("text", "code_page", "damage"),
    [("Renée", "", b"\x81"), ("Šárka", "", b"\x81"), ("陳大文", "big5", b"\xff")],
)
def test_a_damaged_byte_costs_only_itself(text, code_page, damage):
    assert field_text(text.encode(code_page or "cp1252") + damage, code_page) == f"{text}\ufffd"
