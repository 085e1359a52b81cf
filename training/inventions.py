"""Invented people, places and numbers, from many countries."""

import random
import string
from collections.abc import Callable

from faker import Faker

_PEOPLE = [
    "cs_CZ",
    "da_DK",
    "de_DE",
    "en_IE",
    "en_IN",
    "en_KE",
    "en_NG",
    "en_NZ",
    "en_PK",
    "es_ES",
    "es_MX",
    "et_EE",
    "fi_FI",
    "fr_FR",
    "fr_DZ",
    "hr_HR",
    "hu_HU",
    "id_ID",
    "is_IS",
    "it_IT",
    "lt_LT",
    "nl_NL",
    "no_NO",
    "pl_PL",
    "pt_BR",
    "ro_RO",
    "sl_SI",
    "sv_SE",
    "sw",
    "tr_TR",
    "tw_GH",
    "vi_VN",
    "yo_NG",
    "zu_ZA",
]
_PLACES = [
    "cs_CZ",
    "da_DK",
    "de_AT",
    "de_CH",
    "de_DE",
    "en_AU",
    "en_CA",
    "en_IE",
    "en_IN",
    "en_NZ",
    "es_AR",
    "es_ES",
    "es_MX",
    "fi_FI",
    "fr_CA",
    "fr_CH",
    "fr_FR",
    "hr_HR",
    "hu_HU",
    "it_IT",
    "nl_BE",
    "nl_NL",
    "no_NO",
    "pl_PL",
    "pt_BR",
    "pt_PT",
    "ro_RO",
    "sk_SK",
    "sl_SI",
    "sv_SE",
]
_ROMANISED = ("ja_JP", "zh_CN")
_AT_HOME = {
    "en": ("en_US", "en_US", "en_GB"),
    "de": ("de_DE", "de_AT"),
    "fr": ("fr_FR",),
    "es": ("es_ES", "es_ES", "es_MX"),
    "it": ("it_IT",),
    "pt": ("pt_BR", "pt_PT"),
    "nl": ("nl_NL",),
}
_NUMBER_SHAPES = (
    "#######", "########", "##########", "############", "###-###-###", "####-####-##", "?? ######",
    "??-######", "?#######", "???#######", "## ######## ##", "##-#######", "?###-####", "####?##",
    "??#-####-###",
)  # fmt: skip
_PHONE_SHAPES = (
    "###-####", "### ### ###", "## ## ## ##", "(##) #### ####", "####-#######", "0## ### ## ##",
    "###.###.####", "#-####", "##-###-####", "(###) ###-####", "+## ## ### ####", "#########", "0#### ######",
)  # fmt: skip


class Inventor:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.language = "en"
        locales = sorted(
            {*_PEOPLE, *_PLACES, *_ROMANISED, *(each for home in _AT_HOME.values() for each in home)}
        )
        self._fakers = {locale: Faker(locale, use_weighting=False) for locale in locales}
        for faker in self._fakers.values():
            faker.seed_instance(chance.getrandbits(32))
        self.english = self._fakers["en_US"]

    def given(self) -> str:
        if self.chance.random() < 0.04:
            return str(self._fakers[self.chance.choice(_ROMANISED)].first_romanized_name())
        return self._from(_PEOPLE).first_name()

    def family(self) -> str:
        if self.chance.random() < 0.04:
            return str(self._fakers[self.chance.choice(_ROMANISED)].last_romanized_name())
        return self._from(_PEOPLE).last_name()

    def name(self) -> str:
        given, family, initial = self.given(), self.family(), self.chance.choice(string.ascii_uppercase)
        spellings = {
            f"{given} {family}": 10,
            f"{given} {initial}. {family}": 2,
            f"{given} {family} {self.family()}": 4 if self.language in ("es", "pt") else 1,
            f"{given} {family}-{self.family()}": 1,
            f"{given[0]}. {family}": 2,
            f"{given} {family[0]}.": 1,
            f"{family}, {given}": 1,
        }
        return self.chance.choices(list(spellings), list(spellings.values()))[0]

    def nickname(self) -> str:
        given, family = self.given().lower(), self.family().lower()
        login = self.chance.choice(
            (given + family, given[0] + family, f"{given}_{family}", f"{given}.{family}")
        )
        return "".join(login.split()) + self.chance.choice(("", "", str(self.chance.randrange(100))))

    def company(self) -> str:
        return self._from(_PLACES).company()

    def town(self) -> str:
        return self._from(_PLACES).city()

    def street(self) -> str:
        place, chance = self._from(_PLACES), self.chance
        street = place.street_address().replace("\n", ", ")
        if chance.random() < 0.25:  # As people write a foreign one, in their own country's order.
            number_first = f"{place.building_number()} {place.street_name()}"
            street = chance.choice((number_first, f"{chance.randrange(1, 9999)} {street}"))
        if chance.random() < 0.1:
            street += chance.choice((" ", ", ", "\n")) + self.english.secondary_address()
        return street

    def address(self) -> str:
        place, chance = self._from(_PLACES), self.chance
        if chance.random() < 0.25:
            return self.street()
        lines = place.address().split("\n")
        if chance.random() < 0.4:
            region = chance.choice((self.english.state_abbr(), place.lexify("??").upper(), ""))
            rest = [region, chance.choice(("", self.english.country())), place.postcode()]
            chance.shuffle(rest)
            lines = [self.street(), place.city(), *filter(None, rest)]
        elif chance.random() < 0.15:
            lines.append(self.english.country())
        gap = chance.choice((", ", ", ", "\n", "\n", " ", "\n "))
        return "".join(
            line + (gap if chance.random() < 0.8 else chance.choice((" ", ", "))) for line in lines
        ).strip(", \n")

    def phone(self) -> str:
        if self.chance.random() < 0.5:
            return self.english.numerify(self.chance.choice(_PHONE_SHAPES))
        return self._from(_PLACES).phone_number()

    def account(self) -> str:
        if self.chance.random() < 0.2:
            return self.chance.choice(
                (self.english.credit_card_number(), self.english.iban(), self.english.ssn())
            )
        return self.english.bothify(self.chance.choice(_NUMBER_SHAPES)).upper()

    def secret(self) -> str:
        english = self.english
        makers: tuple[Callable[[], str], ...] = (
            lambda: english.password(self.chance.randrange(7, 16)),
            lambda: english.password(self.chance.randrange(16, 44), special_chars=False),
            lambda: (
                english.word().title() + english.numerify("%#") + self.chance.choice(("!", "", "$", "#1"))
            ),
            lambda: english.word() + english.word() + english.numerify("%#"),
        )
        return self.chance.choice(makers)()

    def email(self) -> str:
        return f"{self.nickname()}@{self.english.domain_name()}"

    def _from(self, abroad: list[str]) -> Faker:
        is_at_home = self.chance.random() < (0.5 if self.language == "en" else 0.7)
        return self._fakers[self.chance.choice(_AT_HOME[self.language] if is_at_home else abroad)]
