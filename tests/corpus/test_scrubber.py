import base64
import json

import pytest

from deid_engine.rows import scanning
from deid_engine.view import decode
from scrubgate.corpus.scrubbing import Scrubber

MAIL = "orla.finn@larkfield.example"
KEY = "sk-Tq7Lm2Xv9Rb4Nc8Wd1Yf5Zh3"
SELLER = "A3K9TQ7LM2XV8R"
DOUBTFUL = ["730 41 88 2615", "839201746", "QX-4839201", "Zk8Qw3Rt7Yp2Lm9Xv4Bn", "orla@larkfield"]


def scrubbed(value, **settings):
    return Scrubber(**settings).scrub_value(value).scrubbed


def token(label, number=1):
    return f"<REDACTED-{label}-{number}>"


@pytest.mark.parametrize(
    ("form", "value", "label"),
    [
        ("Write to {}.", MAIL, "EMAIL"),
        ("Write to {}.", "orla.finn [at] larkfield [dot] example", "EMAIL"),
        ("Write to {}.", "orla\u200b.finn＠larkfield.example", "EMAIL"),
        ("/send?to={}&v=2", "orla.finn%40larkfield.example", "EMAIL"),
        ("payload {}", base64.b64encode(MAIL.encode()).decode(), "EMAIL"),
        ("\x1a{}\ud800", MAIL, "EMAIL"),
        ("Ring {} today", "(415) 555-0142", "PHONE"),
        ("Paid with {}", "4111 1111 1111 1111", "CARD"),
        ("It is {}", "219-09-9999", "SSN"),
        ("to {} please", "GB82 WEST 1234 5698 7654 32", "IBAN"),
        ("from {}", "81.2.69.142", "IP"),
        ("She lives at {}.", "14 Alder Street", "ADDRESS"),
        ("born on {}", "3 March 1984", "DOB"),
        ("use {}", KEY, "SECRET"),
        ("use {}", "xoxb-4821376509-larkfield", "SECRET"),
        ("use {}", "Atzr|IwEBIJk8Qw3Rt7Yp2Lm9Xv4Bn", "SECRET"),
        ("postgres://:{}@db/main", "hunter22", "SECRET"),
        ('got {{"password": "{}", and then', "hunter22", "SECRET"),
        ("sold by {}", SELLER, "SELLER_ID"),
        ("seller_id={}", "AKQWZTRBNMXLP", "SELLER_ID"),
        ("buyer {}", "amzn1.account.AF7QW3RT7YP2LM9XV4BN", "ACCOUNT"),
        ("account id: {}", "482137650912", "ACCOUNT"),
    ],
)
def test_an_identifier_in_text_becomes_a_token(form, value, label):
    result = Scrubber().scrub_string(form.format(value))
    assert (result.scrubbed, result.match_counts) == (form.format(token(label)), {label: 1})


@pytest.mark.parametrize(
    "text",
    [
        "a=40b", "a=\nb", "a%40b", "a&#64;b", "a&amp;b", r"a\u0040b", r"a\nb", r"a\x40b", "a (at) b",
        "a dot b", "a\u00adb", "pаypal", "４１５", base64.b64encode(b"pw: s3cr3t").decode(),
    ],
)  # fmt: skip
def test_whatever_the_view_decodes_is_decoded(text, monkeypatch):
    seen = []
    monkeypatch.setattr(scanning, "decode", lambda each: seen.append(each) or decode(each))
    scrubbed(text)
    assert decode(text).changed
    assert text in seen


def test_tokens_are_stable_within_an_export_only():
    scrubber = Scrubber()
    rows = ["wren@larkfield.example", {"a": MAIL}, [MAIL.upper(), "to=" + MAIL.replace("@", "%40")]]
    second = token("EMAIL", 2)
    assert [scrubber.scrub_row(row).scrubbed for row in rows] == [
        token("EMAIL"),
        {"a": second},
        [second, f"to={second}"],
    ]
    assert scrubbed(MAIL) == token("EMAIL")


def test_an_ordinary_row_is_left_alone():
    values = """
        7c9e6679-7425-40de-944b-107212190127|9f86d081884c7d659a2feaa0c55ad015a3bf4f1b|2025-03-15T10:22:31.120Z
        2025-03-15 10:22:31|1741947751120|v2.14.1|10.0.19041.1234|$1,299.99|B08N5WRWNW|B012345678|Orla Finn
        A2EUQ1WTGCTBG2|call_Zk8Qw3Rt7Yp2Lm9Xv4Bn1Hs6|0.123456789012|react@18.2.0|/dp/0306406152
        AbstractSingletonProxyFactoryBean|ADMINISTRATION|0x00007ffd4c3a1b20
    """
    values = [value.strip() for value in values.replace("\n", "|").split("|")]
    row = {
        "values": values,
        "text": " and ".join(values),
        "asin": "0306406152",
        "marketplaceId": "A9ZZ9ZZ9ZZ9ZZ9",
        "numbers": [0, -3, 19.99, 1741947751, 10**30, True, None],
        "usage": {"max_tokens": 4096, "size_bytes": 839201746, "pass@1": 0.5, "eos_token": "</s>"},
        "logprobs": [{"token": "the"}],
        "properties": {"password": {"type": "string"}},
        "function": {"name": "get_listing", "arguments": '{ "page" :1.50 }'},
        "user": "show my orders",
        "turns": [["user", "hello there"]],
        "has_password": True,
    }
    result = Scrubber(unresolved_threshold=0).scrub_row(row)
    assert (result.scrubbed, result.match_counts, result.unresolved) == (row, {}, 0)


@pytest.mark.parametrize(
    ("key", "value", "label"),
    [
        *(
            (key, "open sesame", "SECRET")
            for key in (
                "password",
                "PassWord",
                "X-Api-Key",
                "apiKey",
                "db.pwd",
                "Set-Cookie",
                "ｐａｓｓｗｏｒｄ",
            )
        ),
        ("AWS_SECRET_ACCESS_KEY", "!!!", "SECRET"),
        ("github_token", "[1]", "SECRET"),
        ("password", 12.5, "SECRET"),
        ("pin", 4821, "SECRET"),
        ("phoneNumber", 4155550142, "PHONE"),
        ("mobile", 4155550142.0, "PHONE"),
        ("note", 4111111111111111, "CARD"),
        ("cvv", 123, "CARD"),
        ("lat", 51.50722, "GEO"),
        ("SellerID", "larkfield", "SELLER_ID"),
        ("account_id", 77, "ACCOUNT"),
        ("device_id", "7c9e6679-7425-40de-944b-107212190127", "DEVICE"),
        ("employee_id", 48213, "ID"),
        ("first_name", "Orla", "NAME"),
        ("date_of_birth", "1984-03-03", "DOB"),
    ],
)
def test_a_key_gives_its_value_away(key, value, label):
    assert scrubbed({key: value, "in": {key: [value]}}) == {key: token(label), "in": {key: [token(label)]}}


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"credentials": {"live": {"a": "x"}}}, {"credentials": {"live": {"a": token("SECRET")}}}),
        ({"name": "Cookie", "value": "x"}, {"name": "Cookie", "value": token("SECRET")}),
        ([["Cookie", "x"]], [["Cookie", token("SECRET")]]),
        ({"seller": {"id": "x1"}}, {"seller": {"id": token("SELLER_ID")}}),
        ({"Authorization": "Bearer x"}, {"Authorization": f"Bearer {token('SECRET')}"}),
        ({MAIL: 1, MAIL.upper(): 2}, {token("EMAIL"): 1, token("EMAIL") + "~2": 2}),
        (
            {"log": "tried hunter22", "pwd": "hunter22"},
            {"log": f"tried {token('SECRET')}", "pwd": token("SECRET")},
        ),
        (json.dumps([json.dumps({"pin": 4821})]), json.dumps([json.dumps({"pin": token("SECRET")})])),
        (f'{{"to": "{MAIL}", "to": 1}}', '{"to": 1}'),
    ],
)
def test_structure_hides_nothing(row, expected):
    assert scrubbed(row) == expected


def test_credentials_go_first_and_no_keep_pattern_saves_one():
    assert scrubbed(f"password: {MAIL}") == f"password: {token('SECRET')}"
    assert scrubbed({"password": "B08N5WRWNW"}) == {"password": token("SECRET")}
    assert scrubbed({"email": f"{KEY}@x", "a": f"{MAIL} {KEY}"}, keep=[".+"]) == {
        "email": f"{token('SECRET')}@x",
        "a": f"{MAIL} {token('SECRET')}",
    }


def test_a_keep_pattern_must_cover_the_whole_value():
    assert scrubbed(MAIL, keep=[r"\S+@larkfield\.example"]) == MAIL
    assert scrubbed(MAIL, keep=["larkfield"]) == token("EMAIL")


def test_a_users_pattern_reads_keys_numbers_and_escapes():
    row = {"ORD-1": ["ORD%2D1\ud800", 7654321, "B08N5WRWNW"]}
    assert scrubbed(row, redact={"order": r"ORD-\d|765\d+|B0\w+|x*"}) == {
        token("ORDER"): [token("ORDER") + "\ud800", token("ORDER", 2), "B08N5WRWNW"]
    }


def test_a_pattern_cannot_backtrack():
    assert scrubbed("a" * 5000 + "!", redact={"A": "^(a+)+$"}, keep=["(a*)*b"]) == "a" * 5000 + "!"


@pytest.mark.parametrize(
    "settings",
    [{"keep": ["orla("]}, {"keep": [""]}, {"redact": {"A": "(?=orla)"}}, {"redact": {"orla>": "a"}}],
)
def test_a_wrong_pattern_is_refused_without_being_quoted(settings):
    with pytest.raises(ValueError, match="pattern 1") as refusal:
        Scrubber(**settings)
    assert "orla" not in str(refusal.value)


def test_a_token_in_the_input_is_never_taken_for_another_value():
    result = Scrubber().scrub_string(f"{MAIL} {token('EMAIL')}{MAIL} {token('CARD', 4111111111111111)}")
    assert (
        result.scrubbed
        == f"{token('EMAIL')} {token('EMAIL', 2)}{token('EMAIL')} {token('CARD', token('CARD'))}"
    )
    assert result.match_counts == {"EMAIL": 2, "CARD": 1}


def test_a_second_scrub_finds_nothing():
    once = scrubbed({"password": "x", "phone": 4155550142, "text": f"token={KEY} for {MAIL}, {SELLER}"})
    again = Scrubber().scrub_value(once)
    assert (again.scrubbed, again.match_counts) == (once, {})


@pytest.mark.parametrize("value", [*DOUBTFUL, 839201746])
def test_a_value_that_fits_no_rule_is_counted_once(value):
    assert Scrubber().scrub_value([value, f"see {value} there"]).unresolved == 1
    assert Scrubber(keep=[str(value)]).scrub_value(value).unresolved == 0


def test_a_row_past_the_threshold_is_dropped_and_leaves_no_gap():
    scrubber = Scrubber()
    dropped = scrubber.scrub_row([MAIL, *DOUBTFUL[:4]])
    assert (dropped.scrubbed, dropped.dropped_reason) == (None, "unresolved=4 > threshold=3")
    assert scrubber.scrub_row(["wren@larkfield.example", *DOUBTFUL[:3]]).scrubbed[0] == token("EMAIL")
    assert scrubber.scrub_row([MAIL, *DOUBTFUL], drop_on_doubt=False).scrubbed == [
        token("EMAIL", 2),
        *DOUBTFUL,
    ]


def test_what_is_not_json_is_refused():
    loop = [MAIL]
    loop.append(loop)
    assert Scrubber().scrub_row(loop).dropped_reason == "too_deep"
    with pytest.raises(TypeError):
        scrubbed({"a": MAIL.encode()})


def test_count_passes_over_tokens_and_stand_ins():
    scrubber = Scrubber()
    clean = {"phone": "[PHONE_0123456789abcdef]", "password": token("SECRET"), "a": "from 240.1.2.3"}
    assert (scrubber.count(clean), scrubber.count([MAIL, MAIL])) == ({}, {"EMAIL": 2})
    assert scrubber.scrub_string("wren@larkfield.example").scrubbed == token("EMAIL")
