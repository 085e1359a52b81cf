"""Times a job, and its refresh after 1% of the mail has changed. Start-up counts.

python -m tests.benchmarks.refresh BODIES.jsonl.gz MESSAGES [scrub's flags]

BODIES has a `text` on each line. The headers are invented.
"""

import gzip
import json
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from pathlib import Path

from faker import Faker

from tests.benchmarks.throughput import timed_job


def write_message(folder, number, body, fake, people):
    message = EmailMessage()
    message["From"], message["To"] = fake.random_sample(people, 2)
    message["Subject"] = " ".join(body.split()[:6])
    message["Date"] = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=number)
    message["Message-ID"] = f"<{fake.uuid4()}@northfork.example>"
    message.set_content(body)
    (folder / f"{number:05}.eml").write_bytes(message.as_bytes())


def main(bodies_file, count, *flags):
    with gzip.open(bodies_file) as lines:
        bodies = (json.loads(line)["text"] for line in list(lines))
    fake = Faker()
    fake.seed_instance(1)
    people = [f"{fake.first_name()} {fake.last_name()} <{fake.email()}>" for _ in range(200)]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "mail")
        source.mkdir()
        seconds = []
        for run, numbers in (("first run", range(int(count))), ("refresh", range(0, int(count), 100))):
            for number in numbers:
                write_message(source, number, next(bodies), fake, people)
            report, wall, _ = timed_job(source, "--deal", f"{folder}/deal", *flags)
            seconds.append(wall)
            print(f"{run:10} {wall:6.1f} s", report["shipped"], report["characters"], report["seconds"])
    print(f"The refresh took {seconds[1] / seconds[0]:.0%} of the first run's time.")


if __name__ == "__main__":
    main(*sys.argv[1:])
