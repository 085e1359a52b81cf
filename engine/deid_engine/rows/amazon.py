"""Amazon's ids: those of products and marketplaces stay, and those of sellers and accounts go."""

import re

SELLER_ID = "SELLER_ID"

RULES = (
    {
        "id": "seller",
        "kind": "account",
        "pattern": r"<EDGE>(A[0-9A-Z]{11,14})<EDGE>",
        "validator": "has_a_digit",
    },
    {
        "id": "seller_labelled",
        "kind": "account",
        "pattern": r"(?i:(?:seller|merchant|selling<JOIN>partner)<JOIN>(?:id|token))"
        r"(?:<IS>([A-Z0-9]{6,})|<ASSIGN><QUOTE>?([\w-]{4,}))\b|[?&](?:seller|smid)=(\w{6,})",
        "validator": "unquoted",
    },
    {
        "id": "amazon_account",
        "kind": "account",
        "pattern": r"(amzn1\.(?:[a-z-]+\.)?(?:account|merchant)\.[\w.-]*\w)"
        r"|\barn:aws[\w-]*:[\w-]+:[\w-]*:(\d{12})\b",
    },
    {
        "id": "amazon_token",
        "kind": "secret",
        "pattern": r"\bAtz[ar]\|[\w=+/-]{16,}|\bamzn(?:\.mws|1\.oa2-cs\.v1)\.[\w-]{16,}",
    },
)

# They have the shape of seller ids, so only a list or a label tells them apart.
_MARKETPLACES = """
    ATVPDKIKX0DER A2EUQ1WTGCTBG2 A1AM78C64UM0Y8 A2Q3Y263D00KWC A1RKKUPIHCS9HS A1F83G8C2ARO7P A13V1IB3VIYZZH
    AMEN7PMS3EDWL A1805IZSGTT6HS A1PA6795UKMFR9 APJ6JRA9NG5V4 A2NODRKZP88ZB9 AE08WJ6YKNBMC A1C3SOZRARQ6R3
    ARBP9OOSHTCHU A33AVAJ2PDY3EV A17E79C6D8DWNP A2VIGQ35RCS4UG A21TJRUUN4KGV A28R8C7NBKEWEA A19VAU5U5O7RUS
    A39IBJ37TRP1C6 A1VC38T7YXB528 AAHKV2X7AFYLW
"""
STRUCTURAL = re.compile("|".join(["B0[0-9A-Z]{8}", *_MARKETPLACES.split()]))
_BOOK = re.compile(r"\d{9}[\dX]")  # A book's ASIN is its ISBN.
_BEFORE_A_BOOK = re.compile(r"(?i)(?:(?<![a-z])asins?\W{1,6}|/dp/|/gp/product/)$")
_MARKETPLACE = re.compile(r"A[0-9A-Z]{11,14}")
_BEFORE_A_MARKETPLACE = re.compile(r"(?i)marketplace[ _-]?ids?\W{1,6}$")
_REACH = 24


def is_structural(text: str, start: int, end: int) -> bool:
    if not 10 <= end - start <= 15:
        return False
    value, before = text[start:end], text[max(0, start - _REACH) : start]
    return bool(
        STRUCTURAL.fullmatch(value)
        or (_BOOK.fullmatch(value) and _BEFORE_A_BOOK.search(before))
        or (_MARKETPLACE.fullmatch(value) and _BEFORE_A_MARKETPLACE.search(before))
    )
