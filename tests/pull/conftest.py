import pytest

from tests.jobs.running import User
from tests.pull import servers


@pytest.fixture(scope="session")
def certs(tmp_path_factory):
    """`ca.crt` signed the servers' certificate, which is for localhost and 127.0.0.1."""
    user = User(tmp_path_factory.mktemp("authority"))
    assert user.run("certs", "certs").status == 0
    return user.home / "certs"


def _running(kind):
    @pytest.fixture(scope="session")
    def server(certs):
        with kind(certs / "gateway") as started:
            yield started

    return server


postgres = _running(servers.Postgres)
mariadb = _running(servers.Mariadb)
dovecot = _running(servers.Dovecot)
git = _running(servers.Git)
