"""In the tables, «...» marks each stretch that must be found, and nothing else of that kind may be."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from deid_engine import data
from deid_engine.kinds import Kind
from deid_engine.passage import Passage
from deid_engine.rules import RuleSet
from deid_engine.survey import Settings, Survey

RULES = RuleSet()
GROUPS = ("hipaa", "year")
RANDOM = "q7Zk2Lw9Xb4Tn6Vd1Rc8Hy3Jm5Pf0GsAe"

FOUND = {
    Kind.SECRET: [
        f"-----BEGIN RSA PRIVATE KEY-----\n«{RANDOM}\n{RANDOM}==»\n-----END RSA PRIVATE KEY-----\n",
        f'"-----BEGIN PRIVATE KEY-----\\n«{RANDOM}»\\n-----END PRIVATE KEY-----\\n"',
        f"-----BEGIN OPENSSH PRIVATE KEY-----\n«{RANDOM}\n{RANDOM}»\ncut here",
        f"Private-Lines: 1\n«{RANDOM}»\nPrivate-MAC: 0",
        "id «AKIA" + "QW3RT5YU7IO2PAS4» is live",
        f"use «ghp_{RANDOM}», or «sk-proj-{RANDOM}».",
        "use «xoxb-" + "4821376509-larkfield» or «xoxp-" + "482137-plumtr»",
        "«SK" + "0a1b2c3d" * 4 + "»",
        f"https://hooks.slack.com/services/«T01/B02/{RANDOM}»",
        "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJlLWhlcmU» expired",
        f"tamsin:«$6$salt${RANDOM}»:19000:0",
        "Authorization: Basic «dGFtc2luOnBsdW0=»\nHost: example.com",
        f"-H 'Bearer «{RANDOM}»'",
        "Set-Cookie: visit=«a81f; theme=dark»; Path=/",
        "secret: |\n  «plumtree»\nimage: nginx",
        "a:\r\n  client_secret: >- # old\r\n    «plum tree\r\n    4:b»\r\n  port: 80\r\n  other:\r\n    - x",
        "- api_key: !!binary |\n    «cGx1bQ==»\n- next",
        "auth:\n  token:\n    «plum58tree»\n  secret:\n    name: store1234",
        "postgres://app:«p@ss!w»@db.example.com/orders",
        '{"user":"x","password":"«plum tree»","theme":"dark"}',
        '{\\"dbPassword\\": \\"«plum»\\"}',
        "CACHE_PASSWORD=\nWARM=1\nPGPASSWORD=«plum;4»\r\nWORKERS=6",
        "db:\n  password: «plumtree»\n  port: 5432",
        "Server=db;Pwd=«Plum tree!4»;Pooling=true",
        "DSN=x;UID=sa;PWD=«plum4»",
        "<ns:Password>«plum tree»</ns:Password>",
        '<add key="SmtpPassword" value="«plum»"/>',
        "The password for the staging box is «Plum!58». Keep it.",
        "I changed the password to «plum58» today",
        "Your password is «plumtree».",
        "Password:\n«Plum!58»",
        "Contraseña: «ciruela»",
        "login?user=x&password=«plum»&next=home",
        "mysql -u root -p«plum» orders",
        "curl -u tamsin:«plum58» https://example.com",
        "CREATE USER x IDENTIFIED BY '«plum»';",
        "Participant code: «483 920»#, passcode «77120», PIN is «2019»",
        f"api_key = '«{RANDOM}»'\nX-Auth-Token: «{RANDOM}»\nSTRIPE_KEY=«{RANDOM}»",
        f"/cb?token=x&state={'a' * 80}&access_token=«{RANDOM}»",
        "db:\n  password: «correct horse battery staple»\n",
        "define('DB_PASSWORD', '«plum58»');\n- name: DB_PASSWORD\n  value: «plum58»",
        '{"pass": "«plum»"} pass=«plum»',
        "machine example.com login tvoss password «plum»\nrequirepass «plum»\n| Password | «plum» |",
        "jdbc:oracle:thin:scott/«plum»@db:1521",
        "API_TOKEN=«SECRET_0123456789xyz»",
        "API_TOKEN=«SECRET_0123456789» password=«[PLUM_0123456789]»",
        "BILLING_TOKEN=«plumtree»",
        '{"secret": "«plumtree»"}',
        f"the key is «{RANDOM}»",
        "https://example.com/f?sv=2&sig=«a81f%2Bc930d»",
    ],
    Kind.CARD: [
        "«4111 1111 1111 1111», «5500.0000.0000.0004» and «3782 822463 10005»",
        "12 «4111-1111-1111-1111» 2031,«4111111111111111»,paid",
        "«4111111111111111»|«04|2027»|«123»",
        "«6011 0000 0000 0000 001»",
        "my card ends up as «180000000000002»",
        "card no. «1234 5678 9012 3456» exp «04/27» CVV: «123»",
        "«****-****-****-1111», the Visa ending in «4242»",
        "«%B4111111111111111^VOSS/TAMSIN^2704101000?»",
    ],
    Kind.IBAN: [
        "«GB82 WEST 1234 5698 7654 32» and «de89370400440532013000».",
        "«BE68 5390 0754 7034» FROM THEM",
        "«DE89 37040044 0532013000»",
        "IBAN: «DE00 3704 0044 0532 0130 00»",
    ],
    Kind.ROUTING: ["wire it via «021000021»", "Sort code «20-00-00», ABA# «123456789», SWIFT: «EXMPGB2L»"],
    Kind.ACCOUNT: [
        "her card reads «1EG4-TE5-MK73»",
        "send it to my bank, «0052-7731-08»",
        "Kundennummer: «4173 0912», número de póliza «5512034»",
        "bank account «48201937566», Acct #«00-12345-6», A/C No. «1234 5678»",
        "Member ID: «XK-4410», insurance policy «HP-987654»",
        "ACCOUNT_«0123456789», ACCT-«482019»",
        "«0x" + "a1b2" * 10 + "»",
        "customer number «8812345», account number (checking): «12345678»",
        "send BTC to «1BoatSLRHtKNngkdXEeobR76b53LETtpyT»",
    ],
    Kind.SSN: [
        "x,«531-62-7784»,y",
        "SSN «531627784»",
        "social security is, I think, «531 62 7784»",
        "«XXX-XX-7784», ssn_last4: «7784»",
    ],
    Kind.UK_NINO: ["«AB 12 34 56 C»", "NI number: «qq123456c»"],
    Kind.CA_SIN: ["«130 692 544»", "SIN: «046454286»"],
    Kind.AU_TFN: ["TFN «123456782»", "for the tax office: «123 456 782»"],
    Kind.IN_AADHAAR: ["«2341 2341 2346»", "Aadhaar no: «234123412340»"],
    Kind.IN_PAN: ["«ABCPE1234F»", "PAN: «abcde1234f»"],
    Kind.GOV_ID: [
        "passport expires «20270», PASSPORT ISSUED «55012345», passport «AB 1234567»",
        "Passport No. «X1234567», driver's license is «D123-4567-8901», EIN «12-3456789»",
        "EIN «12-3456789»,4412,DL#«A1234567», VAT: «GB 123 4567 89»",
        "two applications (nos. «29541/95» and «35460/97»); une requête (no «18720 / 91»)",
        "NASS: «28 41730912 05». NºCol: «28 28 41773»",
        "Case No. «01-16034», see «4:21-cv-01234»",
        "«P<UTOVOSS<<TAMSIN<<<<<<<<<<<<<<<<<<<<<<<<<<<»",
    ],
    Kind.MRN: [
        "CIPA: nhc-«4173091». Patientennummer «55120348»",
        "(MRN: «A-448812»), patient #«99812», MRN«4481234»",
        "the patient, «943 476 5919»",
    ],
    Kind.NPI: ["NPI «1234567890»", "provider «1234567893»"],
    Kind.EMAIL: [
        "postgres://app:Zx9kqPl2@db.example.net:5432/app for «a@example.net»",
        f"amqp://app:{RANDOM}.x@mq.example.net «a@example.net»",
        "https://example.com:8443?to=«tamsin@example.net»",
        "[mailto:«IMCEANOTES-+22Tamsin+22+20+3Ctam\nsin+40larch+2Eexample+3E@relay.example»]",
        "«a.voss@example.com» «o'neil+x@mail.example.org».",
        "<«jöhn@exämple.de»>, «иван@пример.рф», «用户@例子.中国»",
        "请发给«tamsin@example.com»谢谢",
        r"Hi\n«tamsin@example.com» CORP\«nancy@example.com» C:\mail\«tom@example.com»",
        "wait...«tamsin@example.com».Then «ivo @ example.com»",
        "<C6.14F%«tamsin@example.com»> to%20«ivo@example.com»",
        '«"tamsin voss"@example.com», <«tamsin@mailhost»>',
    ],
    Kind.PHONE: [
        "«4-1-5-5-5-5-0-1-3-4», not 1-2-3-4-5-6-7-8-9-1-2-3",
        "«(415) 555-0146»\n«415.555.0146», «1-800-555-0146 ext. 12» or «415 555 0146»",
        "«+44 (0)20 7946 0958» or «+14155550146»; «011 44 20 7946 0958»",
        "«020 7946 0958», «01 99 00 12 34», «1-800-FLOWERS»",
        "mobile «4155550146», Fax: «(02) 5550 1234», Tel.:\n«60-56-85-91»",
        "«55 50 12 34» (cell)",
        "Phone: «415-555-0146» 2001 budget, «+1 415 555 0146» 1400 Larch St",
        "call Tamsin on «555-0146»",
        "not answering at «99 668472»",
        "Tamsin x«3-1234», Ivo (x«31234»), ext. «412»",
        "Thanks,\nTamsin Voss\n«3-1886»\n",
        "call me at «33989».",
    ],
    Kind.IP: [
        "from «203.0.113.9»:443 and [«2001:db8::7»]:22, «240.1.2.3».",
        "addr:«fe80::1ff:fe23:4567:890a»%eth0 «::ffff:203.0.113.9»",
        "ip «203-0-113-9»",
        "IP «203.0.113.9».51234 > «198.51.100.7».443: Flags",
        "«203.0.113.1»-«203.0.113.9»",
    ],
    Kind.DOMAIN: ["«c-203-0-113-9.hsd1.example.net» «9.113.0.203.in-addr.arpa»", "anyone @«example.com»"],
    Kind.MAC: ["«00:1A:2b:3C:4d:5E» «00-1a-2b-3c-4d-5e» «001a.2b3c.4d5e»", "mac=«001A2B3C4D5E»"],
    Kind.DEVICE: ["IMEI «490154203237518», S/N: «C02XK1ABJG5H»", "«49-015420-323751-8»"],
    Kind.VIN: ["«1M8GDM9AXKP042788»", "VIN: «WVWZZZ1JZXW000001»"],
    Kind.PLATE: ["license plate «7ABC123» was seen", "the van, «AB12 CDE»"],
    Kind.GEO: [
        "No, score=1.3 tests=[HTML_MESSAGE=0.001,\n\tURI_LONG=1.25] and PICKUP_LONG=«-73.98»",
        "at «29.7604, -95.3698».",
        '{"lat": «29.76», "lng": «-95.369»}',
        "GPS «1.352» «103.819»",
        "«29°45'37\"N» «95°22'11\"W»",
    ],
    Kind.TRACKING: ["«1Z999AA10123456784», «9400 1000 0000 0000 0000 00», tracking # «771234567890»"],
    Kind.URL_PARAM: [
        "https://example.com/?page=2&customer_id=«8812»&amp;name=«Tamsin+Voss».",
        "https://example.com/unsub.cgi?l=9&m=«1104938866»",
    ],
    Kind.ADDRESS: [
        "> at «445 West Larch\n> Street», Springfield",
        "at «1400 N. Larch Street, Suite 200», Springfield",
        "«12B Old Mill Rd» and «633 17th St NW»; «P.O. Box 1188»",
        "it is «42 larch avenue» now",
        "«77 Mass. Ave» and src/c/Makefile 12",
        "Hospital Central, «Avda. Dr. Tarna, s/n» y «C/ Las Moreras, 7»; véase el apartado 3",
        "Domicilio: «Los Tarnos, 10, 2B».\nPaís: España",
        "«USNS Tarncroft\nFPO AE 09512»",
        "She lives at «48 Larch Avenue». Nobody was in.",
        "my address, «42 larch lane»",
        "«1400 LARCH»\nHOUSTON TX 77002",
        "«910 Larch, Ste 4»",
        "«1185 Avenue of the Americas»",
        "Address: «77 Larchmont»",
        "she lives at «10 Larchmont»",
        "«Lärchenstraße 12a», «8 rue de la Paix», «Calle del Pino, 4»",
        "«Apt. 4B»",
    ],
    Kind.POSTCODE: [
        "Tarnville, MD «21999- 2695», zip: «21999 -2695», CEP «01310-100»",
        "Houston, TX «77002-7361», Austin Texas «78701», HOUSTON TX «77002», Salem OR «97301»",
        "Ottawa ON «K1A0B1»",
        "Houston,TX,«77002»,US",
        "zip code: «77002», «SW1A 1AA», «K1A 0B1», Sydney NSW «2000»",
        "Lärchenweg 12, «10115» Berlin",
    ],
    Kind.AGE: [
        "a «93»-year-old, aged «101», «18» y/o, not 17 years old, aged 80+ or an 80+-year-old",
        "«93»yo, «94» Y.O. male, «95»yof, «96» yrs old, a «97»-year-\nold, «91.5» years of age",
        "Age/Sex: «92»/F",
        "aged «ninety-two», «Ninety Four» years old, «one hundred and one» years old, she died at «98»",
        "in his late «90s», a «centenarian», her «ninety-first» birthday, but not two hundred years old",
    ],
    Kind.DOB: [
        "born in «1929», born in Ohio in «1930», YOB «1931», (b. «1928»), Jahrgang «1927», née en «1926»",
        'birth_year: «1925», {"yearOfBirth": «1924»}, DOB: «1923». Born 1929-03-04. Founded in 1929.',
    ],
    Kind.USERNAME: [
        "password changed for «tvoss»\nuseradd[12]: new user: name=«okeel», UID=1005",
        "add '«tvoss»' to group 'sudo'; delete user '«okeel»'; su: (to root) «rlarch» on pts/1",
        "user «tvoss» added by root to group adm; Successful su for «okeel» by «rlarch»",
        "user=«tvoss» Username: «t.voss» is the one\nUser: «tvoss»",
        "my login is «tvoss».",
        "Invalid user «kevin» from x; Authentication failure for «kevin» from y",
        "Failed password for invalid user «kevin» from x",
        "session opened for user root by «kevin»(uid=0)",
        "user '«kevin»' was locked",
        'host - «kevin» [10/Oct/2000:13:55:36] "GET /"',
        "user=<«kevin»> («kevin») CMD (x) <@«U024BE7LH»>\nAccount Name: «kevin»",
        "ssh «kevin»@bastion",
        "thanks @«tvoss»!",
        "@«tvoss» can you look?",
        "linkedin.com/in/«tamsin-voss» https://github.com/«tvoss» https://example.edu/~«tvoss»/",
        "/home/«tvoss»/x C:\\Users\\«Tamsin Voss»\\x C:\\\\Users\\\\«tvoss»",
        "as CORP\\«tvoss».",
        r"UTC\nuser=«tvoss» user=DOMAIN\«nancy» C:\Users\«robert»\temp",
        "/O=ACME/OU=NA/CN=RECIPIENTS/CN=«TVOSS»",
    ],
    Kind.NAME: [
        "Name: «Zoë Müllerby»\nName: Quarterly Report\nProduct name: Ilse Vantreese\nName: Victor Services",
        'INFO joined name="«René Varnhagen»" plan=basic',
        "at 9:12 AM «Corwin Blakeslee» <corwin@tidewater.example> wrote:",
        'Thanks «Corwin Blakeslee» <corwin@tidewater.example> and "«Ilse M. Varnhagen»" <iv@example.org>',
        "ATTN-«TAMSIN QUILL»",
        "Please ask «Tamsin J Voss»/HOU/ECT@ECT, «Ivo Brandt»@ECT",
        "Forwarded by «Tamsin Voss»/HOU/ECT on 03/04/2001",
        "cc: «Tamsin Voss»/NA/Acme, «Ivo» \n«Brandt»/NA/Acme@Acme",
        "Dr. «Voss»'s note for Mrs «Ç. van der Yüksel» Monday",
        "Last name: «Voss»\nAttn: «Ivo Brandt»\nAttn: Accounts Payable",
        "CN=«Tamsin Voss»,OU=Staff",
    ],
    Kind.ID: [
        "Tamsin Voss«/HOU/ECT@ECT», <«/O=ACME/OU=NA/CN=RECIPIENTS/CN=TVOSS»>",
        "voss«/HOU/ECT@ECT»",
        "Employee ID: «E-4412», «S-1-5-21-1004336348-1177238915-682003330-512»",
        "the patient (ID: «987654»)",
    ],
    Kind.ORG: [
        "Please pay «Larch & Voss Holdings, Inc». and «Müller Bau GmbH» or «3M Pty Ltd»",
        "«TARN UNIVERSITY» & «TIDEWELL, INC», «Larch, Inc». & «Voss LLC», «Tarn Bank & Trust Co.»",
    ],
}
CASES = [(kind, case) for kind, cases in FOUND.items() for case in cases]

FIELDS = [
    ("password", "«correct horse battery»", Kind.SECRET),
    ("dbPassword", "«hunter»", Kind.SECRET),
    ("client_secret", "«plum»", Kind.SECRET),
    ("apiKey", "«plum»", Kind.SECRET),
    ("Phone 2 (home)", "«5550146»", Kind.PHONE),
    ("customerPhoneNumber", "«4155550146»", Kind.PHONE),
    ("ACCOUNT_NO", "«4412»", Kind.ACCOUNT),
    ("billing_zip", "«77002»", Kind.POSTCODE),
    ("age", "«94»", Kind.AGE),
    ("user_name", "«tvoss»", Kind.USERNAME),
    ("owner", "@«tvoss»", Kind.USERNAME),
    ("tamsin@example.com", "ask «ivo@example.com»", Kind.EMAIL),
]

ORDINARY = [
    "matrix(0, ncol=10000), CIP 12500 EUR, NAF 6201Z, our claims number 24/7",
    "passwd[13]: pam_unix(passwd:chauthtok): password changed for root",
    "chpasswd[20114]: pam_unix(chpasswd:chauthtok): password changed for the third time",
    "password: |\n  {{ vault_value }}\nsecret: |\nnext: 1",
    "an account since 2019",
    "password = get_password()\npassword=self.password\npassword = os.environ['DB']\npassword: str",
    'password: ${DB_PASSWORD}\npassword="<your password>"',
    "password: ********\npassword=$DB_PASS\npassword: null",
    'input("Password: ") + "!"',
    "Your password is incorrect. The password is required, and the password has expired.",
    "Password:\nPlease choose one.\nPASSWORD=\nQUEUE_WORKERS=6\nPWD=/srv/app",
    "max_tokens: 4096, token = next_token, auth: MultiDomainBasicAuth, sk-learn-is-a-library-name",
    "1712340987618 and 0.4111111111111111 and 4111111111111112",
    "550e8400-e29b-41d4-a716-446655440000 3acc12345dea67890f 2001 2002 2003 2004",
    "version 1.2.3.4, lib>=1.2.0.2, 4.0.0.0",
    "v10.0.0.1, 1.3.6.1.4.1, 127.0.0.1, 0.0.0.0, 255.255.255.0, ::1, Chrome/120.0.0.0",
    "std::vector, Face::add, a[1::2], 12:30:45, ff:ff:ff:ff:ff:ff",
    "@property\ndef x(): ...\n@app.route('/')\n  @media screen and (x) {}\n * @param name the name",
    "logo@2x.png, git@example.com:repo, react@18.2.0, https://github.com/python/cpython",
    "On 2024-03-15 10:30:00 +0100 we moved 500-1000 units for $1,234,567.89, deals 478539, at 1024 x1024",
    "The account 2024 review, account: 12.50, phone 2024-03-15, hotel: 12345678",
    "The Company and any Limited Liability Corporation. Dear Mr. President",
    "10 Steps To The Right Way, 5 miles down the road, weights 0.1234, 0.5678",
    "the 2020 Supreme Court, a 500 GB Hard Drive, stage T3N0M0, policy 2024-17",
    "User: Refund my order please.\nuid=1000 fields = ('password', 'email')",
    "Cache-Control: max-age=100, aged 90 days, 0.95 years old",
    "Patient: Yeah I think so.",
    "user=root, /home/runner/work, HKLM\\Software, user = current_user",
]

STAND_INS = [
    "password: [SECRET_0123456789abcdef]",
    'Password is "[SECRET_4111111111]", token=SECRET_411111111111111a',
    "user=USERNAME_0123456789abcdef host=DEVICE_411111111111111a /home/[USERNAME_0123456789]/x",
    "user_4111111111111111@0123456789abcdef.invalid <4111111111111111@3d23456789.invalid>",
    "https://[USERNAME_0123456789abcdef]:[SECRET_0123456789abcdef]@0123456789abcdef.invalid/",
    "Houston, TX 770XX, zip: 770XX, age: 90+, a 90+-year-old, SW1A",
    "Tel: [PHONE_4155550146] card [CARD_4111111111111111] Dr. [NAME_0123456789abcdef] MRN MRN_012345678a",
]


def unmark(case):
    text = case.replace("«", "").replace("»", "")
    marks = [match.start() - index for index, match in enumerate(re.finditer("[«»]", case))]
    return text, list(zip(marks[::2], marks[1::2], strict=True))


def merged(hits):
    spans = []
    for hit in hits:
        if spans and hit.start < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(spans[-1][1], hit.end))
        else:
            spans.append((hit.start, hit.end))
    return spans


def rewritten(text, label=""):
    hits = RULES.find(text, label)
    for start, end in reversed(merged(hits)):
        kind = next(hit.kind for hit in hits if hit.start == start)
        special = {
            Kind.EMAIL: "user_4111111111111111@0123456789abcdef.invalid",
            Kind.DOMAIN: "0123456789abcdef.invalid",
            Kind.IP: "240.1.2.3",
            Kind.AGE: "90+",
            Kind.POSTCODE: "770XX",
        }
        text = text[:start] + special.get(kind, f"[{kind.name}_4111111111111111]") + text[end:]
    return text


def residue(text, label=""):
    return [
        (hit.rule, hit.value) for hit in RULES.find(rewritten(text, label), label) if hit.value != "240.1.2.3"
    ]


@pytest.mark.parametrize(("kind", "case"), CASES)
def test_value_is_found_exactly(kind, case):
    text, spans = unmark(case)
    found = merged(hit for hit in RULES.find(text) if hit.kind is kind)
    assert [text[start:end] for start, end in found] == [text[start:end] for start, end in spans]
    assert found == spans


@pytest.mark.parametrize(("label", "case", "kind"), FIELDS)
def test_label_is_read_as_context(label, case, kind):
    text, spans = unmark(case)
    assert merged(hit for hit in RULES.find(text, label) if hit.kind is kind) == spans
    assert residue(text, label) == []


def test_every_rule_has_a_case():
    fired = {hit.rule for _, case in CASES for hit in RULES.find(unmark(case)[0])}
    fired |= {hit.rule for label, case, _ in FIELDS for hit in RULES.find(unmark(case)[0], label)}
    files = [data.load(name) for name in data.hashes() if name.startswith("patterns_")]
    ids = [rule["id"] for file in files for rule in file["rules"]]
    assert len(ids) == len(set(ids))
    of_profiles = {rule["id"] for group in GROUPS for rule in data.load(f"patterns_{group}")["rules"]}
    assert set(ids) - fired == of_profiles  # Their cases are in test_hipaa_rules.py.


@pytest.mark.parametrize("text", ORDINARY + STAND_INS)
def test_nothing_is_found(text):
    assert [(hit.rule, hit.value) for hit in RULES.find(text)] == []


@pytest.mark.parametrize("case", [case for _, case in CASES])
def test_rewritten_text_is_clean(case):
    assert residue(unmark(case)[0]) == []


@settings(max_examples=300)
@example(["policy 2024-17", "93yo"], " ")
@given(
    st.lists(st.sampled_from([unmark(case)[0] for _, case in CASES] + ORDINARY), min_size=2, max_size=4),
    st.sampled_from([" ", ", ", "\n", "\t", ". ", "\r\n"]),
)
def test_rewritten_mixture_is_clean(texts, separator):
    assert residue(separator.join(texts)) == []


@given(st.text(st.characters(min_codepoint=0x80, exclude_categories=()), max_size=40))
def test_offsets_are_code_points(before):
    hits = RULES.find(f"{before} - 531-62-7784 🎉")
    assert (len(before) + 3, len(before) + 14) in [(hit.start, hit.end) for hit in hits]


@pytest.mark.parametrize(
    "disguised",
    [
        "tamsin%40example.com",
        "tamsin&#64;example&period;com",
        "tamsin [at] example [dot] com",
        "tam\u200bsin@example.com",
        "tamsin＠example.com",
        "tamsin@exam=\nple.com",
        "dGFtc2luQGV4YW1wbGUuY29t",
    ],
)
def test_disguised_value_is_keyed_on_its_plain_form(disguised):
    hit = max(RULES.find(f"to {disguised} now"), key=lambda hit: hit.end - hit.start)
    assert (hit.start, hit.end, hit.value) == (3, 3 + len(disguised), "tamsin@example.com")
    assert hit.rule == "email+decoded"


@pytest.mark.parametrize(
    "text",
    ["MRN_0123456789", "card CARD_4111111111111111 180000000000002", f"token=ID_0123456789_{'ab' * 9}"],
)
def test_stand_in_of_decimal_digits_holds_nothing(text):
    survey = Survey(Settings(), {}, lambda text: "en")
    survey.freeze()
    assert survey.residual(Passage(text)) == []


def test_plain_value_beside_an_escape_is_no_evasion():
    assert [hit.rule for hit in RULES.find("a&amp;b tamsin@example.com")] == ["email"]


def test_unlabelled_national_formats_follow_the_countries():
    assert RuleSet(["us"]).find("AB123456C") == []
    assert [hit.kind for hit in RuleSet(["GB"]).find("AB123456C")] == [Kind.UK_NINO]
    assert [hit.kind for hit in RuleSet(["us"]).find("NINO AB123456C")] == [Kind.UK_NINO]


def test_extra_pattern_reads_unicode_and_skips_stand_ins():
    rules = RuleSet(extra=[(r"Проект-\d+|\d{10}|z*", Kind.ID)])
    hits = rules.find("🎉 Проект-12 [ID_0123456789]")
    assert [(hit.start, hit.end, hit.kind, hit.rule) for hit in hits] == [(2, 11, Kind.ID, "extra_1")]


@pytest.mark.parametrize("pattern", ["(plum", r"(plum)\1", "plum(?=x)"])
def test_bad_extra_pattern_is_refused_without_quoting_it(pattern):
    with pytest.raises(ValueError, match=r"^extra pattern 1 is not valid RE2 syntax$"):
        RuleSet(extra=[(pattern, Kind.ID)])
