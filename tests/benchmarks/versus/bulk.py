"""A large log and a large table, of invented people."""

import random
from datetime import date, datetime, timedelta

from faker import Faker

EVENTS = (
    "INFO  [http-{worker}] api.orders GET /v2/orders/{number} status=200 took={millis}ms",
    "DEBUG [pool-{worker}] db.session committed {millis} rows in batch {number}",
    "WARN  [cache-{worker}] cache.store evicted key catalog:{number} after {millis} reads",
    "INFO  [jobs-{worker}] queue.worker finished task {task} in {millis} ms",
)
SIGN_IN = "INFO  [http-{worker}] api.auth sign-in for {email} from {address} took={millis}ms"
HEADER = "id,name,email,phone,date_of_birth,address,city,zip,plan,balance\n"


class People:
    """Faker is too slow for each row, so its words are drawn once and combined."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        faker = Faker("en_US", use_weighting=False)
        faker.seed_instance(seed)
        self.givens, self.families, self.streets, self.cities, self.domains = (
            [make() for _ in range(2000)]
            for make in (faker.first_name, faker.last_name, faker.street_name, faker.city, faker.domain_name)
        )

    def name_and_email(self):
        pick = self.chance.choice
        given, family = pick(self.givens), pick(self.families)
        return (
            f"{given} {family}",
            f"{given}.{family}{self.chance.randrange(100)}@{pick(self.domains)}".lower(),
        )


def log_lines(seed=1):
    """Each has a time of its own. Every fifth has an email and an IP address, nearly always new."""
    people = People(seed)
    between, now = people.chance.randrange, datetime(2024, 3, 1)
    while True:
        for event in (*people.chance.choices(EVENTS, k=4), SIGN_IN):
            now += timedelta(milliseconds=between(1, 3000))
            yield (
                f"{now:%Y-%m-%dT%H:%M:%S}.{now.microsecond // 1000:03}Z "
                + event.format(
                    worker=between(1, 17),
                    number=between(100_000),
                    millis=between(900),
                    task=f"{between(1 << 32):08x}",
                    email=people.name_and_email()[1],
                    address=f"{between(11, 100)}.{between(256)}.{between(256)}.{between(1, 255)}",
                )
                + "\n"
            )


def table_lines(seed=1):
    people = People(seed)
    between, pick = people.chance.randrange, people.chance.choice
    yield HEADER
    for number in range(1, 1 << 40):
        cells = (
            number,
            *people.name_and_email(),
            f"({between(201, 990)}) {between(201, 990)}-{between(10_000):04}",
            date(1945, 1, 1) + timedelta(between(22_000)),
            f"{between(1, 9999)} {pick(people.streets)}",
            pick(people.cities),
            f"{between(1000, 99_950):05}",
            pick(("basic", "plus", "premium")),
            f"{between(500_000) / 100:.2f}",
        )
        yield ",".join(map(str, cells)) + "\n"


def write(path, lines, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        while size > 0:
            size -= file.write(next(lines))
