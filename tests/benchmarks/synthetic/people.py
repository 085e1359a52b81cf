"""Invented people. Each family name is put together from two halves, and is used once."""

import string
import unicodedata
from datetime import date, timedelta
from itertools import product
from random import Random

from stdnum import iban, luhn, verhoeff
from stdnum.es import dni
from stdnum.nl import bsn
from stdnum.us import rtn

from tests.benchmarks.synthetic.marks import marked

# A job removes everywhere what it learns anywhere. If prose shared its given names with the columns and
# headers, the rules would seem to find names in running text.
_GIVEN_IN_RECORDS = (
    "Marit Corwin Anneke Dashiell Odalys Kwabena Rasmus Helen Victor Naomi Carlos Walter Imogen Tariq Mei "
    "Solveig Andre Lucia Ravi Noor Felix Bianca Emeka Sanne Gordon Teresa Yusuf Keiko Dmitri Paula"
)
_GIVEN_IN_PROSE = {
    "en": "Aisha Brendan Chloe Darnell Esther Farid Gwen Hiroshi Ines Jamal Kirsten Leland Maribel Nikhil "
    "Oksana Percy Quentin Rosalind Sergei Thandiwe Ulrich Vivian Wendell Ximena Yolanda Zoltan Jenny Tom "
    "Dave Sue Greg Beth Raj Wei Chidi Siobhan Megan Kyle Latoya Omar Anil Becky Craig Denise Eli Fiona",
    "de": "Jürgen Annegret Matthias Wiebke Günther Frauke",
    "fr": "Benoît Maëlle Thibault Solène Aurélien Océane",
    "es": "Joaquín Nieves Íñigo Rocío Anselmo Maite",
    "it": "Gianluca Ornella Tiziano Loredana",
    "pt": "Gonçalo Conceição Vasco Leonor",
    "nl": "Maarten Femke Joost Liesbeth",
}
_ALSO_WORDS = "Will Grace Mark Hope Bill Dawn Chase Rose Hunter Faith"
_FAMILY_HALVES = {
    "en": (
        "Ash Bram Cald Dun Ell Farn Gars Hath Ing Kest Lang Marl Neth Orm Pend Quen Rudd Stan Thax Ull Wex "
        "Yard Oyel Adek Nakash Venkat Kowal Petros McAll Haddar",
        "erby combe wick ridge holt ington stead ham away ell ander insky ima oro esh ani ova ian",
    ),
    "de": ("Grün Eschen Rothen Wiesen Kalten Föhren", "bacher hofer lechner meier thaler"),
    "fr": ("Beau Mont Char Vau Roche Pré", "vallet lignon brissac mardier jeanot"),
    "es": ("Villa Monte Peña Valde Casa Torre", "rrubio zábal longa quejo marín"),
    "it": ("Bella Castel Monta Pietra", "vecchi gnoli ruzzo lanti"),
    "pt": ("Albu Figue Carva Vascon", "lheira rinho zedo tães"),
    "nl": ("Hooge Oude Veen Zwarte", "kamp broek stra horst"),
}
_PLACE_HALVES = (
    "Alder Birchen Copper Dove Elder Fern Gull Hazel Kiln Lark Moss Otter Pine Rook Sedge Tarn Wren Yarrow",
    "brook croft dale field gate haven leigh mere moor shaw vale wold hurst mead thorpe worth fell garth",
)
_STREETS = {
    "en": (
        *("{n} {s} Avenue", "{n} {s} Road", "{n} N. {s} St", "{n} {s} Lane, Apt 4B", "{n} {s} Drive"),
        *("Flat 2, {n} {s} Close", "{n} {s} Rise", "{n} {s} Blvd, Suite 210", "{s} Cottage"),
    ),
    "de": ("{s}straße {n}", "Am {s}er Ufer {n}"),
    "fr": ("{n} rue {s}", "{n} bis, impasse {s}"),
    "es": ("Calle {s}, {n}", "Avda. {s} {n}, 3º B"),
    "it": ("Via {s} {n}",),
    "pt": ("Rua {s}, {n}",),
    "nl": ("{s}laan {n}",),
}
# Ranges that regulators keep for fiction, where there are any.
_PHONES = {
    "en": (
        *("({a}) 555-01##", "{a}-555-01##", "{a}.555.01##", "+1 {a} 555 01##", "{a}55501##"),
        *("+44 20 7946 0###", "07700 900###", "+61 2 5550 ####"),
    ),
    "de": ("+49 30 23125###", "069 / 90009-###"),
    "fr": ("01 99 00 ## ##", "+33 6 39 98 ## ##"),
    "es": ("+34 600 000 ###", "910 000 ###"),
    "it": ("+39 02 0000 ####",),
    "pt": ("+351 210 000 ###",),
    "nl": ("06-0000####",),
}
_MONTHS = {
    "en": "January February March April May June July August September October November December",
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
}
_DATES = {
    "en": (
        "{M} {d}, {y}",
        "{d} {M} {y}",
        "{m:02}/{d:02}/{y}",
        "{y}-{m:02}-{d:02}",
        "{M:.3} {d} {y}",
        "{d}-{M:.3}-{y}",
    ),
    "de": ("{d}. {M} {y}", "{d:02}.{m:02}.{y}"),
    "fr": ("{d} {M} {y}",),
    "es": ("{d} de {M} de {y}",),
}
_TRADES = ("Logistics Ltd", "Holdings, Inc.", "Foods LLC", "Dental", "Partners", "GmbH", "Freight", "& Sons")
_WHICH_KIND = {
    **dict.fromkeys(("first", "last", "lower", "upper", "turned", "initial", "wordlike"), "name"),
    **dict.fromkeys(("day", "stamp", "syslog", "apache", "mailed"), "date"),
    **dict.fromkeys(("passport", "licence", "ein", "dni", "bsn", "docket"), "gov_id"),
    **dict.fromkeys(("password", "token", "vendor_key"), "secret"),
    **dict.fromkeys(("zip", "uk_postcode"), "postcode"),
    "birthday": "dob",
    "ipv6": "ip",
    "brand": "org",
    "employee": "id",
    "member": "account",
}


class Cast:
    def __init__(self, seed):
        self.random = Random(seed)
        self._families = {language: self._joined(*halves) for language, halves in _FAMILY_HALVES.items()}
        self._places = self._joined(*_PLACE_HALVES)

    def _joined(self, heads, tails):
        words = ["".join(pair) for pair in product(heads.split(), tails.split())]
        return self.random.sample(words, len(words))

    def in_prose(self, language="en"):
        return self._person(_GIVEN_IN_PROSE[language], language)

    def in_records(self):
        return self._person(_GIVEN_IN_RECORDS, "en")

    def _person(self, given_names, language):
        given = self.random.choice(given_names.split())
        return Person(self.random, language, given, self._families[language].pop(), self._places.pop)


class Person:
    """`person["phone"]` is a marked value, drawn when it is first asked for."""

    def __init__(self, random, language, given, family, new_place):
        self._random, self._language, self._new_place = random, language, new_place
        self._given, self._family = given, family
        self._drawn = {}

    def __getitem__(self, field):
        if field not in self._drawn:
            self._drawn[field] = marked(_WHICH_KIND.get(field, field), self._draw(field))
        return self._drawn[field]

    def fill(self, template):
        return template.format_map(self)

    def _draw(self, field):
        given, family, pick = self._given, self._family, self._random.choice
        names = {
            "name": f"{given} {family}",
            "first": given,
            "last": family,
            "lower": f"{given} {family}".lower(),
            "upper": f"{given} {family}".upper(),
            "turned": f"{family}, {given}",
            "initial": f"{given[0]}. {family}",
        }
        if field in names:
            return names[field]
        if field in _PATTERNS:
            return self._like(pick(_PATTERNS[field]))
        return getattr(self, f"_{field}")()

    def _like(self, pattern):
        """`#` is a digit, `%` one that is not 0, `^` a capital, `~` a hex digit and `*` a letter or digit."""
        classes = {
            "#": string.digits,
            "%": "123456789",
            "^": "ABCEGHJKLMNPRSTWXY",
            "~": "0123456789abcdef",
            "*": string.ascii_letters + string.digits,
        }
        return "".join(self._random.choice(classes.get(each, each)) for each in pattern)

    def _wordlike(self):
        return self._random.choice(_ALSO_WORDS.split())

    def _username(self):
        given, family = _ascii(self._given), _ascii(self._family)
        return self._random.choice((given[0] + family, f"{given}.{family}", family + self._like("##")))

    def _email(self):
        host = self._random.choice(
            ("northfork.example", "mail.example.org", "tidewater.example", "example.com")
        )
        return f"{self._username()}@{host}"

    def _phone(self):
        form = self._random.choice(_PHONES[self._language])
        return self._like(form.format(a=self._random.choice((206, 212, 312, 404, 415, 503, 617, 713, 720))))

    def _address(self):
        form = self._random.choice(_STREETS[self._language])
        return form.format(n=self._random.randint(2, 480), s=self._new_place())

    def _org(self):
        return f"{self._new_place()} {self._random.choice(_TRADES)}"

    def _brand(self):
        return self._new_place()

    def _some_day(self, year=2022, years=3):
        return date(year, 1, 1) + timedelta(self._random.randrange(365 * years))

    def _written(self, day):
        if self._language not in _DATES:
            return f"{day:%d/%m/%Y}"
        month = _MONTHS[self._language].split()[day.month - 1]
        return self._random.choice(_DATES[self._language]).format(y=day.year, m=day.month, d=day.day, M=month)

    def _date(self):
        return self._written(self._some_day())

    def _dob(self):
        return self._written(self._some_day(1955, 45))

    def _birthday(self):
        return str(self._some_day(1955, 45))

    def _day(self):
        return str(self._some_day())

    def _stamp(self):
        return self._like(f"{self._some_day()}T1#:2#:3#Z")

    def _syslog(self):
        return self._like(f"{self._some_day():%b %d} 0#:4#:1#")

    def _apache(self):
        return self._like(f"{self._some_day():%d/%b/%Y}:1#:0#:5# +0000")

    def _mailed(self):
        return self._like(f"{self._some_day():%a, %d %b %Y} 1#:3#:00 +0000")

    def _ip(self):
        return (
            f"{self._random.choice(('203.0.113', '198.51.100', '192.0.2'))}.{self._random.randint(100, 254)}"
        )

    def _card(self):
        digits = _with_luhn(self._like(self._random.choice(("4" + "#" * 14, "52" + "#" * 13))))
        return self._random.choice((" ", "-", "")).join(digits[at : at + 4] for at in range(0, 16, 4))

    def _iban(self):
        country, form = self._random.choice(
            (("DE", "#" * 18), ("GB", "^^^^" + "#" * 14), ("NL", "^^^^" + "#" * 10))
        )
        account = self._like(form)
        number = f"{country}{iban.calc_check_digits(f'{country}00{account}')}{account}"
        return self._random.choice((number, iban.format(number)))

    def _routing(self):
        digits = self._like("0%######")
        return digits + rtn.calc_check_digit(digits)

    def _npi(self):
        return _with_luhn(self._like("808401########"))[5:]

    def _ca_sin(self):
        digits = _with_luhn(self._like("4#######"))
        return f"{digits[:3]} {digits[3:6]} {digits[6:]}"

    def _in_aadhaar(self):
        digits = self._like("5##########")
        digits += verhoeff.calc_check_digit(digits)
        return f"{digits[:4]} {digits[4:8]} {digits[8:]}"

    def _dni(self):
        digits = self._like("%#######")
        return digits + dni.calc_check_digit(digits)

    def _bsn(self):
        return next(filter(bsn.is_valid, iter(lambda: self._like("%########"), None)))


_PATTERNS = {
    "ssn": ("4##-%#-%###", "5##-%#-%###", "2## %# %###"),
    "uk_nino": ("JK ## ## ## C", "SW######A"),
    "passport": ("^%#######", "5########"),
    "licence": ("^###-####-####", "^%######"),
    "ein": ("4%-#######",),
    "docket": ("2:2#-cv-0####",),
    "mrn": ("%######", "^-%#####", "00%##-###"),
    "member": ("^^^%########", "^^-%####-##"),
    "account": ("%#########", "00%#-####-##"),
    "employee": ("E-%####", "EMP%#####"),
    "zip": ("97%##", "60%##-####"),
    "uk_postcode": ("LS% %JT", "BS% %QW"),
    "ipv6": ("3fff:%~~:%~~~::%~~~",),
    "mac": ("02:~~:~~:~~:~~:~~", "02-~~-~~-~~-~~-~~"),
    "device": ("C0%^^#^^#^^#", "^^%#-####-^#"),
    "vin": ("WVW^^^%^^^^######",),
    "plate": ("%^^^###", "^^%# ^^^"),
    "tracking": ("1Z###^^###########", "77##########"),
    "geo": ("4%.#####, -9%.#####",),
    "age": ("9%",),
    "password": ("Maple!%##tree", "*****-%#-****", "winter%###sun"),
    "token": ("*" * 32, "~" * 40),
    "vendor_key": ("ghp_" + "*" * 36, "AKIA" + "^" * 16),
}


def _with_luhn(digits):
    return digits + luhn.calc_check_digit(digits)


def _ascii(word):
    return unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode().lower()
