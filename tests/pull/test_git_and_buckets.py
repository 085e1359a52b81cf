"""A git remote and a bucket, from the server to a verified copy."""

import socket
import subprocess

import pytest

from tests.jobs.running import readable, tree
from tests.pull.pulling import pull, pulled, raw, scrubbed_as_told
from tests.pull.servers import TOKEN

STAFF = "name,email\nIlse Varnhagen,ilse.varnhagen@northfork.example\n"


@pytest.fixture(scope="module")
def shop(git):
    git.git("shop", "init", "-q", "-b", "main")
    for content in ("DB_PASSWORD=Zq8vR2mXk41p\n", "DB_HOST=localhost\n"):
        (git.folder / "shop/settings.env").write_text(content)
        git.git("shop", "add", ".")
        git.git("shop", "commit", "-qm", "Change the settings")
    git.git("shop", "tag", "-am", "First", "v1", "HEAD~")
    git.git("shop", "branch", "next")
    return f"git://127.0.0.1:{git.port}/shop"


def test_a_repository_is_scrubbed_with_its_history(shop, user):
    out = scrubbed_as_told(user, pull(user, shop, secret=None))
    for name, bundle in (("before", raw(user)["shop.bundle"]), ("after", out.files["shop.bundle"])):
        user.write({f"{name}.bundle": bundle}, ".")
        subprocess.run(["git", "clone", "-q", "--mirror", f"{name}.bundle", name], cwd=user.home, check=True)
    before, after = (
        subprocess.check_output(["git", "log", "--all", "-p", "--decorate"], cwd=user.home / name, text=True)
        for name in ("before", "after")
    )
    assert after.count("Change the settings") == 2 and "tag: v1" in after and "next" in after
    for value in ("Zq8vR2mXk41p", "Varnhagen"):
        assert value in before and value not in after


def test_a_refresh_keeps_the_bundle_until_a_ref_moves(shop, git, user, certs):
    arguments = (user, f"https://localhost:{git.web.server_port}/shop", "--ca-file", certs / "ca.crt")
    pulled(*arguments, secret=TOKEN)
    first = raw(user)
    git.git("shop", "-c", "pack.compression=1", "repack", "-qadF")
    assert pulled(*arguments, secret=TOKEN)["unchanged_files"] == 1 and raw(user) == first
    git.git("shop", "branch", "later")
    assert pulled(*arguments, secret=TOKEN)["unchanged_files"] == 0
    assert b"refs/heads/later" in raw(user)["shop.bundle"]


def test_git_failures(shop, git, user, certs):
    site, trusting = f"https://localhost:{git.web.server_port}", ("--ca-file", certs / "ca.crt")
    assert "certificate is not trusted" in pull(user, f"{site}/shop", secret=TOKEN).error
    assert "refused the account" in pull(user, f"{site}/shop", *trusting, secret=None).error
    assert "no such" in pull(user, f"{site}/absent", *trusting, secret=TOKEN).error
    assert "no such" in pull(user, f"{shop}s", secret=None).error
    git.git("shop256", "init", "-q", "--object-format=sha256")
    git.git("shop256", "commit", "-qm", "Begin", "--allow-empty")
    assert "SHA-256" in pull(user, f"{shop}256", secret=None).error
    with socket.create_server(("127.0.0.2", git.web.server_port)) as elsewhere:
        git.web.moved_to = f"https://127.0.0.2:{git.web.server_port}/shop/info/refs"
        assert "points to another host" in pull(user, f"{site}/moved", *trusting, secret=TOKEN).error
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()


def test_a_bucket_with_its_own_credential(s3, new_user):
    source, files = (
        s3.new_bucket(),
        {"in/staff.csv": STAFF, "in/a b/100%.txt": "Pallets.", "other.txt": "No."},
    )
    s3.put(source, files)
    user = new_user(**s3.environment | {"AWS_SECRET_ACCESS_KEY": "the vault's, which is wrong here"})
    key = f"[work]\naws_access_key_id = {s3.access_key}\naws_secret_access_key = {s3.secret_key}"
    out = scrubbed_as_told(user, pull(user, f"{source}/in", secret=key))
    assert set(out.files) == {"staff.csv", "a b/100%.txt"} and "Varnhagen" not in readable(out.files)
    assert s3.secret_key not in readable(tree(user.home / "deal") | tree(out.folder))
    assert "refused the account" in pull(user, f"{source}/in", secret=None).error
    assert "no such" in pull(user, f"{source}x", secret=key, deal="another").error


def test_a_vault_in_a_bucket_is_refreshed_and_mended(s3, bucket, user):
    place, large = f"{s3.new_bucket()}/vault", b"0123456789" * 300_000
    s3.put(bucket, {"staff.csv": STAFF, "large.txt": large, "note.txt": "One."})
    assert pulled(user, bucket, place, secret=None)["bytes"] == len(STAFF) + len(large) + 4
    s3.put(bucket, {"note.txt": "Two."})
    assert pulled(user, bucket, place, secret=None)["unchanged_files"] == 2
    expected = {"staff.csv": STAFF.encode(), "large.txt": large, "note.txt": b"Two."}
    assert raw(user, place=place) == expected

    damaged = max(s3.tree(place).items(), key=lambda each: len(each[1]))[0]
    s3.put(place, {damaged: "rot"})
    assert pulled(user, bucket, place, secret=None)["unchanged_files"] == 0
    assert raw(user, place=place) == expected
    assert "inside the source" in pull(user, bucket, f"{bucket}/vault", secret=None).error
