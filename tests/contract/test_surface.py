import click
import pytest

from tests.contract import surface


@pytest.fixture(scope="module")
def current():
    return surface.current()


def test_all_that_was_promised_is_still_there(current):
    assert sorted(surface.pinned() - current) == []


def test_nothing_is_public_by_accident(current):
    assert sorted(current - surface.pinned()) == [], "To promise it: python -m tests.contract.surface"


@pytest.mark.parametrize(
    ("later", "keeps_working"),
    [
        (lambda source, claim=None, shards=0, *, deal=None, vault="": None, True),
        (lambda source, shards=0, claim=None, *, deal=None: None, False),
        (lambda source, claim=None, *, deal=None, vault: None, False),
        (lambda source, claim=(), *, deal=None: None, False),
        (lambda folder, claim=None, *, deal=None: None, False),
    ],
)
def test_a_signature_may_only_gain_optional_parameters(later, keeps_working):
    promised = set(surface.signature("scrub", lambda source, claim=None, *, deal=None: None))
    assert (promised <= set(surface.signature("scrub", later))) is keeps_working


@pytest.mark.parametrize(
    ("later", "keeps_working"),
    [
        ([click.Option(["--mode"], type=click.Choice(["a", "b", "c"])), click.Option(["--new"])], True),
        ([click.Option(["--mode"], type=click.Choice(["a"]))], False),
        ([click.Option(["--mode"], type=click.Choice(["a", "b"]), required=True)], False),
        ([click.Option(["--kind"], type=click.Choice(["a", "b"]))], False),
    ],
)
def test_a_command_may_only_gain_optional_flags(later, keeps_working):
    def lines(options):
        return set(surface.command_line(click.Command("scrub", params=options), "scrub"))

    assert (lines([click.Option(["--mode"], type=click.Choice(["a", "b"]))]) <= lines(later)) is keeps_working
