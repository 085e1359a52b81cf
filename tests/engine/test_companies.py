import pytest

from deid_engine.companies import acronyms, core, defined_aliases, is_generic, is_shared_domain, leading_words


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Acme Holdings, Inc.", "Acme Holdings"),
        ("ACME  HOLDINGS", "ACME HOLDINGS"),
        ("The Acme Company", "Acme"),
        ("Acme,Inc.", "Acme"),
        ("Acme Corp.'s", "Acme"),
        ("Acme Co., Ltd.", "Acme"),
        ("Acme, L.L.C.", "Acme"),
        ("Brandt GmbH & Co. KG", "Brandt"),
        ("Quill & Co.", "Quill"),
        ("Faro S.A. de C.V.", "Faro"),
        ("Rossi S.p.A.", "Rossi"),
        ("Harbour Spa", "Harbour Spa"),
        ("Limited", "Limited"),
        ("", ""),
    ],
)
def test_core(name, expected):
    assert core(name) == expected


def test_acronyms_and_leading_words():
    assert acronyms("Bank of Aldermoor Holdings, Inc.") == ["boah", "bah", "bahi"]
    assert acronyms("Keen RX Systems") == ["krs", "krxs"]
    assert leading_words("Bank of Aldermoor Holdings, Inc.") == ["Bank of Aldermoor"]
    assert acronyms("Acme Ltd") == leading_words("New York Pallets Ltd") == []


@pytest.mark.parametrize(
    ("after", "aliases"),
    [
        (', a Delaware corporation ("AHI" or the "Distributor")', ["AHI"]),
        (" (“Acme”), and Borealis Ltd (“BL”)", ["Acme"]),
        (" (AHI) reported", ["AHI"]),
        (' ("ACMH")', ["ACMH"]),
        (', a company (no. 1234) with offices at 1 Alder Row,\n  Dover ("Acme\n US")', ["Acme US"]),
        (', hereinafter referred to as "Acme", agrees', ["Acme"]),
        (' (hereinafter "Company")', []),
        (' (the "Agent")', []),
        (' (the "Acme Supply Agreement")', []),
        (' and Aspen Hill Inc. ("AHI")', []),
        (', a Delaware corporation, and Borealis Ltd ("Borealis")', []),
        (" (USA)", []),
        ("", []),
    ],
)
def test_defined_aliases(after, aliases):
    before = "between Acme Holdings Inc."
    assert defined_aliases(before + after, len(before), "Acme Holdings Inc.") == aliases


def test_alias_after_a_name_cut_before_its_suffix():
    assert defined_aliases('Acme Holdings, Inc. ("AHI")', 13, "Acme Holdings") == ["AHI"]


def test_shared_domains():
    shared = ["gmail.com", "Hotmail.COM.", "yahoo.co.uk", "gmx.de", "www.w3.org", "mail.example.com"]
    own = ["acme.example", "notgmail.com", "gmail.com.acme.example", "outlook.acme.example", "com", ""]
    assert [domain for domain in shared + own if is_shared_domain(domain)] == shared


def test_generic_names():
    generic = (
        "Company|the Company's|Board of Directors|HR|Legal|Buyer|Inc|L.L.C.|CEO|FYI|APIs|Human Resources|R&D"
    )
    particular = (
        "Acme|Acme Legal|AHI|Bank of Zorvath|Data Systems Inc.|3M|Q&Z|A.B.Q.|B & Q|General Data Corporation"
    )
    names = f"{generic}|{particular}".split("|")
    assert [name for name in names if is_generic(name)] == generic.split("|")
