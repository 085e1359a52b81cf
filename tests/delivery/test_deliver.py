"""One copy of many formats, delivered to two buyers and then refreshed."""

import csv
import email as mail
import gzip
import io
import json
import random
import re
import shutil
import sqlite3
import subprocess
import zipfile

import openpyxl
import pydicom
import pytest

from deid_engine.identity.carried import Carried
from scrubgate import custody, ledger, signing_key, verification
from scrubgate.delivery import keeping, record
from scrubgate.errors import JobFailure
from scrubgate.sealed_map import DealKeys
from scrubgate.storage import place_at
from tests.benchmarks.company import people_of
from tests.deletion.asking import typing
from tests.delivery.selling import SENTENCE, Sale, age_key, deliver, release, released, table, trace, unpacked
from tests.jobs.running import RULES, STAND_IN, mbox, message, tree
from tests.jobs.test_pdf import letter, zipped

ILSE, CORWIN = (
    ("Ilse Varnhagen", "ilse.varnhagen@northfork.example"),
    ("Corwin Blakeslee", "corwin@tidewater.example"),
)
PEOPLE = [ILSE, CORWIN, *((each.name, f"p{each.number}@northfork.example") for each in people_of(200))]
NEWCOMER = ("Tamsin Oyelaran", "tamsin@northfork.example")
DIGITS = re.compile(rb"(?<=[0-9a-f]{10})[0-9a-f]{6}")


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (("full name", "amount"), (ILSE[0], 12.5), (CORWIN[0], 7)):
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def scan(address):
    """No mark is ever put into DICOM."""
    dataset, file = pydicom.Dataset(), io.BytesIO()
    dataset.SOPClassUID, dataset.SOPInstanceUID = pydicom.uid.CTImageStorage, "1.2.3.4"
    dataset.StudyDescription = f"For {address}"
    dataset.save_as(file, implicit_vr=True, little_endian=True, enforce_file_format=True)
    return file.getvalue()


def repository(folder):
    (folder / "owners.md").write_text(f"Ask {ILSE[1]} first.\n")
    who = ("-c", f"user.name={ILSE[0]}", "-c", f"user.email={ILSE[1]}")
    for command in (("init", "-q"), ("add", "."), (*who, "commit", "-qm", "Name an owner")):
        subprocess.run(["git", "-C", folder, *command], check=True)


@pytest.fixture(scope="module")
def copy(new_user):
    user = new_user()
    source = user.write(
        {
            "people.csv": table(PEOPLE),
            "Ilse Varnhagen/notes.txt": "Ilse Varnhagen wrote on March 1, 2024.\r\n",
            "access.log.gz": gzip.compress(
                f"2024-03-01T10:00:00Z 81.2.69.142 login {ILSE[1]}\n".encode() * 3
            ),
            "mail.mbox": mbox("Ask Ilse Varnhagen.", "Done."),
            "letter.eml": message("See the letter.", attachment=("a.zip", zipped("letter.pdf", letter()))),
            "team.zip": zipped("Ilse Varnhagen.csv", table([ILSE, CORWIN])),
            "orders.xlsx": workbook(),
            "prices.csv": "item,count\npallet,4\n",
            "scan.dcm": scan(PEOPLE[2][1]),
            "code/owners.md": "",
        }
    )
    repository(source / "code")
    (source / "empty").mkdir()
    with sqlite3.connect(source / "shop.sqlite") as database:
        database.execute("CREATE TABLE customers (email TEXT PRIMARY KEY, full_name TEXT)")
        database.executemany("INSERT INTO customers VALUES (?, ?)", [each[::-1] for each in (ILSE, CORWIN)])
    return released(user, source, "--linkage")


@pytest.fixture(scope="module")
def acme(copy):
    return Sale(copy.user, "Acme")


@pytest.fixture(scope="module")
def birch(copy, acme):
    return Sale(copy.user, "Birch")


@pytest.fixture(scope="module")
def refresh(copy, birch):
    user = copy.user
    files = {"people.csv": table([*PEOPLE, NEWCOMER]), "scan.dcm": scan(CORWIN[1])}
    released(user, user.write(files, "later"), out="out2")
    return Sale(user, "ACME", "out2")


def rows(copy):
    return list(csv.reader(io.StringIO(copy.text("people.csv"))))[1:]


def test_age_and_tar_unpack_what_verify_accepts(copy, acme):
    verdict = copy.user.run("verify", acme.folder, "--json").json
    assert (verdict["ok"], verdict["files"]) == (True, len(copy.files))
    assert verdict["release"] and verdict["delivery"]["buyer"] == "Acme"
    assert verdict["delivery"]["leaves"]["merkleRoot"] == acme.result["merkle_root"]
    assert [each.name for each in acme.folder.iterdir()] == ["clean"]
    assert (acme.clean / "empty").is_dir()
    assert (acme.clean / "people.csv").stat().st_mtime == (copy.clean / "people.csv").stat().st_mtime


def test_text_changes_only_in_the_ends_of_its_stand_ins(copy, acme, birch):
    for path in ("people.csv", "mail.mbox", "code/owners.md", "__linkage__/people.jsonl"):
        forms = [each.files[path] for each in (copy, acme, birch)]
        assert len(set(forms)) == 3
        assert len({DIGITS.sub(b"", each) for each in forms}) == 1
    assert acme.files["prices.csv"] == copy.files["prices.csv"]
    for column in zip(*rows(copy), strict=True), zip(*rows(acme), strict=True):
        names, emails, notes = column
        assert all(re.fullmatch(STAND_IN, name) for name in names)
        assert (len(set(emails)), set(notes)) == (len(PEOPLE), {SENTENCE})


def test_a_person_has_one_spelling_in_every_format_and_path(copy, acme):
    name, email, _ = rows(acme)[0]
    assert name != rows(copy)[0][0] and email != rows(copy)[0][1]
    assert acme.text(f"{name}/notes.txt").startswith(name)
    assert email in gzip.decompress(acme.files["access.log.gz"]).decode()
    assert email in acme.text("mail.mbox") and email in acme.text("__linkage__/people.jsonl")
    assert email in zipfile.ZipFile(acme.clean / "team.zip").read(f"{name}.csv").decode()
    assert list(openpyxl.load_workbook(acme.clean / "orders.xlsx").active.values)[1] == (name, 12.5)
    assert (email, name) in sqlite3.connect(acme.clean / "shop.sqlite").execute("SELECT * FROM customers")
    git = ["git", "--no-optional-locks", "-C", acme.clean / "code"]
    assert subprocess.check_output([*git, "log", "--format=%ae"], text=True) == f"{email}\n"
    assert subprocess.check_output([*git, "status", "--short"]) == b""
    [_, attached] = email_parts(acme.files["letter.eml"])
    pdf = zipfile.ZipFile(io.BytesIO(attached)).read("letter.pdf")
    assert name in subprocess.check_output(["pdftotext", "-", "-"], input=pdf).decode()


def email_parts(content):
    return [part.get_payload(decode=True) for part in mail.message_from_bytes(content).get_payload()]


def test_a_stand_in_that_cannot_be_marked_everywhere_is_marked_nowhere(copy, acme):
    assert acme.files["scan.dcm"] == copy.files["scan.dcm"]
    assert rows(acme)[2][1] == rows(copy)[2][1]
    assert rows(acme)[2][1].encode() in acme.files["scan.dcm"]


def test_the_summary_and_the_signed_leaves_say_which_files_are_marked(acme):
    leaves = list(map(json.loads, (acme.clean / "__report__/leaves.jsonl").read_text().splitlines()))
    assert [leaf["path"] for leaf in leaves if leaf.get("marked")] == acme.result["marked"]
    assert [path for path in acme.result["unmarked"] if ".git/" not in path and path[0] != "_"] == [
        "prices.csv",
        "scan.dcm",
    ]
    assert sum(leaf["path"] == "people.csv" and "record" in leaf for leaf in leaves) == len(PEOPLE)
    assert acme.result["refused_files"] == 0


def test_a_refresh_joins_with_what_the_buyer_has(acme, refresh):
    assert (acme.result["copy_version"], refresh.result["copy_version"]) == (1, 2)
    assert rows(refresh)[:-1] == rows(acme)
    assert refresh.result["split_stand_ins"] == 2  # An address and its domain, now also in a DICOM file.
    assert "only the start of the digits matches" in refresh.stderr


def test_a_known_key_under_a_new_name_is_warned_of(copy, acme, birch, refresh, tmp_path):
    """All three sales are to one key."""
    assert "has had packages as 'Acme'. 'Birch' gets other marks" in " ".join(birch.stderr.split())
    assert "has had packages" not in acme.stderr + refresh.stderr
    deal = copy.user.home / "deal"
    assert keeping.other_names(deal, "Acme.", acme.result["recipient"]) == ["ACME", "Birch"]
    assert keeping.other_names(deal, "Acme.", age_key(tmp_path)[1]) == []


def test_a_copy_from_before_an_exclusion_is_refused_before_the_job(copy, acme):
    user = copy.user
    deal = shutil.copytree(user.home / "deal", user.home / "excluding")
    assert typing(user, ILSE[1], "lookup", "--deal", deal, "--exclude").returncode == 0
    before = tree(deal)
    run = deliver(user, "Acme", "late.age", deal=deal)
    assert run.status == 1 and "excluded after this copy was made" in run.error and "scrub" in run.error
    assert tree(deal) == before and not (user.home / "late.age").exists()
    with pytest.raises(JobFailure, match="excluded after"):
        keeping.require_current(deal, place_at(copy.clean))


@pytest.mark.parametrize("change", ["excluded", "replaced"])
def test_what_changes_while_the_job_runs_stops_the_record(copy, acme, tmp_path, change):
    deal = shutil.copytree(copy.user.home / "deal", tmp_path / "deal")
    kept = deal / "deliveries" / acme.result["id"]
    files = tree(kept)
    shutil.rmtree(kept)
    if change == "excluded":
        ledger.append(deal, "exclusion", {})
    else:
        shutil.copytree(copy.folder, tmp_path / "out")
        release(copy.user, tmp_path / "out", deal, consent=[])
    with pytest.raises(JobFailure, match=change):
        keeping.commit(deal, files, acme.result["scrubbed_at"])
    assert not kept.exists()


def test_the_lookup_key_gives_each_deliverys_spelling(copy, acme, birch, refresh):
    deal = copy.user.home / "deal"
    salt = DealKeys(custody.open_deal(deal).data_key).salt

    def spelled(sale, stand_in):
        return record.spellings_in(tree(deal / "deliveries" / sale.result["id"]), salt).of(stand_in)

    for sale in (acme, birch):
        assert [spelled(sale, each) for each in rows(copy)[0][:2]] == [[each] for each in rows(sale)[0][:2]]
    assert {rows(copy)[1][1], rows(acme)[1][1]} <= set(spelled(refresh, rows(copy)[1][1]))
    assert rows(acme)[0][0][6:16].encode() not in b"".join(tree(deal / "deliveries").values())
    assert [each["facts"]["buyer"] for each in ledger.read(deal).entries] == ["Acme", "Birch", "ACME"]


def test_a_shuffled_tenth_that_a_spreadsheet_saved_is_traced(copy, birch, refresh):
    book = openpyxl.Workbook()
    for row in random.Random(1).sample(rows(birch), len(PEOPLE) // 10):
        book.active.append([each.upper() for each in reversed(row)])
    book.save(copy.user.home / "leak.xlsx")
    [match] = trace(copy.user, "leak.xlsx")["matches"]
    assert (match["buyer"], match["copy_version"], match["id"]) == ("Birch", 1, birch.result["id"])
    assert 0 < match["false_match_probability"] < 1e-100


def test_trace_tells_versions_apart_and_names_each_buyer_of_a_mixture(copy, birch, refresh):
    lines = [";".join(row) for row in (*rows(refresh)[-5:], *rows(birch)[10:13])]
    copy.user.write({"mixed.csv": "\r\n".join(lines).encode("utf-16")}, ".")
    said = copy.user.run("trace", "mixed.csv", "--deal", "deal").stdout
    assert re.findall("Buyer: (.*)\nVersion: (.)", said) == [("ACME", "2"), ("Birch", "1")]


def test_nobody_is_named_for_unmarked_unrelated_or_unreadable_files(copy, birch):
    files = {
        "unmarked.csv": copy.files["people.csv"],
        "source.csv": table(PEOPLE),
        "noise": random.Random(1).randbytes(999),
    }
    said = copy.user.run("trace", copy.user.write(files, "strays"), "--deal", "deal")
    assert said.status == 0
    assert said.stdout.startswith("Cannot tell") and "could not be read" in said.stdout


def test_reconcile_names_the_files_and_records_that_differ(copy, acme, user):
    key = ("--public-key", copy.user.config / "signing.pub")
    assert user.run("reconcile", acme.folder, *key).stdout.startswith("Reconciled")
    clean = shutil.copytree(acme.clean, user.home / "received")
    lines = acme.text("people.csv").splitlines(keepends=True)
    lines[7] = lines[7].replace("Thank", "Thanks")
    (clean / "people.csv").write_text("".join([*lines[:3], *lines[4:], "a,b,c\n"]))
    (clean / "prices.csv").rename(clean / "costs.csv")
    run = user.run("reconcile", clean, *key)
    assert run.status == 1
    assert run.stdout.splitlines() == [
        "missing: prices.csv",
        "changed: people.csv",
        "  missing record: 3",
        "  changed record: 7",
        f"  extra record: {len(PEOPLE)}",
        "extra: costs.csv",
    ]
    assert not user.config.exists()


def test_one_record_is_proved_without_the_copy(copy, acme):
    user = copy.user
    proof = user.run("reconcile", acme.folder, "--prove", "people.csv", "5").json
    assert [text for _, text in proof["fields"]] == rows(acme)[4]
    user.write(
        {"proof.json": json.dumps(proof), "forged.json": json.dumps(proof).replace("Thank", "Blame")}, "."
    )
    assert (
        "record 5 of people.csv was delivered to Acme"
        in user.run("reconcile", "--proof", "proof.json").stdout
    )
    assert "does not lead to the signed Merkle root" in user.run("reconcile", "--proof", "forged.json").error


@pytest.mark.parametrize("name", ["delivery.json", "leaves.jsonl", "release.json", "manifest.jsonl"])
def test_no_part_of_the_chain_can_be_swapped_or_dropped(copy, acme, refresh, tmp_path, name):
    keys = [signing_key.read_public_key(copy.user.config / "signing.pub")]
    clean = shutil.copytree(acme.clean, tmp_path / "clean")
    shutil.copy(refresh.clean / "__report__" / name, clean / "__report__")
    assert not verification.verify(clean, keys).ok
    (clean / "__report__" / name).unlink()
    assert not verification.verify(clean, keys).ok


BROKEN_APPLY = """

def _broken(self, text, hint, working=Applier._next_segment):
    stray = " oda@brekke.example" * ("wrote" in text)
    return [edit._replace(replacement=edit.replacement + stray) for edit in working(self, text, hint)]


Applier._next_segment = _broken
"""


@pytest.fixture(scope="module")
def small(new_user):
    user = new_user()
    files = {"people.csv": table([ILSE, CORWIN]), "notes.txt": "Ilse Varnhagen wrote on March 1, 2024.\n"}
    files["mail.eml"] = message("For you.", attachment=("notes.txt", files["notes.txt"].encode()))
    return user.scrub(user.write(files), *RULES, "--deal", "deal")


def test_only_a_released_and_unchanged_copy_is_delivered(small):
    user = small.user

    def refusal(out="out", deal="deal"):
        run = deliver(user, "Acme", "refused.age", out=out, deal=deal)
        assert run.status == 1 and not (user.home / "refused.age").exists()
        return run.error

    shutil.copytree(small.folder, user.home / "early")
    (user.home / "early/clean/__report__/release.json").unlink(missing_ok=True)
    assert "has not been released" in refusal("early")
    release(user)
    shutil.copytree(small.folder, user.home / "edited")
    (user.home / "edited/clean/notes.txt").write_text("Ilse Varnhagen\n")
    assert "notes.txt has changed" in refusal("edited")
    custody.open_deal(user.home / "other")
    assert "not one of the deal" in refusal(deal="other")
    assert not list((user.home / "deal").glob("deliveries/*"))


def test_health_data_waits_for_consent(copy):
    shutil.copytree(copy.folder, copy.user.home / "unconsented")
    release(copy.user, "unconsented")
    run = deliver(copy.user, "Acme", "p.age", out="unconsented")
    assert run.status == 1 and "no consent" in run.error


@pytest.mark.parametrize(
    ("package", "buyer", "recipient", "said"),
    [
        ("source/notes.txt", "Acme", None, "never overwritten"),
        ("out/clean/p.age", "Acme", None, "inside OUT"),
        ("p.age", " ", None, "buyer's name"),
        ("p.age", "Acme", "age1" + "q" * 58, "whole age public key"),
        ("p.age", "Acme", "AGE-SECRET-KEY-1QQQQ", "private key"),
    ],
)
def test_wrong_usage_is_refused_at_once(small, package, buyer, recipient, said):
    run = deliver(small.user, buyer, package, recipient=recipient)
    assert run.status == 2 and said in run.error and "qqqq" not in run.error.lower()


def test_a_marked_file_that_the_gates_refuse_never_ships(small):
    user = small.user
    release(user)
    working = dict(user.environment)
    with (user.modified_packages() / "scrubgate/parser/visitors.py").open("a") as code:
        code.write(BROKEN_APPLY)
    sale = Sale(user, "Acme")
    user.environment = working
    assert (sale.result["refused_files"], sale.result["marked"]) == (1, ["mail.eml", "people.csv"])
    assert email_parts(sale.files["mail.eml"]) == email_parts(small.files["mail.eml"])
    assert sale.files["notes.txt"] == small.files["notes.txt"]
    assert rows(sale)[0][0] == rows(small)[0][0] and rows(sale)[1][0] != rows(small)[1][0]


def test_out_and_the_package_may_be_on_a_bucket(small, s3, tmp_path):
    user, bucket = small.user, s3.new_bucket()
    user.environment |= s3.environment
    release(user)
    s3.put(f"{bucket}/out", tree(small.folder))
    said = deliver(user, "Birch", f"{bucket}/for/birch.age", out=f"{bucket}/out").stdout
    assert said.startswith("Delivered version 1 to Birch") and "in 3 of 3 files" in said
    [package] = s3.tree(f"{bucket}/for").values()
    assert user.run("verify", unpacked(package, age_key(user.home)[0], tmp_path / "got")).status == 0
    assert "never overwritten" in deliver(user, "Birch", f"{bucket}/for/birch.age").error
    s3.put(f"{bucket}/out", {"clean/notes.txt": b"Ilse Varnhagen\n"})
    assert "has changed" in deliver(user, "Birch", f"{bucket}/again.age", out=f"{bucket}/out").error


def test_a_copy_on_a_bucket_is_refused_once_its_release_is_replaced(small, s3):
    user, bucket = small.user, s3.new_bucket()
    user.environment |= s3.environment
    release(user, consent=["consumer_health"])
    s3.put(f"{bucket}/out", tree(small.folder))
    release(user, consent=[])
    before = tree(user.home / "deal"), s3.tree(bucket)
    run = deliver(user, "Birch", f"{bucket}/birch.age", out=f"{bucket}/out")
    assert run.status == 1 and "withdrawn or replaced" in run.error
    assert (tree(user.home / "deal"), s3.tree(bucket)) == before


def test_surrogates_pass_the_gates_unmarked_and_are_on_record(user):
    user.write({"p.yaml": "profile: {surrogates: realistic}\n"}, ".")
    copy = released(user, user.write({"people.csv": table([ILSE, CORWIN])}), "--policy", "p.yaml")
    sale, deal = Sale(user, "Acme"), user.home / "deal"
    assert sale.files == copy.files and "cannot be traced" in sale.stderr
    salt = DealKeys(custody.open_deal(deal).data_key).salt
    carried = Carried.unpacked(salt, (deal / "deliveries" / sale.result["id"] / "carried.bin").read_bytes())
    assert carried.has(rows(copy)[0][0])
