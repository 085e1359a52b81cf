import pytest

from deid_engine import dates
from deid_engine.cut_dates import DateCutter
from deid_engine.ensemble import Span, span_of
from deid_engine.kinds import Kind
from deid_engine.passage import Role
from deid_engine.profiles import PROFILES
from deid_engine.replacements import DateHabits, Replacer
from deid_engine.stand_ins import StandIns

STAND_INS = StandIns(bytes(32))


def written(span, role=Role.FIELD, profile="hipaa_safe_harbor"):
    return Replacer(STAND_INS, PROFILES[profile], 2026).replacement(span.value, span, role, DateHabits())


@pytest.mark.parametrize(
    ("kind", "value", "role", "under_hipaa", "under_strict"),
    [
        (Kind.POSTCODE, "97305-1234", Role.FIELD, "973XX", "973XX"),
        (Kind.POSTCODE, "77201", Role.FIELD, "000XX", "000XX"),
        (Kind.POSTCODE, "973", Role.FIELD, "973", "97X"),
        (Kind.POSTCODE, "036", Role.FIELD, "000", "03X"),
        (Kind.POSTCODE, "3601", Role.NUMBER, "0", "0"),
        (Kind.POSTCODE, "LS6 2QW", Role.FIELD, "[POSTCODE", "LS6"),
        (Kind.GEO, "44.9429", Role.NUMBER, "0.0", "44.0"),
    ],
)
def test_only_a_large_zip_area_stays(kind, value, role, under_hipaa, under_strict):
    span = Span(0, len(value), kind, value)
    assert written(span, role).partition("_")[0] == under_hipaa
    assert written(span, role, "strict") == under_strict


@pytest.mark.parametrize(
    ("value", "year"),
    [
        ("3 May 1929", "1936"),
        ("1900-01-01", "1900"),
        ("2021-W53", "2021"),
        ("14MAY01", "2001"),
        ("2001年5月14日", "2001"),
        ("03%2F14%2F2024", "2024"),
        ("1710403964.25", "1704067200.00"),
        ("FILETIME=[9A1B2C3D:01DA75E0]", "FILETIME=[7689C000:01DA3C45]"),
    ],
)
def test_a_date_is_cut(value, year):
    [hit] = dates.find(value, "date")
    assert written(span_of(hit)) == year


@pytest.mark.parametrize(
    ("value", "year"),
    [
        ("Mon Jan  1 00:00:00 2024", "2024"),
        ("Jan  1", ""),
        ("2024-01-01T00:00:01Z", None),
        ("01/02/2024", None),
        ("January 2024", None),
        ("Jan 1-5, 2024", None),
        ("Christmas", None),
    ],
)
def test_only_the_start_of_1_january_passes_for_a_cut_date(value, year):
    assert dates.new_year_in(value) == year


@pytest.mark.parametrize("label", ["svc_yyyymm", "YRMO", "adm_dte", "disch_dttm"])
def test_a_packed_month_is_cut_under_a_warehouse_s_header(label):
    [hit] = dates.find("202403", label)
    assert written(span_of(hit)) == "2024"


def test_two_messages_that_draw_one_instant_get_two(monkeypatch):
    monkeypatch.setattr(StandIns, "draw", lambda self, subject: 7)
    cutter = DateCutter(STAND_INS, 0)
    times = ["1710496800.000200", "1710496801.000300", "1710496800.000200"]
    keys = [cutter.replacement(each, span_of(dates.find(each, "ts")[0]), Role.FIELD) for each in times]
    assert keys == ["1704067200.000007", "1704067200.000008", "1704067200.000007"]
