"""What some texts teach the collector. Any process can note it, and the order of the notes is immaterial."""

from collections import Counter
from dataclasses import dataclass, field

from deid_engine import companies
from deid_engine.kinds import Kind
from deid_engine.known import parties


@dataclass(repr=False)
class Lessons:
    # How often each was found. The flag says that a rule or the file's structure found it.
    values: Counter[tuple[Kind, str, bool]] = field(default_factory=Counter)
    aliases: list[tuple[str, str]] = field(default_factory=list)  # Each with the company it stands for.
    parties: set[str] = field(default_factory=set)
    meanings: set[tuple[str, str]] = field(default_factory=set)

    def note_definitions(self, text: str) -> None:
        if parties.may_define_a_name(text):
            self.meanings.update(parties.meanings_in(text))
            for name, end in parties.parties_in(text):
                self.parties.add(name)
                self.note_aliases(text, end, name)

    def note_aliases(self, text: str, company_end: int, company: str) -> None:
        """The short names that the text gives to the company whose name ends here."""
        self.aliases += ((each, company) for each in companies.defined_aliases(text, company_end, company))
