"""What the page can ask of the desk. Each takes the request's JSON and gives the reply's."""

import base64
import functools
from collections.abc import Callable
from typing import Any

from deid_engine.report import release
from scrubgate import custody, holds
from scrubgate.desk import pictures
from scrubgate.desk.review import Mark, Review
from scrubgate.desk.session import Session

Json = dict[str, Any]


class Actions:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._entries = {entry.id: entry for entry in session.sample.entries}
        actions = (
            self.load,
            self.mark,
            self.answer,
            self.consent,
            self.hold,
            self.release,
            self.reopen,
            self.picture,
        )
        self.by_name: dict[str, Callable[[Json], Json]] = {
            each.__name__: functools.partial(self._unless_shredded, each) for each in actions
        }

    def _unless_shredded(self, action: Callable[[Json], Json], untrusted: Json) -> Json:
        """This process still has the key, and the sample in the clear."""
        custody.require_unshredded(self._session.drawer.deal_folder)
        return action(untrusted)

    def load(self, _: Json) -> Json:
        session = self._session
        report, sample, review = session.report, session.sample, session.review
        by_code: Json = {code: {} for code in session.drawer.released_holds()} | session.holds()
        return {
            "job": report["subject"]["jobId"],
            "population": sample.population,
            "entries": [entry.model_dump(mode="json", exclude={"content"}) for entry in sample.entries],
            "intruderIds": sample.intruder_ids,
            "holds": [
                {"code": code, "counts": counts, "releasable": session.may_release(code)}
                | holds.describe(code)._asdict()
                for code, counts in sorted(by_code.items())
            ],
            "consents": {each: release.CONSENTS[each] for each in release.consents_needed(report)},
            **review.model_dump(mode="json", include={"marks", "answers"}),
            "status": self._status(),
        }

    def mark(self, untrusted: Json) -> Json:
        entry = self._entries[untrusted["id"]].id
        with self._session.changing() as review:
            review.marks.pop(entry, None)
            if untrusted["said"] is not None:
                review.marks[entry] = Mark.model_validate(untrusted["said"])
        return self._status()

    def answer(self, untrusted: Json) -> Json:
        if (entry := untrusted["id"]) not in self._session.sample.intruder_ids:
            raise KeyError
        with self._session.changing() as review:
            review.answers.pop(entry, None)
            if untrusted["said"] is not None:
                review.answers |= Review(answers={entry: untrusted["said"]}).answers
        return self._status()

    def consent(self, untrusted: Json) -> Json:
        was_released, [kind] = self._session.is_released, Review(consent=[untrusted["kind"]]).consent
        with self._session.changing() as review:
            review.consent = sorted({*review.consent, kind} - (set() if untrusted["given"] else {kind}))
        return self.release({}) if was_released else self._status()

    def hold(self, untrusted: Json) -> Json:
        self._session.set_hold(untrusted["code"], is_released=bool(untrusted["released"]))
        return self._status()

    def release(self, _: Json) -> Json:
        self._session.verified()  # The page may have been open for days.
        shortfalls = self._session.apply_gate().shortfalls
        return self._status() | {"shortfalls": shortfalls}

    def reopen(self, _: Json) -> Json:
        self._session.withdraw()
        return self._status()

    def picture(self, untrusted: Json) -> Json:
        pages, jpeg = pictures.drawn(
            self._session.copy.clean, self._entries[untrusted["id"]], int(untrusted["page"])
        )
        return {"pages": pages, "source": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"}

    def _status(self) -> Json:
        session = self._session
        judgement = session.judged(session.review)
        return {
            **judgement.figures,
            "shortfalls": judgement.shortfalls,
            "released": session.is_released,
            "releasedHolds": session.drawer.released_holds(),
        }
