"""A field's bytes as text, where its format lets writers choose the encoding."""


def field_text(data: bytes, code_page: str = "") -> str:
    if data.isascii():  # Most are, and each file's process would load the library anew.
        return data.decode()
    from bs4 import UnicodeDammit

    # It takes the first that fits. A guess from so few letters would misspell names.
    return str(UnicodeDammit(data, user_encodings=["utf_8", code_page or "cp1252", "latin_1"]).unicode_markup)
