"""Gathers forms during the survey. The outcome does not depend on the order of the files."""

from collections.abc import Collection, Iterable
from itertools import combinations

from deid_engine.ensemble import RANK
from deid_engine.kinds import Kind
from deid_engine.known import parties
from deid_engine.known.forms import (
    Form,
    Person,
    Reach,
    domains_of,
    form,
    form_of_a_miss,
    forms_of,
    forms_of_a_party,
    forms_of_a_person,
)
from deid_engine.known.lessons import Lessons
from deid_engine.known.matcher import KnownValues
from deid_engine.known.table import Catalogue, FormTable
from deid_engine.lexicon import fused, is_ordinary, is_proper, words_of
from deid_engine.normal import name_words

_DERIVED_VOTE, _GUESS_VOTE, _SURE_VOTE = 1, 4, 64
_NAMED = 1 << 40  # One count holds how often someone was named, and how often only spelled in an address.


class Collector:
    def __init__(self) -> None:
        catalogue = Catalogue()
        self._candidates = {kind: FormTable(catalogue) for kind in Kind}
        self.aliases: dict[str, str] = {}  # The company that each short name stands for.
        # By whether it is sure: the mentions of each name that have not been voted yet.
        self._people: dict[bool, dict[str, int]] = {False: {}, True: {}}
        self._new_people: list[tuple[str, bool]] = []
        self._parties: set[str] = set()
        self._meanings: set[tuple[str, str]] = set()
        self.recalled = 0  # How many of the frozen values only earlier runs knew.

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
                mentions = self._people[each.sure]
                if each.name not in mentions:
                    self._new_people.append(each[:2])
                mentions[each.name] = mentions.get(each.name, 0) + times * (1 if each.derived else _NAMED)
            else:
                self._add(each, times * (_DERIVED_VOTE if each.derived else vote))

    def learn_alias(self, alias: str, company: str) -> None:
        self.aliases[alias] = max(self.aliases.get(alias, ""), company)
        words = words_of(alias)
        reach = Reach.ANYWHERE if alias.islower() and not all(map(is_ordinary, words)) else Reach.CAPITALISED
        self._add(form(words, Kind.ORG, company, reach), _SURE_VOTE)

    def freeze(
        self,
        kept_kinds: Collection[Kind],
        deny: Iterable[str],
        allow: Iterable[str],
        earlier: "Collector | None" = None,
        marked: Iterable[str] = (),
    ) -> KnownValues:
        """`earlier` has learned what earlier runs removed. It never changes what a value is taken for."""
        kept_keys = {key for kind in kept_kinds for key in self._candidates[kind]}
        winners = self._winners(kept_kinds, kept_keys)
        for key, recalled in earlier._winners((), set()).items() if earlier else ():
            if own := winners.get(key):
                reach = max(own.reach, recalled.reach) if own.reach is Reach.CAPITALISED else own.reach
                winners.put(own._replace(cuts=own.cuts | recalled.cuts, reach=reach))
            elif key in kept_keys and recalled.kind not in kept_kinds:
                winners.put(recalled._replace(reach=Reach.CUED))
            else:
                winners.put(recalled)
            self.recalled += not (own or recalled.derived)
        for term in deny:
            winners.put(form(words_of(term), Kind.ID, term, Reach.ANYWHERE))
        for term in sorted(marked):
            known = winners.get(fused(term))
            if not known and (bare := winners.get("".join(name_words(term)))) and bare.kind is Kind.NAME:
                known = bare  # It was marked with a title.
            if known and known.kind in kept_kinds:
                known = known._replace(kind=Kind.ID, value=term)
            winners.put(form_of_a_miss(term, known))
        for term in allow:
            winners.entries.pop(fused(term), None)
        return KnownValues(winners)

    def _winners(self, kept_kinds: Collection[Kind], kept_keys: set[str]) -> FormTable:
        """One form for each key. It uses the candidates up."""
        self._learn_parties()
        self._learn_people((name, sure) for sure, mentions in self._people.items() for name in mentions)
        self._people.clear()
        doubtful = set(kept_keys)
        for left, right in combinations(filter(None, self._candidates.values()), 2):
            doubtful.update(left.keys_shared_with(right))
        verdicts = {key: self._verdict(key, kept_kinds) for key in doubtful}
        winners = self._candidates.pop(Kind.NAME)
        while self._candidates:
            winners.take_over(self._candidates.popitem()[1])
        for key, verdict in verdicts.items():
            winners.put(verdict) if verdict else winners.entries.pop(key)
        return winners

    def _verdict(self, key: str, kept_kinds: Collection[Kind]) -> Form | None:
        rivals = {kind: table[key] for kind, table in self._candidates.items() if key in table}
        winner = max(rivals.values(), key=self._standing)
        if winner.kind is Kind.USERNAME:  # A surname is often a login too.
            winner = rivals.get(Kind.NAME, winner)
        if winner.kind is Kind.NAME and not (winner.derived or winner.cuts or is_proper(key)):
            winner = rivals.get(Kind.ORG, winner)  # A sender named after its domain.
        if winner.kind not in kept_kinds:
            return winner._replace(reach=max(each.reach for each in rivals.values()))
        # Mostly a town, but also someone's surname.
        person = rivals.get(Kind.NAME)
        return person._replace(reach=Reach.CUED) if person and not person.cuts else person

    def _learn_people(self, people: Iterable[tuple[str, bool]]) -> None:
        for name, sure in people:
            named, in_addresses = divmod(self._people[sure][name], _NAMED)
            self._people[sure][name] = 0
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
        return self._candidates[candidate.kind].votes(candidate.key), -RANK[candidate.kind]

    def _add(self, new: Form, votes: int) -> None:
        table = self._candidates[new.kind]
        if (old := table.get(new.key)) is None:
            table.put(new, votes)
            return
        if old != new:
            key, _, kind, value, _, derived = min(old, new, key=_claim_to_the_value)
            if (
                joined := Form(key, old.cuts | new.cuts, kind, value, max(old.reach, new.reach), derived)
            ) != old:
                table.put(joined, table.votes(key))
        table.vote(new.key, votes)


def _claim_to_the_value(candidate: Form) -> tuple[bool, int, str]:
    # The longest, so that an alias takes the stand-in of the company that it stands for.
    return candidate.derived, -len(candidate.value), candidate.value
