import pytest

from tests.gateway.serving import Gateway
from tests.jobs.running import User


@pytest.fixture
def own_gateway(new_user):
    """Not yet started."""
    gateway = Gateway(new_user())
    yield gateway
    gateway.kill()


@pytest.fixture(scope="session")
def gateway(tmp_path_factory):
    """Shared. It has no models; everyone may read `shared`, and only alice `alice`."""
    home = tmp_path_factory.mktemp("operator")
    gateway = Gateway(User(home, SCRUBGATE_MODELS=home / "no-models"))
    for name in ("shared", "alice"):
        (home / name).mkdir()
    yield gateway.borrowing().start(
        *("--allow-root", home / "shared", "--allow-root", f"alice={home / 'alice'}"),
        *("--allow-host", "alice=localhost:9", "--max-source-files", "50", "--max-source-gib", "0.01"),
    )
    gateway.kill()
