"""An invented company whose people are known: a CRM table, a mailbox and a chat export."""

import csv
import io
import json
from dataclasses import dataclass
from random import Random

from faker import Faker

SWITCHBOARD = "(415) 555-0100"
NICKNAMES = {"Robert": "Bob", "William": "Bill", "Michael": "Mike", "Elizabeth": "Liz", "James": "Jim"}


@dataclass
class Person:
    number: int
    given: str
    family: str
    work: str
    home: str
    phone: str
    chat_id: str

    @property
    def name(self):
        return f"{self.given} {self.family}"


def people_of(count, seed=1):
    """Every tenth is the namesake of the one before, and every seventh shares a surname with them."""
    fake, people = Faker("en_US"), []
    fake.seed_instance(seed)
    for number in range(count):
        given, family = fake.first_name(), fake.last_name()
        if number % 10 == 9:
            given, family = people[-1].given, people[-1].family
        elif number % 7 == 6:
            family = people[-1].family
        login = f"{given}.{family}{number}".lower()
        phone = f"({212 + number // 100}) 555-01{number % 100:02}"
        chat_id = f"U0{number:04}AB{number % 7}CD"
        people.append(
            Person(
                number,
                given,
                family,
                f"{login}@northfork.example",
                f"{login}@postbox.example",
                phone,
                chat_id,
            )
        )
    return people


def files_of(people, seed=1):
    random = Random(seed)
    return {
        "crm/contacts.csv": _table(people, random),
        "mail/inbox.mbox": "".join(_mail(person, random.choice(people)) for person in people),
        "chat/users.json": json.dumps(list(map(_profile, people)), indent=1),
        "chat/general/2024-03-04.json": json.dumps(list(map(_chat_message, people)), indent=1),
    }


def _table(people, random):
    text = io.StringIO()
    rows = csv.writer(text)
    rows.writerow(
        [
            "row",
            "First name",
            "Last name",
            "Email",
            "Personal email",
            "Mobile",
            "Office phone",
            "Manager",
            "Manager email",
        ]
    )
    for person in people:
        manager = random.choice(people[:20])
        own = [person.given, person.family, person.work, person.home, person.phone]
        rows.writerow([person.number, *own, SWITCHBOARD, manager.name, manager.work])
    return text.getvalue()


def _mail(sender, recipient):
    given = NICKNAMES.get(sender.given, sender.given)
    return (
        f"From {sender.work} Fri Mar 15 10:00:00 2024\n"
        f'From: "{sender.family}, {given}" <{sender.work.upper()}>\n'
        f"To: {recipient.name} <{recipient.home}>, info@northfork.example\n"
        f"Message-ID: <m{sender.number}@northfork.example>\nX-Row: {sender.number} {recipient.number}\n"
        f"Subject: Pallets\n\nHi {recipient.given},\n\nThe pallets left today.\n\n"
    )


def _profile(person):
    digits = "".join(filter(str.isdigit, person.phone))
    return {
        "id": person.chat_id,
        "team_id": "T01ABCD2345",
        "row": person.number,
        "real_name": person.name,
        "profile": {"display_name": person.given.lower(), "email": person.work, "phone": f"+1 {digits}"},
    }


def _chat_message(person):
    return {
        "type": "message",
        "user": person.chat_id,
        "ts": f"17095464{person.number % 100:02}.000{person.number % 1000:03}",
        "text": "The pallets left today.",
        "attachments": [{"title": f"Delivery note {person.number}"}],
    }
