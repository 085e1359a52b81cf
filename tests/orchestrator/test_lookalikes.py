import pytest

from scrubgate.orchestrator.lookalikes import PAGE_VALUES, Lookalikes


def stamps(count):
    return (f"2024-03-{1 + n // 3600:02} 09:{n // 60 % 60:02}:{n % 60:02} UTC" for n in range(count))


@pytest.fixture(params=[100, 3 * PAGE_VALUES + 100], ids=["few", "pages"])
def count(request):
    return request.param


def test_only_what_was_written_is_in_it(count):
    written = Lookalikes(stamps(count))
    written.update(stamps(10))
    *everything, unwritten = stamps(count + 1)
    assert all(each in written for each in everything)
    assert unwritten not in written
    assert set(written) == set(everything)


def test_a_part_is_found_in_any_order_and_never_inside_a_number(count):
    written = Lookalikes(stamps(count))
    first, *_, last, unwritten = (each.removesuffix(" UTC") for each in stamps(count + 1))
    assert all(map(written.has_a_part, (last, first, last, "2024-03-01")))
    assert not any(map(written.has_a_part, (unwritten, "024-03-01", "2024-03-0")))
    written.update(["Friday,\n  5 April 2024"])
    assert written.has_a_part("5 April 2024")
    assert "Friday, 5 April 2024" in written


def test_a_value_that_was_left_as_written_is_taken_out(count):
    first, second = stamps(2)
    written = Lookalikes(stamps(count)).without({first})
    assert first not in written
    assert not written.has_a_part(first.removesuffix(" UTC"))
    assert second in written


def test_what_is_written_after_a_question_is_found_too():
    written, (*later, unwritten) = Lookalikes(stamps(PAGE_VALUES)), stamps(4 * PAGE_VALUES + 1)
    assert later[-1] not in written
    written.update(later)
    assert all(each in written for each in later)
    assert unwritten not in written
    assert sorted(written) == sorted(later)
