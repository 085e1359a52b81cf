"""`quantify` of a folder, a file and a bucket."""

import pytest

from scrubgate.quantity import kind_of

FILES = {
    "Varnhagen/1.EML": "a" * 400_000,
    "Varnhagen/2.eml": "a" * 600_000,
    "app.log.2": "b" * 2_000_000,
    "Blakeslee.jpg": "c" * 30,
    "LICENSE": "d",
}
SIZES = {"logs": (1, 2_000_000), "mail": (2, 1_000_000), "pictures": (1, 30), "other": (1, 1)}


def sizes(result):
    return {kind: (facts["files"], facts["bytes"]) for kind, facts in result["kinds"].items()}


def test_a_folder_is_counted_by_kind_with_no_name(user):
    source = user.write(FILES)
    (source / "link.pdf").symlink_to(source / "LICENSE")
    as_json, as_text = (user.run("quantify", "source", *flags) for flags in (["--json"], []))
    assert sizes(as_json.json) == SIZES and (as_json.json["files"], as_json.json["bytes"]) == (5, 3_000_031)
    assert "5 files, 3.0 MB" in as_text.stdout and "with ensemble" in as_text.stdout
    assert not any(name in as_json.stdout + as_text.stdout for name in ("Varnhagen", "Blakeslee", "source"))


def test_the_estimate_follows_the_published_rate_and_the_cores(user):
    """docs/benchmarks.md has 13.5 KB/s for mail on two cores, and 11.2 s for a job of one short file."""
    mail = user.write(FILES) / "Varnhagen"
    two, eight, rules = (
        user.run("quantify", mail, "--json", *flags).json["estimate"]["seconds"]
        for flags in (["--cores", "2"], ["--cores", "8"], ["--cores", "2", "--detectors", "RULES"])
    )
    assert two == pytest.approx(11.2 + 1000 / 13.5, abs=1)
    assert eight == pytest.approx(11.2 + 1000 / 13.5 / 4, abs=1)
    assert rules < two / 2


def test_one_file_and_none(user):
    assert sizes(user.run("quantify", user.write(FILES) / "Blakeslee.jpg", "--json").json) == {
        "pictures": (1, 30)
    }
    assert user.run("quantify", "absent").status == 2


def test_a_bucket_directly_and_through_the_fetcher(s3, bucket, user):
    s3.put(bucket, FILES)
    direct, fetched = (
        user.run("quantify", url, "--json").json for url in (bucket, f"{bucket}?region=us-east-1")
    )
    assert sizes(direct) == SIZES and fetched == direct


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("mail/cur/1710496800.M1P2.host:2,S", "mail"),
        ("app/.git/objects/pack/a.pack", "git"),
        ("logs/access.log.1.gz", "archives"),
        ("2024.csv/notes", "other"),
        ("pdf", "other"),
    ],
)
def test_a_kind_goes_by_the_name(path, kind):
    assert kind_of(path) == kind
