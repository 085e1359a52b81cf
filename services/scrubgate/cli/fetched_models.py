"""Fetches the models that a job will need. Downloads happen here, since no service has a network."""

from scrubgate import model_store, storage
from scrubgate.claim import MODELS_BY_MODE, Claim
from scrubgate.cli.sessions import Venue
from scrubgate.cli.terminal import warn
from scrubgate.errors import JobFailure
from scrubgate.launcher.plan import Plan

_RECORDINGS = (
    *(".wav", ".mp3", ".flac", ".m4a", ".aac", ".ogg", ".oga", ".opus"),
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm"),
)


def plan_for(claim: Claim, source: storage.Place, venue: Venue) -> Plan:
    if venue.cluster:
        return Plan(models=tuple(MODELS_BY_MODE[claim.detectors]))
    plan = Plan(models=_fetched_models(claim))
    _fetch_speech_model(source)
    return plan


def _fetched_models(claim: Claim) -> tuple[str, ...]:
    """A profile with a fallback can do without them."""
    aliases: list[str] = []
    for alias in MODELS_BY_MODE[claim.detectors]:
        try:
            model_store.fetch(model_store.default_folder(), [alias])
        except model_store.ModelError as error:
            if not claim.resolved_profile.fallback_allowed:
                raise JobFailure(str(error)) from None
            warn(f"Going on without a large model, so more names will be missed. {error}")
        else:
            aliases.append(alias)
    return tuple(aliases)


def _fetch_speech_model(source: storage.Place) -> None:
    """Goes by names, since no file may be opened outside the sandbox."""
    folder = model_store.default_folder()
    if not model_store.missing(folder, [model_store.SPEECH]):
        return
    if any(entry.path.lower().endswith(_RECORDINGS) for entry in source.entries()):
        try:
            model_store.fetch(folder, [model_store.SPEECH])
        except model_store.ModelError as error:
            warn(f"Going on without the speech model, so recordings will be held. {error}")
