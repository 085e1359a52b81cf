"""A Slack export, as a folder and as a zip, through the real command."""

import io
import json
import re
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from tests.jobs.running import PINNED_WEEKS, RULES, User, readable

ILSE, WILL, BOT, TEAM = "U04K7QZ2MXA", "UHJKQRSTV", "U05B8TT3NPC", "T01GX5W9KQD"
GROUP = "mpdm-ivarn--will--cblakeslee-1"
FIRST, REPLY = "1710496800.000200", "1710500000.000300"  # The second is a round number.
OLD = "1380000123.000100"
HASH = "9e107d9d372bb6826bd81d3542a419d6"
LINK = f"https://northfork-ops.slack.com/archives/C02M4N7P8QR/p{FIRST.replace('.', '')}"


def user(user_id, login, name, **more):
    profile = {
        "real_name": name,
        "display_name": "" if more else login,
        "avatar_hash": f"g{HASH[:11]}",
        "image_72": f"https://secure.gravatar.com/avatar/{HASH}.jpg?s=72",
        "fields": {"Xf01": {"value": "badge 7-kx", "alt": ""}, "Xf02": {"value": ILSE, "alt": ""}},
        "team": TEAM,
    }
    return {"id": user_id, "team_id": TEAM, "name": login, "profile": profile, "is_bot": False, **more}


def message(author, text, ts, **more):
    return {"type": "message", "user": author, "text": text, "ts": ts, "team": TEAM, **more}


RUNS = [
    {"type": "text", "text": "Password:", "style": {"bold": True}},
    {"type": "text", "text": " plughXyzzy9 for 536-48-"},
    {"text": "2917", "type": "text", "style": {"italic": True}},
    {"type": "emoji", "name": "key"},
    {"type": "text", "text": "thanks é"},
]
BLOCKS = [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": RUNS}] * 2}]
EXPORT = {
    "users.json": [
        user(ILSE, "ivarn", "Ilse Varnhagen"),
        user(WILL, "will", "Will Ostrander"),
        user(BOT, "pagerbot", "", is_bot=True),
    ],
    "channels.json": [
        {
            "id": "C02M4N7P8QR",
            "name": "shipping",
            "created": 1710400123,
            "creator": ILSE,
            "members": [ILSE, WILL],
        },
        {"id": "C02M4N7P8QS", "name": "ask-varnhagen", "creator": WILL, "members": [WILL]},
    ],
    "dms.json": [{"id": "D03R5S6T7UV", "created": 1710400123, "members": [ILSE, WILL]}],
    "mpims.json": [{"id": "G03R5S6T7UW", "name": GROUP, "members": [ILSE, WILL]}],
    "shipping/2024-03-15.json": [
        message(
            ILSE,
            f"<@{WILL}|will> we will ship to WASHINGTON, says pagerbot in <#C02M4N7P8QR|shipping>",
            FIRST,
            thread_ts=FIRST,
            latest_reply=REPLY,
            reply_users=[WILL],
            replies=[{"user": WILL, "ts": REPLY}],
            reactions=[{"name": "thumbsup", "users": [WILL], "count": 1}],
            blocks=[{"type": "rich_text", "elements": [{"type": "user", "user_id": WILL}]}],
            user_profile={"name": "ivarn", "first_name": "Ilse", "image_72": f"https://cdn.example/{HASH}"},
        ),
        message(WILL, f"see <{LINK}>", REPLY, thread_ts=FIRST, parent_user_id=ILSE),
    ],
    "ask-varnhagen/2013-09-24.json": [message(WILL, "hello", OLD, latest_reply=OLD)],
    "D03R5S6T7UV/2024-03-15.json": [message(ILSE, f"<@{WILL}> lunch?", FIRST, blocks=BLOCKS)],
    f"{GROUP}/2024-03-15.json": [message("U09GONE0001", "left <@U09GONE0002|tkessler>", FIRST)],
}


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    operator = User(tmp_path_factory.mktemp("slack"))
    files = {path: json.dumps(content, indent=4).replace("/", "\\/") for path, content in EXPORT.items()}
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    source = operator.write({**files, "export.zip": zipped.getvalue()})
    return operator.scrub(source, *RULES, "--deal", operator.pinned_deal())


@pytest.fixture(scope="module")
def export(output):
    assert not output.holds
    return {path: json.loads(data) for path, data in output.files.items() if path != "export.zip"}


def day_of(export, folder):
    [(path, messages)] = [each for each in export.items() if each[0].startswith(f"{folder}/")]
    return path.removeprefix(f"{folder}/").removesuffix(".json"), messages


def test_nothing_names_a_person_or_the_workspace(export):
    shipped = readable({path: json.dumps(content).encode() for path, content in export.items()})
    gone = (
        ILSE,
        WILL,
        TEAM,
        HASH[:11],
        "U09GONE",
        "varn",
        "Ilse",
        "Ostrander",
        "blakeslee",
        "kessler",
        "badge",
    )
    assert [value for value in (*gone, "northfork", "--will", "|will") if value in shipped] == []


def test_ids_join_across_files_and_stay_plain_words(export):
    ilse, will, _ = (each["id"] for each in export["users.json"])
    assert ilse != will
    assert re.fullmatch(r"U\w+", will)
    assert export["channels.json"][0]["members"] == export["dms.json"][0]["members"] == [ilse, will]
    first, reply = day_of(export, "shipping")[1]
    handle = export["users.json"][1]["name"]
    assert (
        first["text"]
        == f"<@{will}|{handle}> we will ship to WASHINGTON, says pagerbot in <#C02M4N7P8QR|shipping>"
    )
    assert first["reactions"] == [{"name": "thumbsup", "users": [will], "count": 1}]
    assert first["blocks"][0]["elements"] == [{"type": "user", "user_id": will}]
    assert (first["user"], reply["parent_user_id"], first["reply_users"]) == (ilse, ilse, [will])
    assert export["users.json"][1]["profile"]["fields"]["Xf02"]["value"] == ilse


def test_times_shift_and_threads_links_and_day_files_follow(export):
    day, (first, reply) = day_of(export, "shipping")
    assert float(first["ts"]) == pytest.approx(
        float(FIRST) + timedelta(weeks=PINNED_WEEKS).total_seconds(), abs=1e-3
    )
    assert first["ts"] == first["thread_ts"] == reply["thread_ts"]
    assert reply["ts"] == first["latest_reply"] == first["replies"][0]["ts"]
    assert reply["text"].endswith(f".slack.com/archives/C02M4N7P8QR/p{first['ts'].replace('.', '')}>")
    assert day == f"{datetime.fromtimestamp(float(first['ts']), UTC):%F}"
    [old] = day_of(export, export["channels.json"][1]["name"])[1]
    assert old["ts"] == old["latest_reply"] != OLD


def test_every_conversation_has_its_folder(export):
    names = [each["name"] for each in export["channels.json"] + export["mpims.json"]]
    assert {path.partition("/")[0] for path in export if "/" in path} == {*names, export["dms.json"][0]["id"]}


def test_the_zip_holds_what_the_folder_does(output, export):
    with zipfile.ZipFile(io.BytesIO(output.files["export.zip"])) as archive:
        assert {name: json.loads(archive.read(name)) for name in archive.namelist()} == export


def test_the_runs_of_rich_text_are_read_as_one(export):
    [only] = day_of(export, "D03R5S6T7UV")[1]
    for section in only["blocks"][0]["elements"]:
        texts = [re.sub(r"_\w{16}", "", run["text"]) for run in section["elements"] if "text" in run]
        assert texts == ["Password:", " [SECRET] for [SSN]", "", "thanks é"]
