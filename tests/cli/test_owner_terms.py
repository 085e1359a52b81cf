import json

import pytest

from scrubgate.claim import MAX_OWNER_TERMS
from scrubgate.cli.claim_files import build_claim
from scrubgate.errors import UsageProblem

TERMS = ["Bäcker Freight, Inc.", "#deal-room", "lfsys.example"]
TYPED = "\n".join(TERMS)


def terms_in(content, folder):
    (folder / "terms").write_bytes(content)
    flags = dict.fromkeys(("profile", "detectors", "claim_file", "policy_file"))
    return list(build_claim(**flags, release=(), owner_terms_file=folder / "terms").claim.owner_terms)


@pytest.mark.parametrize(
    "content",
    [
        TYPED.encode(),
        *(TYPED.encode(codec) for codec in ("cp1252", "utf-16-le", "utf-16-be")),
        TYPED.replace("\n", "\r\n").encode("utf-8-sig"),
        TYPED.replace("\n", "\r").encode("utf-16"),
        "# Ours\n\n  Bäcker\xa0 Freight, Inc.  # us\n#\n#deal-room\nlfsys.example\n#deal-room\n".encode(),
        '"Bäcker Freight, Inc."\n#deal-room,\nlfsys.example\n,\n'.encode(),
        "- Bäcker Freight, Inc.\n* #deal-room\n3. lfsys.example".encode(),
        "Bäcker Freight, Inc.\t#deal-room;lfsys.example".encode(),
        'sep=,\r\n"Bäcker Freight, Inc.",#deal-room,"lfsys.example"'.encode(),
    ],
)
def test_a_list_as_people_save_it(content, tmp_path):
    assert terms_in(content, tmp_path) == TERMS


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"# nothing\n", "must list 1 to"),
        ("".join(f"Bäcker {n}\n" for n in range(MAX_OWNER_TERMS + 1)).encode(), "must list 1 to"),
        (("ok\n" + "Bäcker" * 30).encode(), "line 2"),
        (b"", "must list 1 to"),
        ("Грузовые перевозки Петрова".encode("cp1251"), "save it as UTF-8"),
        (TYPED.encode("cp850"), "save it as UTF-8"),
        (TYPED.encode() + TYPED.encode("cp1252"), "save it as UTF-8"),
    ],
    ids=["empty", "too many", "too long", "no bytes", "Cyrillic", "DOS", "mixed"],
)
def test_a_refusal_quotes_no_term(content, complaint, tmp_path):
    with pytest.raises(UsageProblem, match=complaint) as refusal:
        terms_in(content, tmp_path)
    assert "cker" not in str(refusal.value)


def test_the_flag_adds_to_a_claims_terms_and_no_term_is_printed(tmp_path):
    (tmp_path / "claim").write_text(json.dumps({"owner_terms": ["Quillpay"]}))
    (tmp_path / "terms").write_text(TYPED)
    files = {"claim_file": tmp_path / "claim", "owner_terms_file": tmp_path / "terms", "policy_file": None}
    order = build_claim(profile=None, detectors=None, release=(), **files)
    assert order.claim.owner_terms == ("Quillpay", *TERMS)
    assert "Quillpay" not in repr(order)
