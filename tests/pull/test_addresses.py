"""URLs and credentials. Nothing here connects to anything."""

import pytest

from scrubgate.errors import UsageProblem
from scrubgate.fetcher.reading import as_file_name
from scrubgate.pulling.origin import add_credential, origin_of
from scrubgate.v1 import fetcher_pb2 as pb

TLS, STARTTLS, PLAIN = pb.TRANSPORT_UNSPECIFIED, pb.TRANSPORT_STARTTLS, pb.TRANSPORT_PLAINTEXT


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgres://ro@DB.example/crm", ("db.example", 5432, "ro", "crm", STARTTLS)),
        (" PostgreSQL://ro@localhost:6432/my%20crm/\n", ("localhost", 6432, "ro", "my crm", PLAIN)),
        ("postgresql://ro@localhost/crm?sslmode=require", ("localhost", 5432, "ro", "crm", TLS)),
        ("postgresql://ro@db.example/crm?sslmode=prefer", ("db.example", 5432, "ro", "crm", STARTTLS)),
        ("mariadb://ro@db.example", ("db.example", 3306, "ro", "", STARTTLS)),
        ("imaps://ilse@a.example@mail.example/A#1", ("mail.example", 993, "ilse@a.example", "A#1", TLS)),
        (
            "imap://ilse%40a.example@bücher.example",
            ("xn--bcher-kva.example", 143, "ilse@a.example", "", STARTTLS),
        ),
        ("git+https://code.example:8443/a/b@2.git", ("code.example", 8443, "", "a/b@2.git", TLS)),
        ("s3://mail/a%20b/?region=eu-west-1", ("s3.eu-west-1.amazonaws.com", 443, "", "mail/a%20b", TLS)),
        ("s3://mail?endpoint=https://s3.example:9000", ("s3.example", 9000, "", "mail", TLS)),
    ],
)
def test_a_url_is_read(url, expected):
    origin = origin_of(url)
    assert (origin.host, origin.port, origin.user, origin.path, origin.transport) == expected


@pytest.mark.parametrize(
    ("url", "words"),
    [
        *(
            (f"postgresql://ro:{password}@db.example/crm", "must not hold a password")
            for password in ("hunter2", "hun/ter2", "hunter2#?", "hunter2@x", "[hunter2")
        ),
        ("mysql://ro@db.example/crm?Password=hunter2", "must not hold a password"),
        ("s3://id:hunter2@mail/in", "must not hold a password"),
        ("s3://mail?endpoint=https://id:hunter2@s3.example", "must not hold a password"),
        ("https://hunter2@code.example/a.git", "as the credential"),
        ("postgresql://ro@db.example/crm?hunter2=1", "takes sslmode"),
        ("host=db.example password=hunter2", "must start with"),
        ("git@code.example:a/b.git", "SSH"),
        ("postgresql://db.example/crm", "name the account"),
        ("postgresql://ro@db.example:hunter2/crm", "one host"),
        ("postgresql://ro@a.example,b.example/crm", "one host"),
        ("postgresql://ro@[::1]/crm", "IPv4"),
        ("imaps://ilse%0D%0A@mail.example", "control character"),
        ("git://code.example/a.git", "--no-tls"),
        ("postgresql://ro@db.example/crm?sslmode=disable", "--no-tls"),
        ("s3://mail?endpoint=http://s3.example", "--no-tls"),
        ("s3://mail?region=x.example/", "region"),
        ("s3://mail/a/../b", "`..`"),
    ],
)
def test_a_url_is_refused_and_never_echoed(url, words):
    with pytest.raises(UsageProblem) as refusal:
        add_credential(origin_of(url), "")
    assert words in refusal.value.message and "ter2" not in refusal.value.message


@pytest.mark.parametrize(
    "text",
    [
        "aws_access_key_id=ID  # Read-only.\naws_secret_access_key=a/b+c%=",
        "\ufeff[work]\r\n\r\n  aws_access_key_id = ID\r\n; Rotated.\r\naws_secret_access_key = a/b+c%=\r\n",
        "[old]\naws_access_key_id=X\n[default]\naws_access_key_id=ID\naws_secret_access_key=a/b+c%=",
        "export AWS_ACCESS_KEY_ID='ID'\nexport AWS_SECRET_ACCESS_KEY=\"a/b+c%=\"\n",
    ],
)
def test_an_access_key_as_people_save_it(text):
    add_credential(origin := origin_of("s3://mail"), text)
    assert (origin.user, origin.secret) == ("ID", "a/b+c%=")


@pytest.mark.parametrize(
    ("url", "text"),
    [
        ("s3://mail", "hunter2"),
        ("s3://mail", "[a]\naws_access_key_id=hunter2\n[b]\naws_secret_access_key=hunter2"),
        ("mysql://ro@db.example", "[client]\npassword=hunter2"),
        ("mysql://ro@db.example", "hunter2" * 10_000),
    ],
)
def test_a_credential_is_refused_and_never_echoed(url, text):
    with pytest.raises(UsageProblem) as refusal:
        add_credential(origin_of(url), text)
    assert "hunter2" not in refusal.value.message


def test_the_command_echoes_no_secret_and_makes_no_deal(user):
    for arguments in (
        ["pull", "postgresql://ro:hunter2@localhost/crm"],
        ["pull", "postgresql://ro@localhost/crm", "--credential", "hunter2"],
        ["scrub", "postgresql://ro:hunter2@localhost/crm", "out"],
        ["quantify", "s3://id:hunter2@mail"],
    ):
        run = user.run(*arguments)
        assert run.status == 2 and "hunter2" not in run.error
    assert not user.config.exists()


def test_a_servers_names_become_different_and_harmless_file_names():
    names = ["", ".", "..", ".git", "a/b", "a%2Fb", "100%", "a\0", "é" * 300, "é" * 301]
    spelled = list(map(as_file_name, names))
    assert len(set(spelled)) == len(names) and "100%" in spelled
    assert all(
        len(name.encode()) < 240 and name[0] != "." and not {"/", "\0"} & set(name) for name in spelled
    )
