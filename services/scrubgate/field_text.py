"""A field's bytes as text, where its format lets writers choose the encoding."""


def field_text(data: bytes, code_page: str = "") -> str:
    if data.isascii():  # Most are, and each file's process would load the library anew.
        return data.decode()
    from bs4 import UnicodeDammit

    # It takes the first that fits. A guess from so few letters would misspell names.
    read = UnicodeDammit(data, user_encodings=["utf_8", "latin_1"])
    if read.original_encoding == "latin_1":  # Not Unicode. One damaged byte must not garble a name beside it.
        return data.decode(code_page or "cp1252", "replace")
    return str(read.unicode_markup)
