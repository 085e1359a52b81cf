"""One job of invented notes, and copies of it for tests to review."""

import json
import shutil
from dataclasses import dataclass

from tests.jobs.running import RULES, User

MISSED = "Vossberg Quillfeather"  # Rules alone find no name in running text.
MARKUP = '<script>document.title="hacked"</script><img src=x onerror=alert(1)>'
HELD = "zebra crossing"
FLAGS = (*RULES, "--deal", "deal")


def notes():
    """Every window has the markup, a missed name and a stand-in."""
    return "".join(
        f"Seen: {MARKUP} {MISSED} wrote to p{number}@northfork.example.\n" for number in range(900)
    )


@dataclass
class Copy:
    user: User
    out: str = "out"

    def review(self, *flags, status=0):
        run = self.user.run("review", self.out, *flags)
        assert run.status == status, run.stderr
        return run

    def sample(self, queue="sample"):
        lines = map(json.loads, self.review("--export", "-").stdout.splitlines())
        return [line for line in lines if line["queue"] == queue]

    def mark(self, lines, *flags, status=0):
        (self.user.home / "marks.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        return self.review("--marks", "marks.jsonl", *flags, status=status)

    @property
    def clean(self):
        return self.user.home / self.out / "clean"

    @property
    def release(self):
        verdict = self.user.run("verify", self.out, "--json").json
        assert verdict["ok"]
        return verdict["release"]

    def again(self, user):
        """As it stands, in another home."""
        for name in ("config", "deal", "source", self.out):
            shutil.copytree(self.user.home / name, user.home / name)
        for note in (user.config / "deal-places").iterdir():
            note.write_text(str(user.home / "deal"))
        return Copy(user, self.out)


def clean(entries):
    return [{"id": entry["id"], "verdict": "clean"} for entry in entries]


def miss(entry, severity="high", **more):
    return {"id": entry["id"], "verdict": "miss", "severity": severity, **more}
