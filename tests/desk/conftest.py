import pytest

from tests.desk.reviewing import FLAGS, HELD, Copy, notes
from tests.jobs.running import COMPANY, User


@pytest.fixture(scope="session")
def unreviewed(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("desk"))
    files = {
        "notes.txt": notes(),
        "badge.png": (COMPANY / "hr/badge.png").read_bytes(),
        "private/plan.txt": f"{HELD} " * 20_000,
        "leave.csv": f"name,note\nIlse Varnhagen,She was diagnosed with diabetes. {HELD}\nTom Reyes,Away\n",
    }
    policy = "never_share: [private]\nprofile:\n  special_categories: hold\n"
    user.write({"policy.yaml": policy}, "config")
    user.scrub(user.write(files), *FLAGS, "--policy", "config/policy.yaml")
    return Copy(user)


@pytest.fixture(scope="session")
def windows(unreviewed):
    return unreviewed.sample()


@pytest.fixture
def copy(unreviewed, user):
    return unreviewed.again(user)
