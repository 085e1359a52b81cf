"""Dovecot, from the mailbox to a verified copy."""

import email
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from imapclient import IMAPClient

from scrubgate import custody
from scrubgate.fetcher.mailbox import files
from scrubgate.storage import place_at, vault
from tests.jobs.running import message, readable
from tests.pull.pulling import pull, pulled, raw, reading_of, scrubbed_as_told, with_credential
from tests.pull.servers import TOKEN

ACCOUNT = "ilse@northfork.example"
ARRIVED = datetime(2024, 3, 15, 10, tzinfo=UTC)
MAIL = {
    "INBOX/1.eml": message("Ring Corwin Blakeslee on 212-555-0142.", number=1),
    "INBOX/2.eml": message("See the list.", number=2, attachment=("list.csv", b"ssn\n219-09-9999\n")),
    "Entwürfe/R&D 日本/1.eml": message("Pallets are late.", number=3),
    "2024/1.eml": message("Pallets are here.", number=4),
    'My "old" mail/1.eml': message("Pallets are gone.", number=5),
}
ON_THE_WIRE = {path: text.replace("\n", "\r\n").encode() for path, text in MAIL.items()}


@pytest.fixture(scope="module")
def mailbox(dovecot, new_user, certs):
    with dovecot.connect(ACCOUNT) as client:
        client.create_folder("Empty")
        for path, content in ON_THE_WIRE.items():
            folder = path.rpartition("/")[0].replace("/", ".")
            if folder != "INBOX":
                client.create_folder(folder)
            client.append(folder, content, msg_time=ARRIVED)
    user, url = new_user(), f"imaps://{ACCOUNT}@localhost:{dovecot.tls_port}"
    run = pull(user, url, "--ca-file", certs / "ca.crt")
    return SimpleNamespace(user=user, url=url, out=scrubbed_as_told(user, run), raw=raw(user))


def test_every_folder_comes_under_its_own_name(mailbox):
    assert mailbox.raw == ON_THE_WIRE
    deal = custody.open_deal(mailbox.user.home / "deal")
    entries = vault.opened(place_at(deal.folder / "vault"), deal.data_key).entries()
    assert {entry.modified for entry in entries} == {ARRIVED.timestamp()}


def test_the_copy_is_mail_without_its_people(mailbox):
    assert len(mailbox.out.files) == len(MAIL)
    assert {email.message_from_bytes(each)["Subject"] for each in mailbox.out.files.values()} == {"Pallets"}
    text = readable(mailbox.out.files)
    assert [value for value in ("Varnhagen", "Blakeslee", "555-0142", "219-09-9999") if value in text] == []


def test_nothing_is_marked_read_or_even_as_no_longer_new(mailbox, dovecot):
    with dovecot.connect(ACCOUNT) as client:
        client.select_folder("INBOX", readonly=True)
        assert client.get_flags([1, 2]) == {1: (b"\\Recent",), 2: (b"\\Recent",)}


def test_a_refresh_downloads_only_what_is_new(dovecot, user):
    def bodies_sent():
        return [int(line.split("body_count=")[1].split()[0]) for line in sessions() if "body_count=" in line]

    def sessions():
        return [line for line in (dovecot.folder / "mail.log").read_text().splitlines() if "(busy)" in line]

    url = f"imap://busy@127.0.0.1:{dovecot.port}"
    with dovecot.connect("busy") as client:
        client.multiappend("INBOX", [message(f"Pallet {number}.", number=number) for number in range(520)])
        assert pulled(user, url)["files"] == 520
        before = raw(user)
        client.select_folder("INBOX")
        client.delete_messages([7])
        client.expunge()
        client.append("INBOX", message("One more."))
        result = pulled(user, url)
        assert bodies_sent() == [520, 1]
    now = raw(user)
    assert (result["files"], result["unchanged_files"]) == (520, 519)
    assert b"One more." in now.pop("INBOX/521.eml") and before.pop("INBOX/7.eml") and now == before


def test_a_message_that_the_server_cannot_give_is_counted(dovecot, certs, monkeypatch):
    def as_other_servers_fail(client, uids, items, fetch=IMAPClient.fetch):
        if 6 in uids and "RFC822.SIZE" in items:
            raise IMAPClient.Error("fetch failed: [SERVERBUG] Some messages could not be fetched")
        answers = fetch(client, uids, items)
        if b"BODY[]" in answers.get(4, ()):
            answers[4][b"BODY[]"] = None
        return answers

    sent = [message(f"Pallet {number}.").replace("\n", "\r\n").encode() for number in range(1, 7)]
    with dovecot.connect("damaged") as client:
        client.multiappend("INBOX", sent)
    stored = (dovecot.folder / "mail/damaged").rglob("*,S=*")
    next(path for path in stored if b"Pallet 2." in path.read_bytes()).chmod(0)
    monkeypatch.setattr(IMAPClient, "fetch", as_other_servers_fail)
    reading = reading_of(f"imap://damaged@127.0.0.1:{dovecot.port}", certs)
    assert {file.path: b"".join(file.chunks) for file in files(reading)} == {
        f"INBOX/{uid}.eml": sent[uid - 1] for uid in (1, 3, 5)
    }
    assert reading.ending.unreadable == 3


def test_one_folder_over_starttls(mailbox, dovecot, user, certs):
    pulled(user, f"imap://{ACCOUNT}@localhost:{dovecot.port}/entw%C3%BCrfe", "--ca-file", certs / "ca.crt")
    assert list(raw(user)) == ["Entwürfe/R&D 日本/1.eml"]


def test_an_oauth_token(dovecot, user):
    with dovecot.connect("oauth") as client:
        client.append("INBOX", message("Hello."))
    assert pulled(user, f"imap://oauth@127.0.0.1:{dovecot.port}?auth=oauth", secret=TOKEN)["files"] == 1
    assert "method=XOAUTH2" in (dovecot.folder / "mail.log").read_text()


def test_quantify_gives_the_exact_size(mailbox, certs):
    flags = ("--ca-file", certs / "ca.crt", *with_credential(mailbox.user), "--json")
    remote = mailbox.user.run("quantify", mailbox.url, *flags).json
    assert (remote["files"], remote["bytes"]) == (len(MAIL), sum(map(len, ON_THE_WIRE.values())))
    assert mailbox.user.run("quantify", "deal/vault", "--deal", "deal", "--json").json == remote


def test_failures(mailbox, dovecot, user, certs):
    trusting = ("--ca-file", certs / "ca.crt")
    assert "certificate is not trusted" in pull(user, mailbox.url).error
    assert "refused the account" in pull(user, mailbox.url, *trusting, secret="not it").error
    assert "no TLS" in pull(user, f"imaps://{ACCOUNT}@localhost:{dovecot.port}", *trusting).error
    assert "is empty" in pull(user, f"{mailbox.url}/Empty", *trusting).error
    assert "No pull into" in user.run("scrub", "deal/vault", "out", "--deal", "deal").error
    assert "another source" in pull(mailbox.user, f"{mailbox.url}/INBOX", *trusting).error
