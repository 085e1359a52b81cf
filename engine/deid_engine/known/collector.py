"""Gathers forms during the survey. The outcome does not depend on the order of the files."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from deid_engine.ensemble import RANK
from deid_engine.kinds import Kind
from deid_engine.known import parties
from deid_engine.known.forms import (
    Form,
    Person,
    Reach,
    domains_of,
    form,
    forms_of,
    forms_of_a_party,
    forms_of_a_person,
)
from deid_engine.known.lessons import Lessons
from deid_engine.known.matcher import KnownValues
from deid_engine.lexicon import fused, is_ordinary, is_proper, words_of

_DERIVED_VOTE, _GUESS_VOTE, _SURE_VOTE = 1, 4, 64


class Collector:
    def __init__(self) -> None:
        self._candidates: dict[Kind, dict[str, Form]] = {kind: {} for kind in Kind}
        self._votes: dict[Kind, dict[str, int]] = {kind: {} for kind in Kind}
        self.aliases: dict[str, str] = {}  # The company that each short name stands for.
        # How often each was named, and how often only spelled in an address.
        self._people: dict[tuple[str, bool], list[int]] = defaultdict(lambda: [0, 0])
        self._new_people: list[tuple[str, bool]] = []
        self._parties: set[str] = set()
        self._meanings: set[tuple[str, str]] = set()

    def absorb(self, lessons: Lessons) -> None:
        for (kind, value, sure), times in lessons.values.items():
            self.learn(kind, value, sure=sure, times=times)
        # New names are spelled out now, while others work on the next texts. Repeats wait for `freeze`.
        self._learn_people(self._new_people)
        self._new_people.clear()
        for alias, company in lessons.aliases:
            self.learn_alias(alias, company)
        self._parties |= lessons.parties
        self._meanings |= lessons.meanings

    def learn(self, kind: Kind, value: str, *, sure: bool, times: int = 1) -> None:
        vote = _SURE_VOTE if sure else _GUESS_VOTE
        for each in forms_of(kind, value, sure=sure):
            if isinstance(each, Person):
                if (person := each[:2]) not in self._people:
                    self._new_people.append(person)
                self._people[person][each.derived] += times
            else:
                self._add(each, times * (_DERIVED_VOTE if each.derived else vote))

    def learn_alias(self, alias: str, company: str) -> None:
        self.aliases[alias] = max(self.aliases.get(alias, ""), company)
        words = words_of(alias)
        reach = Reach.ANYWHERE if alias.islower() and not all(map(is_ordinary, words)) else Reach.CAPITALISED
        self._add(form(words, Kind.ORG, company, reach), _SURE_VOTE)

    def freeze(self, kept_kinds: Collection[Kind], deny: Iterable[str], allow: Iterable[str]) -> KnownValues:
        self._learn_parties()
        self._learn_people(self._people)
        winners: dict[str, Form] = {}
        reaches: dict[str, Reach] = {}  # Of the keys that several kinds claim.
        for candidates in self._candidates.values():
            contested = {key: winners[key] for key in candidates.keys() & winners.keys()}
            winners |= candidates
            for key, holder in contested.items():
                winners[key] = max(holder, candidates[key], key=self._standing)
                reaches[key] = max(reaches.get(key, holder.reach), candidates[key].reach)
        doubtful = {*reaches, *(key for kind in kept_kinds for key in self._candidates[kind])}
        for key in doubtful:
            winner = winners[key]
            if winner.kind is Kind.USERNAME:  # A surname is often a login too.
                winner = self._candidates[Kind.NAME].get(key, winner)
            if winner.kind is Kind.NAME and not (winner.derived or winner.cuts or is_proper(key)):
                winner = self._candidates[Kind.ORG].get(key, winner)  # A sender named after its domain.
            if winner.kind in kept_kinds:
                del winners[key]
                # Mostly a town, but also someone's surname.
                if person := self._candidates[Kind.NAME].get(key):
                    winners[key] = person._replace(reach=Reach.CUED) if not person.cuts else person
            else:
                winners[key] = winner._replace(reach=reaches[key])
        for term in deny:
            winners[fused(term)] = form(words_of(term), Kind.ID, term, Reach.ANYWHERE)
        for term in allow:
            winners.pop(fused(term), None)
        return KnownValues(winners)

    def _learn_people(self, people: Iterable[tuple[str, bool]]) -> None:
        for name, sure in people:
            (named, in_addresses), self._people[name, sure] = self._people[name, sure], [0, 0]
            for each in forms_of_a_person(name, sure) if named or in_addresses else ():
                own_vote = _DERIVED_VOTE if each.derived else _SURE_VOTE if sure else _GUESS_VOTE
                votes = named * own_vote + in_addresses * _DERIVED_VOTE
                self._add(each if named or each.derived else each._replace(derived=True), votes)

    def _learn_parties(self) -> None:
        for name in sorted(self._parties):
            self.learn(Kind.ORG, name, sure=True)
            for each in forms_of_a_party(name):
                self._add(each, _DERIVED_VOTE)
        if self._meanings:
            known = {key: each.value for key, each in self._candidates[Kind.ORG].items() if not each.derived}
            for term, meaning in sorted(self._meanings):
                if company := parties.company_meant(term, meaning, known):
                    self.learn_alias(term, company)
        for alias in self.aliases:
            for each in domains_of(alias):
                self._add(each._replace(derived=True), _DERIVED_VOTE)

    def _standing(self, candidate: Form) -> tuple[int, int]:
        return self._votes[candidate.kind][candidate.key], -RANK[candidate.kind]

    def _add(self, new: Form, votes: int) -> None:
        candidates, tally = self._candidates[new.kind], self._votes[new.kind]
        tally[new.key] = tally.get(new.key, 0) + votes
        old = candidates.setdefault(new.key, new)
        if old is not new and old != new:
            key, _, kind, value, _, derived = min(old, new, key=_claim_to_the_value)
            candidates[key] = Form(key, old.cuts | new.cuts, kind, value, max(old.reach, new.reach), derived)


def _claim_to_the_value(candidate: Form) -> tuple[bool, int, str]:
    # The longest, so that an alias takes the stand-in of the company that it stands for.
    return candidate.derived, -len(candidate.value), candidate.value
