"""The red-team set: the owner, planted as real data carries it, through the real command."""

import base64
import io
import json
import re
import zipfile

import pymupdf
import pytest
import xlsxwriter

from tests.jobs.running import User, readable, tree

TERMS = """\
# The seller
Larkfield Freight Systems, Inc.
Quillpay
Summit
lfsys.example
Maren Oakhurst
Tobiah Vantreese
"""
# This profile keeps companies and domains, and no model runs, so only the owner's pass can remove these.
FLAGS = ("--profile", "b2b", "--detectors", "rules", "--owner-terms", "terms.txt")
POLICY = "allow_terms: [Quillpay]\nfields:\n  memo: keep\n"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


# Each source has its planted forms between «», and words that must stay between ‹›.
TEXTS = {
    "mail/1.eml": (
        "From: a@northfork.example\nTo: b@tidewater.example\nDate: Fri, 15 Mar 2024 10:00:00 +0000\n"
        "Subject: ‹Rates from› «LARKFIELD FREIGHT»\nContent-Transfer-Encoding: quoted-printable\n\n"
        "‹We met at the summit of the hill.› «Lark=\nfield» ‹agrees›, says «M. Oakhurst».\n"
        "Ask «tobiah» or «Vantresse».\n\nThanks,\n«TV»\n«www.lfsys.example»\n"
    ),
    "tables/vendors.csv": (
        "item,memo,amount\n‹pallets›,‹paid by› «Quillpay»,12\n‹tape›,«Oakhurst» ‹approved›,7\n"
        "«LFS»-1042,«Larkfeild Frieght»,3\n‹labels›,«summit»,9\n"
    ),
    "chat/general.json": (
        '[{"text": "‹deploy› to #«quill-pay»", "tenant": "«larkfield_freight»"},\n'
        ' {"text": "fine by me, «M.O.»", "«larkfield»Tier": "‹gold›", "who": "«\\u004fakhurst»"}]'
    ),
    "code/client.py": (
        "class «LarkfieldFreight»‹Client›:\n    «QUILLPAY»_URL = 'https://«api.eu.lfsys.example»/v1'\n"
        "    db = 'my«larkfield»db'  # «moakhurst»: ‹retry twice›\n    schema = '«summit»_prod'\n"
    ),
    "site/about.html": (
        "<html><head><title>«L a r k f i e l d»</title></head><body><p>«Quill<b>pay»</b> ‹is ours›. "
        "«&#76;arkfield» and «L\u0430rkfi\u0435ld» and «Qu1llp4y»</p>"
        '<a href="/?q=«Larkfield%20Freight»">‹more›</a>'
        '<img alt="«Summit» logo" src="/«lfsys»-logo.png"></body></html>'
    ),
    "logs/app.log": (
        f"INFO ‹connected› to «db1.lfsys.example»\nINFO tenant «{encoded('tenant Larkfield one')}»\n"
        "WARN «\uff31\uff55\uff49\uff4c\uff4c\uff50\uff41\uff59» ‹is slow›\n"
    ),
    "notes/deal.txt": (
        '«Larkfield Freight Systems, Inc». ("«LKFD»") ‹sells to Tidewell Ltd›. «LKFD» ‹pays the freight›.\n'
    ),
    "«Quillpay» ‹plans›/«larkfield-freight»_‹budget›.txt": "‹Nothing here.›\n",
    "«OakhurstM»/«LFS» ‹review›.txt": "‹Nor here.›\n",
}
# A bar is where the text is cut into runs.
PARAGRAPH = "‹Prepared for› «Lark|fi|eld Freight» ‹by› «Oak|hurst»"
SHEET, CELLS = "«Quillpay» ‹fees›", ("‹account›", "«LarkfieldFreight»Ops", "«Vantreese, Tobiah»")
MEMBER, MEMBER_TEXT = "«lfsys»-‹backup›/«quill_pay».txt", "‹restored from› «nas.lfsys.example»"
PAGE, TITLE = "‹Invoice from› «Larkfield\nFreight Systems», «QuillPay» ‹terms›", "«L.F.S.» ‹invoice›"
MARKED = (
    PAGE,
    TITLE,
    *TEXTS,
    *TEXTS.values(),
    PARAGRAPH.replace("|", ""),
    SHEET,
    *CELLS,
    MEMBER,
    MEMBER_TEXT,
)
FORMS = [form for text in MARKED for form in re.findall("«(.*?)»", text, re.DOTALL)]
STAYING = [words for text in MARKED for words in re.findall("‹(.*?)›", text)]
GIVEAWAY = re.compile("(?i)lark|[^f]ield|quil|llp|lfs|oakh|hurst|vantr|tobiah|maren")


def plain(text):
    return re.sub("[«»‹›]", "", text)


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def document():
    schemas, kind = "http://schemas.openxmlformats.org", "application/vnd.openxmlformats"
    runs = "".join(f'<r><t xml:space="preserve">{run}</t></r>' for run in plain(PARAGRAPH).split("|"))
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types">'
            f'<Default Extension="rels" ContentType="{kind}-package.relationships+xml"/>'
            '<Override PartName="/word/document.xml" '
            f'ContentType="{kind}-officedocument.wordprocessingml.document.main+xml"/></Types>',
            "_rels/.rels": f'<Relationships xmlns="{schemas}/package/2006/relationships">'
            f'<Relationship Id="rId1" Type="{schemas}/officeDocument/2006/relationships/officeDocument" '
            'Target="word/document.xml"/></Relationships>',
            "word/document.xml": f'<document xmlns="{schemas}/wordprocessingml/2006/main">'
            f"<body><p>{runs}</p></body></document>",
        }
    )


def workbook():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.add_worksheet(plain(SHEET)).write_column(0, 0, map(plain, CELLS))
    return file.getvalue()


def pdf():
    with pymupdf.open() as file:
        file.new_page().insert_text((72, 72), plain(PAGE))
        file.set_toc([(1, plain(TITLE), 1)])
        return file.tobytes()


def sources():
    return {plain(path): plain(text) for path, text in TEXTS.items()} | {
        "office/memo.docx": document(),
        "office/fees.xlsx": workbook(),
        "office/invoice.pdf": pdf(),
        "it/dump.zip": zipped({plain(MEMBER): plain(MEMBER_TEXT)}),
    }


def opened(path, data):
    """What a recipient can read: also a PDF's text, and a zip's members with and without their markup."""
    if path.endswith(".pdf"):
        with pymupdf.open(stream=data) as file:
            return f"{file[0].get_text()}{file.get_toc()}{file.metadata}"
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return readable({path: data})
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        text = readable({name: archive.read(name) for name in archive.namelist()})
    return "\n".join([path, text, re.sub("<[^>]*>", "", text)])


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("owner"))
    user.write({"terms.txt": TERMS, "policy.yaml": POLICY}, ".")
    return user.scrub(user.write(sources()), *FLAGS, "--policy", "policy.yaml")


@pytest.fixture(scope="module")
def shipped(output):
    return "\n".join(opened(path, data) for path, data in output.files.items())


def test_the_set_is_large_enough_and_every_file_ships(output):
    assert len(set(FORMS)) >= 28
    assert not output.holds
    assert len(output.files) == len(sources())


@pytest.mark.parametrize("form", sorted(set(FORMS)))
def test_a_planted_form_is_removed(shipped, form):
    assert form not in shipped.replace("the summit of", "")


def test_no_piece_of_a_term_is_left(shipped):
    assert not GIVEAWAY.findall(shipped)


def test_ordinary_words_and_other_companies_stay(shipped):
    assert [words for words in STAYING if words not in shipped] == []


def test_formats_still_parse_and_the_company_has_one_stand_in(output):
    compile(output.text("code/client.py"), "client.py", "exec")
    tenant = json.loads(output.text("chat/general.json"))[0]["tenant"]
    assert output.text("notes/deal.txt").count(tenant) == 3


def test_only_counts_reach_the_reports_and_logs(output):
    written = {path: data for path, data in tree(output.folder).items() if path.endswith((".json", ".html"))}
    said = "".join([output.run.stdout, output.run.stderr, *output.run.service_logs, readable(written)])
    assert not re.search("(?i)larkfield|quillpay|oakhurst|vantreese|lfsys", said)
    assert output.report["profile"]["ownerTerms"] == "<11"
    owner = json.loads(written["scrub-report.json"])["owner"]
    assert owner["terms"] == 6
    assert owner["removed"] >= len(FORMS)


def broken(tmp_path, module, old, new):
    user = User(tmp_path)
    user.write({"terms.txt": TERMS}, ".")
    path = user.modified_packages() / module
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return user


def test_a_survivor_holds_its_file(tmp_path):
    # The pass goes blind to one term, which the canary cannot know.
    user = broken(
        tmp_path, "deid_engine/owner/matcher.py", "for term in terms:", "for term in {*terms} - {'Quillpay'}:"
    )
    files = {
        "a.txt": "Paid by Quillpay.\n",
        "b.txt": "Quilpay\n",
        "quillpay/c.txt": "Hi\n",
        "d.txt": "Summit\n",
    }
    output = user.scrub(user.write(files), *FLAGS)
    assert output.holds == {(name, "file"): "owner_identity" for name in files if name != "d.txt"}
    assert not output.report["privacy"]["gates"]["rescanClean"]


@pytest.mark.parametrize(
    ("module", "old", "new", "complaint"),
    [
        ("deid_engine/owner/slips.py", "_SHORTEST_WORD = 3", "_SHORTEST_WORD = 30", "survived the scrub"),
        ("scrubgate/recheck/owner.py", "_INSIDE_A_WORD = 8", "_INSIDE_A_WORD = 80", "re-check is blind"),
    ],
)
def test_the_canary_stops_a_job_whose_owner_pass_is_broken(tmp_path, module, old, new, complaint):
    user = broken(tmp_path, module, old, new)
    output = user.scrub(user.write({"a.txt": "Hi\n"}), *FLAGS, status=1)
    assert complaint in output.run.error
    assert not output.folder.exists()
