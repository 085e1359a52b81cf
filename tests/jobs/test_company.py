"""The example company, under each profile."""

import contextlib
import csv
import email
import email.policy
import gzip
import io
import json
import mailbox
import re
import shutil
from configparser import ConfigParser
from xml.etree import ElementTree

import pytest
import tesserocr
import zxingcpp
from PIL import Image

from scrubgate.media import faces
from scrubgate.programs import tessdata_folder
from scrubgate.sandbox.files import landlock_abi
from tests.jobs.running import COMPANY, RULES, STAND_IN, readable, tree

PEOPLE = "Marta Okonkwo Daniel Reyes Owen Tarrant Priya Raman Tobias Lindgren Helen Whitcombe Samuel Adeyemi"
PERSONAL = [
    *PEOPLE.split(),
    *("Inés", "Carvalho", "Jonas", "Brandt", "Annika", "Vöhringer", "dreyes", "praman"),
    *("078-05-1120", "219-09-9999", "555-0142", "555 0117", "555-0186", "6085550142", "5035550168"),
    *("4111 1111", "4111111111111111", "378282246310005", "DE89 3704", "DE893704", "example-only-4471"),
    *("203.0.113.58", "198.51.100.23", "192.0.2.10", "Alder Street", "Juniper Avenue", "Lindenweg"),
    *("1984-06-21", "a41f.0304", "@larkfield", "@quillhaven", "post.example"),
]
COMPANIES = ["Larkfield Supply", "Quillhaven Coffee", "Fernbrook Bakery", "LSI ships"]
MEANING = ["order 4471", "cracked hoppers", "$640", "Customer Care", "1.280,00", "retries = 3", "sshd[2101]"]


@pytest.fixture(scope="module")
def standard(new_user):
    user = new_user()
    user.lender = None
    return user.scrub(COMPANY, *RULES)


@pytest.fixture(scope="module")
def b2b(new_user):
    flags = ("--profile", "B2B", "--detectors", "rules", "--json", "--fail-on-hold")
    return new_user().scrub(COMPANY, *flags, status=3)


@pytest.fixture(scope="module")
def strict(new_user, model_folder):
    return new_user().scrub(COMPANY)


@pytest.fixture(params=["standard", "b2b", "strict"])
def job(request):
    return request.getfixturevalue(request.param)


def shown(values, text):
    """A short name turns up by chance inside base64, so it must be a whole word."""
    patterns = {
        value: f"(?<![a-z]){value}(?![a-z])" if value.isalpha() else re.escape(value) for value in values
    }
    return [value for value in values if re.search(patterns[value], text, re.IGNORECASE)]


def text_in(picture):
    return tesserocr.image_to_text(Image.open(io.BytesIO(picture)), path=str(tessdata_folder()))


def rows(job, path):
    return list(csv.DictReader(io.StringIO(job.text(path))))


def mail(job, name):
    return email.message_from_bytes(job.files[f"mail/{name}.eml"], policy=email.policy.default)


def test_people_go_and_meaning_stays(job):
    everything = [*PERSONAL, *COMPANIES, *MEANING]
    assert shown(everything, readable(tree(COMPANY))) == everything
    assert shown(PERSONAL, readable(job.files)) == []
    assert shown(MEANING, readable(job.files)) == MEANING


@pytest.mark.parametrize(
    ("profile", "companies", "city", "postcode"),
    [
        ("strict", [], STAND_IN, "537XX"),
        ("standard", [], "Madison", "537XX"),
        ("b2b", COMPANIES, "Madison", "53703"),
    ],
)
def test_what_each_profile_keeps(request, profile, companies, city, postcode):
    job = request.getfixturevalue(profile)
    customer = rows(job, "sales/customers.csv")[0]
    assert job.report["profile"]["id"] == profile
    assert shown(COMPANIES, readable(job.files)) == companies
    assert re.fullmatch(city, customer["City"])
    assert [customer[column] for column in ("State", "ZIP", "Date of Birth")] == ["WI", postcode, "1984"]


def test_formats_still_parse(job):
    order = json.loads(job.files["sales/orders.json"])["orders"][0]
    assert isinstance(order["customer"]["phone"], int)
    assert (order["order_id"], order["items"][0]["price"]) == (4471, 320.0)
    tickets = map(json.loads, job.text("support/tickets.jsonl").splitlines())
    assert [ticket["id"] for ticket in tickets] == [311, 312, 313, 314]
    assert ElementTree.fromstring(job.files["sales/invoice-4471.xml"]).findtext("total") == "1920.00"
    assert [line.split(";")[8] for line in job.text("sales/kunden.csv").splitlines()[1:]] == [
        "1.280,00",
        "342,50",
    ]
    assert gzip.decompress(job.files["it/access.log.gz"]).count(b'HTTP/1.1" ') == 4
    config = ConfigParser()
    config.read_string(job.text("it/shop.ini"))
    assert config.getint("database", "port") == 5432


def test_threads_are_still_threaded(job):
    first, reply, thanks = (mail(job, name) for name in ("1-damaged-order", "2-reply", "3-thanks"))
    assert thanks["References"].split() == [first["Message-ID"], reply["Message-ID"]]
    assert reply["In-Reply-To"] == first["Message-ID"] != reply["Message-ID"]
    assert reply["To"].addresses == first["From"].addresses
    assert (reply["Date"].datetime.time().isoformat(), reply["Date"].datetime.weekday()) == ("11:47:05", 1)
    with contextlib.closing(mailbox.mbox(job.clean / "mail/finance.mbox", create=False)) as box:
        question, answer = box
    assert answer["In-Reply-To"] == question["Message-ID"]


def test_one_person_has_one_stand_in(job):
    marta, daniel = rows(job, "hr/staff.csv")[:2]
    [copied] = mail(job, "2-reply")["Cc"].addresses
    assert (copied.display_name, copied.addr_spec) == (daniel["Employee Name"], daniel["Work Email"])
    assert marta["Employee Name"] != daniel["Employee Name"]
    [notes] = (path for path in job.files if path.startswith("notes/"))
    assert notes.endswith(f" review with {daniel['Employee Name']}.md")
    for path in (notes, "it/backup.sh", "support/team.html", "support/tickets.jsonl"):
        assert daniel["Employee Name"] in job.text(path)


def test_held_attachment_is_replaced_by_a_note(job):
    _, table, picture, note = mail(job, "2-reply").iter_parts()
    assert picture.get_content().startswith(b"\x89PNG")
    assert table.get_content().startswith("order,contact name,phone,street,item,quantity")
    assert "attachment was removed" in note.get_content()


def test_the_badge_ships_without_its_owner(job):
    raw, clean = (COMPANY / "hr/badge.png").read_bytes(), job.files["hr/badge.png"]
    words = ["Daniel", "Reyes", "0186", "Warehouse", "reception"]
    assert shown(words, text_in(raw)) == words
    assert shown(words, text_in(clean)) == ["Warehouse", "reception"]
    assert [len(zxingcpp.read_barcodes(Image.open(io.BytesIO(each)))) for each in (raw, clean)] == [1, 0]
    assert job.report["privacy"]["media"] == {"facesBlurred": "<11", "codesCovered": "<11"}
    assert "handwriting_unread" in job.report["dataCard"]["limitations"]


def test_only_the_printer_file_and_the_sensitive_row_are_held(standard, strict):
    assert standard.holds == {("mail/2-reply.eml", "part"): "unsupported_format"}
    assert strict.holds == {**standard.holds, ("hr/staff.csv", "record"): "sensitive_held:health"}
    assert len(strict.files) == len(tree(COMPANY))
    notes = [row["Notes"] for row in rows(standard, "hr/staff.csv")]
    assert "epilepsy" in notes.pop(2)
    assert [row["Notes"] for row in rows(strict, "hr/staff.csv")] == notes


def test_held_names_the_row_and_the_flag(strict):
    listing = strict.user.run("held", "out", COMPANY).stdout
    assert "hr/staff.csv (record 3)" in listing
    assert "mail/2-reply.eml (part 3)" in listing
    assert "--release sensitive_held:health" in listing


def test_nothing_from_the_files_is_printed_logged_or_reported(job):
    reports = {path: data for path, data in tree(job.folder).items() if path[6:] not in job.files}
    assert (len(reports), len(job.run.service_logs)) == (6, 6)
    del reports["clean/__report__/manifest.jsonl"]  # It lists the clean paths.
    said = "\n".join([job.run.stdout, job.run.stderr, readable(reports), *job.run.service_logs])
    names = [path.name for path in COMPANY.rglob("*.*")]
    assert shown([*PERSONAL, *COMPANIES, *names, "epilepsy"], said) == []


def test_report_says_what_ran(standard, strict):
    assert standard.report["engine"]["mode"] == "rules"
    assert standard.report["engine"]["models"] == {"faces": faces.MODEL_SHA256}
    assert strict.report["engine"]["mode"] == "ensemble"
    assert set(strict.report["engine"]["models"]) == {"ner-a", "ner-b", "detector_c", "faces"}
    for confinement in strict.report["provenance"]["confinement"].values():
        assert all(confinement[each] for each in ("noNewPrivs", "seccomp", "rlimits", "networkDenied"))
        assert (confinement["landlockAbi"], confinement["egressPinned"]) == (landlock_abi(), False)


def test_summary(standard, b2b):
    assert standard.run.stdout.startswith("Shipped 17 of 17 files")
    assert "Media: 2 pictures cleaned, 1 face blurred, 1 machine-readable code covered" in standard.run.stdout
    assert "1 part, unsupported_format: " in standard.run.stdout
    assert str(standard.user.config / "signing.pub") in standard.run.stdout
    stored = json.loads((b2b.folder / "scrub-report.json").read_bytes())
    assert b2b.run.json.items() > stored.items()
    assert stored["shipped"] == {"files": 17, "bytes": sum(map(len, b2b.files.values()))}


def test_job_leaves_only_its_output_and_keys(job):
    assert set(job.user.home.iterdir()) == {job.folder, job.user.config.parent, job.user.scratch}
    assert list(job.user.scratch.iterdir()) == []


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("change", "path", "status"),
    [
        (lambda path: path.touch(), "it/shop.ini", 0),
        (flip, "it/shop.ini", 1),
        (flip, "__report__/deid_report.json", 1),
        (flip, "__report__/deid_report.html", 1),
        (flip, "__report__/manifest.jsonl", 1),
        (lambda path: path.touch(), "it/added.txt", 1),
        (lambda path: path.unlink(), "it/shop.ini", 1),
    ],
)
def test_verify(standard, tmp_path, change, path, status):
    copy = shutil.copytree(standard.folder, tmp_path / "copy")
    change(copy / "clean" / path)
    assert standard.user.run("verify", copy).status == status


def test_a_recipient_verifies_with_the_senders_key(standard, user):
    assert "have not trusted" in user.run("verify", standard.clean).error
    assert (
        user.run("verify", standard.clean, "--public-key", standard.user.config / "signing.pub").status == 0
    )


def test_held_without_the_jobs_key_gives_reasons_but_no_names(standard, b2b, user):
    for stranger in (user, b2b.user):
        run = stranger.run("held", standard.folder, COMPANY, "--json")
        assert [(hold["file"], hold["reason"]) for hold in run.json["holds"]] == [
            (None, "unsupported_format")
        ]
        assert (run.status, "same XDG_CONFIG_HOME" in run.stderr) == (0, True)
    assert not user.config.exists()


def test_held_with_another_source(standard):
    run = standard.user.run("held", "out", COMPANY / "it")
    assert "is not this job's SOURCE" in run.stderr
    assert "(name unknown)" in run.stdout
