import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deid_engine.dates import Order, birth_year, find, order_of, shift, year_of
from deid_engine.kinds import Kind

# Each date stands between « and ».
DATES = """
Date: «Mon, 14 May 2001 16:39:00 -0700 (PDT)»
From ada@example.com «Mon May  2 16:07:05 2005»
«Mon May 14 16:39:00 PDT 2001» and «Mon May 14 16:39:00 2001 -0700»
«Mon May 14 2001 16:39:00 GMT-0700 (Pacific Daylight Time)»
192.0.2.1 - - [«14/May/2001:16:39:00 -0700»] "GET /«2001/05/14»/notes /«2001/05»/ HTTP/1.1" 200
«Jun  9 06:06:20» host sshd[22]: port 22¶«Déc 31 11:59:59» host
«2001-05-14T16:39:00.123456+02:00», «2001-05-14 16:39:00,123» INFO, «2001-W20»
«081109 203615» 148 INFO and «I0514 16:39:00.123456» 7 main.go
«1117838570» «2005.06.03» R02 [«10.30 16:49:06»] 5,«14 May»,7; «14 - May - 2001»; «May 14, 01»; «Jul01»
Ada Quill/HOU on «05/14/2001 04:39 PM» -----
Sent:\t«Tuesday, November  6, 2001 10:55 PM»
When: «Friday, November 16, 2001 8:15 AM-9:00 AM» (GMT-06:00) Central Time
«14.05.2001», «14.05.01», «5-14-01», «14. 5. 2001», «2001.05.14», «2001:05:14 16:39:00»
term «12/21/00»-«12/31/00», on «5/14-16», for «12/6-12/7», vom «3.-5.5.2001»
on «5/14», «Wed, 8/29», your «2/26» fax, am «14.5.» um acht, our «12/99» agreement
«May 3rd», the «3rd of May», the «twenty-third of May», this «3rd day of May, 2001»
«MAY 24 2001», «13jun», «11SEP» 55 CHURCH STREET, «1-jan-2002», «14MAY01», «Sept. 3, '01»
«May 3-5»; «June 4 and 5»; «June 4, 5 and 6, 2001», «November 30-Dec 1»; «12th and 15th February, 2001»
«May 3-5» and 10 people, «May 3 - 5 pm», room 3, «5 May», «May 14» «June 15»
«May 3, 2001» to «June 5, 2001», «May and June 2001», «May3-5», 1-«3rdMay»
«May 2001», Ada_«Dec2000»_«June2001»_1, «Dec-01», «2001-05», «05/2001», back to «Oct 00»
«Montag, den 14. März 2001 um 14:30 Uhr MESZ», «1er août 2001», «3 de marzo de 2001», «3 mei 2001»
«lunedì 14 maggio 2001», «segunda-feira, 14 de maio de 2001», «2001年5月14日», «２００１-０５-１４»
report_«2001-05-14».csv IMG_«20010514_1639».jpg «20010514T163900Z» report«20010514».txt «2001051416».txt
«Friday, May¶> 18, 2001» and «May\u00a018,\u00a02001»
1.  «March 17» - first¶2.  «March 27» - second¶00-09¶ «July 30»
ts=«1243830649.5» "createdAt": «1243830649123», t=«1243830649»; audit(«1243830649.243»:24)
«1243830649» [sshd] failed¶[«1243830649»] up¶cur/«1243830649».M20P7.host:2,S
«01 Jun 2009 04:26:34.0501 (UTC)» «FILETIME=[24C3F550:01C9E271]»
at 3pm «CST», 10:13 «EDT», noon («PST»), 9 a.m. «Pacific Daylight Time», 14:00 «CEST»
Tuesday «the 23rd», see you on «the 14th»! From «the 3rd to the 5th».
"""

NOT_DATES = """
version 1.2.10, v10.04.12, Python 3.11.12, 10.1.2.10, lib-10.11.12, update 1.2.10, since 3.10.12
1/2 cup, 3/4 of them, by 1/2, 24/7, won 3-1, rated 7/10, on 5-10 occasions, 10-15 minutes
$12.05, 1,205.01, $20010514, 20010514.25, Section 3.4.12, Regulation 5/2001, the 2001-02 season
order 1243830649, call 7135550142, order #20010514, bytes_sent=1243830649123, due 101112
In 2001 and in May, 3 may be enough, 5 out of 6, 2 days ago, set 10, you may 2x it, dec 10
on the 14th floor, the 3rd party, at 3 est arrivé, archive 2.pst, 5 West Street
[NAME_2001051416390012] NAME_1243830649 user_ab20010514cdef12@1243830649.invalid [ID_0123412dec01abcd]
commit ab20010514cdef9, 20010514-1234-4abc-8def-0123456789ab, ZLRAs7sePZ20010514x9Q, 240.1.12.10
FEV1 56%, seen in 4/10 patients, grades 2/5 and 4/5
713-555-0142, 078-05-1120, 01-02-03-04-05-06, 16:39:00, 770XX, 90+
"""


@pytest.mark.parametrize("line", [*DATES.strip().split("\n"), *NOT_DATES.strip().split("\n")])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_finds_exactly_the_dates(line, line_end):
    marked = "İß😀" + line_end + line.replace("¶", line_end)
    text = re.sub("[«»]", "", marked)
    hits = find(text)
    assert [hit.value for hit in hits] == re.findall("«(.*?)»", marked, re.DOTALL)
    assert all(text[hit.start : hit.end] == hit.value and hit.kind is Kind.DATE for hit in hits)


@pytest.mark.parametrize(
    ("text", "label", "kind"),
    [
        ("1243830649", "created_at", Kind.DATE),
        ("989858340", "lastLoginTime", Kind.DATE),
        ("1243830649123456789", "TS", Kind.DATE),
        ("1512085950.000216", "latest_reply", Kind.DATE),
        ("1243830649", "", None),
        ("1243830649", "order_id", None),
        ("1243830649123", "bytes_sent", None),
        ("7135550142", "time", None),
        ("20010514", "", Kind.DATE),
        ("20010514", "Invoice No", None),
        ("05142001", "Invoice Date", Kind.DATE),
        ("010514", "amount_due", None),
        ("3/4", "Ship date", Kind.DATE),
        ("3/4", "size", None),
        ("10.04.12", "version", None),
        ("05141980", "DOB", Kind.DOB),
        ("-315619200000", "birthDate", Kind.DOB),
        *(
            ("14/05/1980", label, Kind.DOB)
            for label in [
                "D.O.B.",
                "patient.dateOfBirth",
                "BIRTHDATE",
                "Geburtsdatum",
                "Date de naissance",
                "fecha_nacimiento",
                "Data di nascita",
                "data de nascimento",
                "geboortedatum",
            ]
        ),
        *(
            (text, "", Kind.DOB)
            for text in [
                "DOB: 5/14/80",
                "Date of birth (dd/mm/yyyy):\n14/05/1980",
                "born in Springfield on May 14, 1980",
                "geb. am 14.05.1980",
                "wurde am 14. Mai 1980 geboren",
                "née le 14 mai 1980",
                "nacido el 14 de mayo de 1980",
                "nata a Roma il 14/05/1980",
                "nascido em 14/05/1980",
                '<birthTime value="19800514"/>',
            ]
        ),
        ("the birthday party is on May 14, 2001", "", Kind.DATE),
    ],
)
def test_label_and_context_decide_the_kind(text, label, kind):
    assert [hit.kind for hit in find(text, label)] == ([kind] if kind else [])


@pytest.mark.parametrize(
    ("value", "order", "year"),
    [
        ("05/14/2001 04:39 PM", Order.MONTH_FIRST, 2001),
        ("14.05.99", Order.DAY_FIRST, 1999),
        ("03/04/01", None, 2001),
        ("2001-05-14", None, 2001),
        ("14 May", None, None),
        ("1243830649123", None, 2009),
        ("Dec 30-Jan 2, 2002", None, 2001),
        ("CST", None, None),
    ],
)
def test_what_a_value_tells(value, order, year):
    assert (order_of(value), year_of(value)) == (order, year)


@pytest.mark.parametrize(
    ("value", "cap", "written"),
    [
        ("May 14, 1980", 90, "1980"),
        ("5/14/45", 90, "1945"),
        ("5/14/21", 90, "2021"),
        ("1920-05-14", 90, "1936"),
        ("1920-05-14", None, "1920"),
        ("-315619200000", 90, "1960"),
        ("May 14", 90, "[DOB]"),
    ],
)
def test_birth_year(value, cap, written):
    assert birth_year(value, Order.MONTH_FIRST, 2026, cap) == written


WORDS = """
1 05 12 14 29 31 2001 1999 99 3rd 1er May feb Dec mars Mon 16:39 16:39:00 PM -0700 PDT
20010514 1243830649 and of de on the T first W20
"""
PIECES = WORDS.split()
JOINTS = [" ", " ", " ", "", "-", "/", ".", ", ", ". ", "\n", "_"]


@given(
    st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(JOINTS)), min_size=2, max_size=40),
    st.sampled_from(["", "date", "dob"]),
    st.integers(-52, 52),
    st.sampled_from(Order),
)
def test_whatever_is_found_is_disjoint_and_can_be_rewritten(pieces, label, weeks, order):
    text, position = "".join(piece + joint for piece, joint in pieces), 0
    for hit in find(text, label):
        assert position <= hit.start < hit.end
        assert hit.value == text[hit.start : hit.end]
        assert shift(hit.value, weeks, order, year_of(hit.value))
        assert birth_year(hit.value, order, 2026, 90)
        position = hit.end
