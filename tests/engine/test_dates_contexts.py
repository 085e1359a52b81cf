import pytest
from hypothesis import given
from hypothesis import strategies as st

from deid_engine import dates

US = dates.Order.MONTH_FIRST


def moved(text, label="", weeks=4):
    for hit in reversed(dates.find(text, label)):
        if hit.rule != dates.CONSTANT:
            text = text[: hit.start] + dates.shift(hit.value, weeks, US) + text[hit.end :]
    return text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        # Escapes.
        ("/r?to=03%2F14%2F2024&x=1", "/r?to=04%2F11%2F2024&x=1"),
        ("/r?to=03%252f14%252f2024", "/r?to=04%252f11%252f2024"),
        ("?a=Thu%2C%2014%20Mar%202024&b=March+14%2C+2024", "?a=Thu%2C%2011%20Apr%202024&b=April+11%2C+2024"),
        ("?q=x%202024-03-14", "?q=x%202024-04-11"),
        ("?d=14.+Februar+2024&e=14.%20M%C3%A4rz%202024", "?d=13.+M%C3%A4rz+2024&e=11.%20April%202024"),
        ("?t=2024-03-14T09%3A12%3A00%2B01%3A00", "?t=2024-04-11T09%3A12%3A00%2B02%3A00"),
        ("?t=2024-03-14+09:12:00+0100", "?t=2024-04-11+09:12:00+0200"),
        (r'"03\/14\/2024" 14&nbsp;March&nbsp;2024', r'"04\/11\/2024" 11&nbsp;April&nbsp;2024'),
        # Epochs with no word for time.
        ("X-RateLimit-Reset: 1710403964", "X-RateLimit-Reset: 1712823164"),
        ("250 2.0.0 OK  1710403970 d9si", "250 2.0.0 OK  1712823170 d9si"),
        ("/archives/C01AB/p1710403964000200", "/archives/C01AB/p1712823164000200"),
        ("backup-1710403964.sql", "backup-1712823164.sql"),
        # Other spellings.
        ("off 3/18, back 3/25. See you 3/26, paid 3/16", "off 4/15, back 4/22. See you 4/23, paid 4/13"),
        ("[2024,3,14,9,12] date(2024, 12, 14)", "[2024,4,11,9,12] date(2025, 1, 11)"),
        ("2024. 3. 14. 오전", "2024. 4. 11. 오전"),
        ("2024. március 14.", "2024. április 11."),
        ("tors 14 mars 2024 kl 09:12", "tors 11 april 2024 kl 09:12"),
        ("14. marts 2024, 14. maaliskuuta 2024", "11. april 2024, 11. huhtikuuta 2024"),
        ("czw., 14 mar 2024 o 09:12; 14 marca 2024", "czw., 11 kwi 2024 o 09:12; 11 kwietnia 2024"),
        ("14 мар. 2024 г., 14 марта, 14.03.2024г.", "11 апр. 2024 г., 11 апреля, 11.04.2024г."),
        ("14 Mayıs 2024, 14. března 2024", "11 Haziran 2024, 11. dubna 2024"),
        # Near a constant, and not one.
        ("Version 3, 14 March 2024", "Version 3, 11 April 2024"),
        ("signed 29 June 2007", "signed 27 July 2007"),
        ("version: 2024-03-14, on 2012-10-17", "version: 2024-04-11, on 2012-11-14"),
        ("https://example.org/2024/03/14/post", "https://example.org/2024/04/11/post"),
    ],
)
def test_moves(old, new):
    assert moved(old) == new


@pytest.mark.parametrize(
    "text",
    [
        "rv:123.0) Gecko/20100101 Firefox/123.0",
        '{\\"Version\\": \\"2012-10-17\\"}',
        "AWSTemplateFormatVersion: '2010-09-09'\nTransform: AWS::Serverless-2016-10-31",
        "GET /s?api-version=2023-05-01-preview, X-GitHub-Api-Version: 2022-11-28",
        "Version 2.0, January 2004\n Version 3, 29 June 2007",
        "http://s3.amazonaws.com/doc/2006-03-01/ http://schemas.datacontract.org/2004/07/Shop",
        '<a xmlns:o="http://example.org/orders/2021/03"> https://example.org/2019-04-01/order.xsd',
        "https://json-schema.org/draft/2020-12/schema",
        "2038-01-19 03:14:07, 2100-01-01, 01/01/1901, 2079-06-06, expires=2147483647",
        "userId=1710403964, call 1710403964, $1710403964, 1710403964 bytes, limit 1500000000",
        "cap 1610612736, 0.1710403964, ab1710403964cd, 1710403964.25",
        "?q=you%20may%20be, 50%, C++ 2024, (2024, 3, 14, 99)",
        "5 маркеров, 3 Sie, la marca 5, 12 mart, 2 lis",
    ],
)
def test_stays(text):
    assert moved(text) == text


@pytest.mark.parametrize(
    ("label", "old", "new"),
    [
        ("Version", "2012-10-17", "2012-10-17"),
        ("apiVersion", "2023-10-16", "2023-10-16"),
        ("Version", "2023-10-16", "2023-11-13"),
        ("version_date", "2012-10-17", "2012-11-14"),
        ("api_version_date", "2023-10-16", "2023-11-13"),
        *((label, "1710403964", "1712823164") for label in ["billing_cycle_anchor", "_seconds", "paid"]),
        ("$numberLong", "1710403964000", "1712823164000"),
        *((label, "1710403964", "1710403964") for label in ["", "order_id", "userid", "NPI", "Revenue"]),
        ("Due Date", "45396", "45424"),
        *((label, "45396", "45424") for label in ["Order date", "invoice_dt", "Date of order"]),
        *((label, "45396", "45396") for label in ["Balance as of date", "Total by date", "order_date_key"]),
        ("", "this 12t h day of May, 2021", "this 9th day of June, 2021"),
        ("", "on May 3 rd, 2017 or 4 th May 2017", "on May 31st, 2017 or 1st June 2017"),
        ("", "at 12 St May Road", "at 12 St May Road"),
        ("ship_dt", "45396.5", "45424.5"),
        *((label, "45396", "45396") for label in ["", "zip", "Amount to date", "Data", "updates"]),
        *((label, "07", "1") for label in ["day", "Month", "birth_month", "dayOfYear", "Week No"]),
        ("month_name", "MARCH", "JANUARY"),
        *((label, "7", "7") for label in ["days", "per_day", "day_of_week", "months", "study_day"]),
        ("month", "14", "14"),
    ],
)
def test_a_field_is_judged_by_its_label(label, old, new):
    assert moved(old, label) == new


@pytest.mark.parametrize(("value", "written"), [("29355", "1980"), ("22", "1"), ("14%2F05%2F1980", "1980")])
def test_birth_dates(value, written):
    assert dates.birth_year(value, US, 2026, 90) == written


@pytest.mark.parametrize("label", ["saferedirecturl", "data-saferedirecturl", "href", "time", "data"])
@pytest.mark.parametrize("number", ["1710490364123000", "1243830649", "010514"])
def test_a_label_does_not_reach_into_a_link(label, number):
    link = f"https://example.org/url?q=x&ust={number}&usg=y"
    assert dates.find(link, label) == dates.find(link)


def test_only_bare_numbers_are_guesses():
    assert dates.guesses("a=1710403964 ts=1710403964 2001-05-14", "") == {(2, 12)}


PIECES = ["?d=", "3", "14", "2024", "May", "M%C3%A4rz", "09%3A12%3A00", "09:12", "0100", "PDT", "the", "3rd"]
JOINTS = ["+", "+", "%20", "%2F", "%2C+", "%2B", " ", "", "-", "%", "%25", "\\/", "&nbsp;", "%C3"]


@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(JOINTS)), min_size=2, max_size=20))
def test_whatever_is_found_among_escapes_can_be_rewritten(pieces):
    text, position = "?q=" + "".join(piece + joint for piece, joint in pieces), 0
    for hit in dates.find(text):
        assert position <= hit.start < hit.end
        assert hit.value == text[hit.start : hit.end]
        assert dates.shift(hit.value, 9, US)
        position = hit.end
