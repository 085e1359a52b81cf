from datetime import date, datetime, timedelta
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deid_engine.dates import Order, find, shift

US, EU = Order.MONTH_FIRST, Order.DAY_FIRST
MONTHS = {
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "pt": "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "nl": "januari februari maart april mei juni juli augustus september oktober november december",
}


def month(language, day):
    return MONTHS[language].split()[day.month - 1]


def nth(day):
    return f"{day.day}{'th' if 10 < day.day < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day.day % 10, 'th')}"


def at(day, zone):
    return datetime(day.year, day.month, day.day, 16, 39, tzinfo=ZoneInfo(zone))


def span(day):
    last = day + timedelta(2)
    return f"{day:%B} {day.day}-{f'{last:%B} ' * (day.month != last.month)}{last.day}, {last.year}"


SPELLINGS = [
    *(
        lambda day, pattern=pattern: day.strftime(pattern)
        for pattern in [
            "%Y-%m-%d",
            "%Y/%m/%d",
            "%Y_%m_%d",
            "%Y%m%d",
            "%Y%m%dT163900Z",
            "%y%m%d 203615",
            "%G-W%V-%u",
            "%m/%d/%Y 04:39 PM",
            "%-m/%-d/%Y 4:39 PM",
            "%m-%d-%y",
            "%d-%b-%y",
            "%d%b%Y",
            "%A, %B %-d, %Y",
            "%a, %-d %b %Y 16:39:00 GMT",
            "%a %b %e 16:39:00 %Y",
            "%-d %B %Y",
        ]
    ),
    lambda day: f"{day:%A} the {nth(day)} of {day:%B}, {day.year}".upper(),
    lambda day: f"{day:%B} {nth(day)} {day.year}".lower(),
    lambda day: f"{day.day}. {month('de', day)} {day.year}",
    lambda day: f"{day.day} {month('fr', day)} {day.year}",
    lambda day: f"{day.day} de {month('es', day)} de {day.year}",
    lambda day: f"{day.day} {month('it', day)} {day.year} alle 16:39",
    lambda day: f"{day.day} de {month('pt', day)} de {day.year} às 16:39",
    lambda day: f"{day.day} {month('nl', day)} {day.year} om 16:39",
    lambda day: at(day, "Europe/Berlin").isoformat(),
    lambda day: at(day, "America/Los_Angeles").strftime("%d/%b/%Y:%H:%M:%S %z"),
    lambda day: at(day, "America/New_York").strftime("%a, %-d %b %Y %H:%M:%S %z (%Z)"),
    lambda day: at(day, "Australia/Sydney").strftime("%a %b %e %H:%M:%S %Z %Y"),
    lambda day: format_datetime(at(day, "Asia/Kolkata")).replace(", 0", ", "),
    *(
        lambda day, zeros=zeros: f"{at(day, 'UTC').timestamp():.0f}{zeros}"
        for zeros in ["", ".25", "000", "0" * 9]
    ),
]
DAYS = st.dates(date(1992, 1, 1), date(2028, 12, 31))
WEEKS = st.integers(-52, 52)


@pytest.mark.parametrize("spell", SPELLINGS, ids=lambda spell: spell(date(2001, 6, 4)))
@settings(max_examples=40)
@given(day=DAYS, weeks=WEEKS)
def test_a_shifted_date_is_the_new_day_in_the_same_spelling(spell, day, weeks):
    old, new = spell(day), spell(day + timedelta(weeks=weeks))
    assert shift(old, weeks, US) == new
    assert shift(new, -weeks, US) == old
    assert [hit.value for hit in find(f"time: {new} ok")] == [new]


@given(DAYS, WEEKS, st.sampled_from(["%d.%m.%Y", "%d/%m/%y"]))
def test_day_first_dates(day, weeks, pattern):
    assert shift(day.strftime(pattern), weeks, EU) == (day + timedelta(weeks=weeks)).strftime(pattern)


@given(DAYS, WEEKS, st.sampled_from(["%b %e 06:06:20", "%B %-d", "%-m/%-d", "%m-%d 16:13:38.811"]))
def test_yearless_dates_use_the_hint(day, weeks, pattern):
    assert shift(day.strftime(pattern), weeks, US, day.year) == (day + timedelta(weeks=weeks)).strftime(
        pattern
    )


@given(DAYS, WEEKS, st.sampled_from(["%B %Y", "%b%Y", "%b-%y", "%Y-%m", "%m/%Y"]))
def test_a_month_moves_as_its_fifteenth(day, weeks, pattern):
    new = day.replace(day=15) + timedelta(weeks=weeks)
    assert shift(day.strftime(pattern), weeks, US) == new.strftime(pattern)


@given(DAYS, WEEKS)
def test_a_range_names_the_months_it_needs(day, weeks):
    new = span(day + timedelta(weeks=weeks))
    assert shift(span(day), weeks, US) == new
    assert shift(new, -weeks, US) == span(day)
    assert [hit.value for hit in find(new)] == [new]


@pytest.mark.parametrize(
    ("old", "weeks", "new"),
    [
        ("22/05/2000", 2, "05/06/2000"),
        ("3-7 May '01", 34, "27-31 December '01"),
        ("Dec 3-7, '01", 5, "Jan 7-11, '02"),
        ("Déc 31 11:59:59", 34, "Aoû 26 11:59:59"),
        ("14 déc. 2001", 4, "11 janv. 2002"),
        ("14 fevrier 2001", 26, "15 aout 2001"),
        ("1er mai 2001", 1, "8 mai 2001"),
        ("Friday, May\r\n> 18, 2001", 2, "Friday, June\r\n> 1, 2001"),
        ("twenty-third of May", 2, "sixth of June"),
        ("June 31, 2001", 1, "July 8, 2001"),
        ("Feb 29", 1, "Mar 7"),
        ("Jul01", 30, "Feb02"),
        ("Dec 14, 01", 3, "Jan 4, 02"),
        ("June 4, 5 and 6", -1, "May 28, 29 and 30"),
        ("3.-5. Mai 2001", 4, "31. Mai-2. Juni 2001"),
        ("3.-5.5.2001", 4, "31.5.-2.6.2001"),
        ("5/3-5", 4, "5/31-6/2"),
        ("30 May to 2 June 2001", 1, "6 to 9 June 2001"),
        ("September 1 through August 31", 1, "September 8 through September 7"),
        ("May and June 2001", 30, "December and January 2002"),
        ("FILETIME=[24C3F550:01C9E271]", 4, "FILETIME=[C854F550:01C9F871]"),
        ("the 23rd", 4, "the [DAY]"),
        # Zones.
        ("2001-07-04 10:00 PST", 26, "2002-01-02 10:00 PST"),
        ("2001-07-04 10:00 PST", 1, "2001-07-11 10:00 PDT"),
        ("4 Jul 2001 10:00:00 -0800", 1, "11 Jul 2001 10:00:00 -0700"),
        ("4 Jul 2001 10:00:00 +0800 (CST)", 26, "2 Jan 2002 10:00:00 +0800 (CST)"),
        ("4 Jul 2001 10:00:00 +0100 (BST)", 26, "2 Jan 2002 10:00:00 +0000 (GMT)"),
        ("4 Jul 2001 10:00:00 -0700 (GMT-07:00)", 26, "2 Jan 2002 10:00:00 -0800 (GMT-08:00)"),
        ("2001-07-04 10:00:00-04", 26, "2002-01-02 10:00:00-05"),
        ("2001-07-04 10:00-11:00", 26, "2002-01-02 10:00-11:00"),
        ("July 4, 2001 at 3pm cdt", 26, "January 2, 2002 at 3pm cst"),
        ("July 4 at 3pm CDT", 26, "January 2 at 3pm CT"),
        ("CST", 1, "CT"),
        ("C.D.T", 1, "C.T"),
        ("CEST", 1, "CET"),
        ("Pacific Daylight Time", 1, "Pacific Time"),
        # Placeholders.
        ("1970-01-01T00:00:00Z", 5, "1970-01-01T00:00:00Z"),
        ("12/30/1899", 5, "12/30/1899"),
    ],
)
def test_shift(old, weeks, new):
    assert shift(old, weeks, US) == new
