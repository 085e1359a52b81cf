"""`pull --launcher docker`, from servers that the test starts on a network of its own."""

import secrets

import pytest

from tests.jobs.running import message, readable
from tests.pull import servers
from tests.pull.pulling import pull, pulled, query, raw, scrubbed_as_told
from tests.storage.server import S3Server

STAFF = "CREATE TABLE staff (name text); INSERT INTO staff VALUES ('Ilse Varnhagen')"


@pytest.fixture(scope="module")
def site(docker_client, new_user):
    """A user, this machine's address on the network, and the flags that trust a certificate for it."""
    network = docker_client.networks.create(f"pull-{secrets.token_hex(4)}")
    user, host = (
        new_user(SCRUBGATE_DOCKER_NETWORK=network.name),
        network.attrs["IPAM"]["Config"][0]["Gateway"],
    )
    assert user.run("certs", "certs", "--host", host).status == 0
    yield user, host, ("--launcher", "docker", "--ca-file", "certs/ca.crt")
    network.remove()


def test_postgresql_through_a_pinned_container_and_then_a_scrub(site):
    user, host, flags = site
    with servers.Postgres(user.home / "certs/gateway", host) as postgres:
        url = postgres.database("hr", STAFF)
        run = pull(user, url, *flags)
        assert pulled(user, url, *flags)["egress_pinned"]
    assert query(raw(user)["public/staff.sqlite"], "SELECT name FROM staff") == [("Ilse Varnhagen",)]
    assert "Varnhagen" not in readable(scrubbed_as_told(user, run).files)


def test_a_mailbox(site):
    user, host, flags = site
    with servers.Dovecot(user.home / "certs/gateway", host) as dovecot:
        with dovecot.connect("ilse") as client:
            client.append("INBOX", message("Hello."))
        assert pulled(user, f"imaps://ilse@{host}:{dovecot.tls_port}", *flags, deal="mail")["files"] == 1


def test_a_bucket(site, tmp_path):
    user, host, flags = site
    with S3Server(tmp_path, host) as s3:
        s3.put(bucket := s3.new_bucket(), {"note.txt": "Hello."})
        key = f"aws_access_key_id={s3.access_key}\naws_secret_access_key={s3.secret_key}"
        pulled(user, f"{bucket}?endpoint={s3.endpoint}", *flags, "--no-tls", secret=key, deal="bucket")
    assert raw(user, "bucket") == {"note.txt": b"Hello."}
