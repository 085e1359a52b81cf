"""Whose mailbox a message was in, and in what kind of folder, from its file's name. The name is not kept."""

import re
import unicodedata

from scrubgate.corpus.preparing.digests import digest_of
from scrubgate.corpus.preparing.schemas import FolderRole, Mailbox

_ROLES: dict[FolderRole, str] = {
    "inbox": "inbox|notes inbox",
    "sent": "sent(?: mail| items| messages)?",
    "draft": "drafts?",
    "deleted": "deleted(?: items| messages)?|trash|bin",
    "archive": "archives?|archiving|all (?:documents|mail)",
}
_ROLE = re.compile("|".join(f"(?P<{role}>{names})" for role, names in _ROLES.items()))
# `owner/folder/1.`, saved with no folders.
_FLATTENED = re.compile(r"([a-z]++(?:-[a-z]++)?-[a-z]\d?)_([^/]+)_(\d++)\.(?:eml|txt)?")
_INVALID = re.compile(r"\A(?:/|[a-z]:)|//|/\Z|(?<![^/])\.\.(?![^/])|[\x00-\x1f\x7f]")

POLICY = (_ROLE.pattern, _FLATTENED.pattern, _INVALID.pattern)


def mailbox_of(file_name: str) -> Mailbox:
    path = unicodedata.normalize("NFC", file_name.strip().replace("\\", "/").casefold()).removeprefix("./")
    if _INVALID.search(path):
        return Mailbox(status="invalid", owner_sha256=None, folder_role=None)
    flattened = _FLATTENED.fullmatch(path)
    *steps, _ = flattened.groups() if flattened else path.split("/")
    steps = [step for step in steps if step != "maildir"]
    if steps[-1:] in (["cur"], ["new"]):
        steps.pop()
        # The top of a maildir is its inbox, and its other folders start with a dot.
        if len(steps) < 2 and not any(step.startswith(".") or _role_of(step) for step in steps):
            steps.append("inbox")
    if not steps:
        return Mailbox(status="missing", owner_sha256=None, folder_role=None)
    if len(steps) == 1 or _role_of(steps[0]):
        return Mailbox(status="folder_only", owner_sha256=None, folder_role=_role_of(steps[0]) or "other")
    owner, folder, *_ = steps
    return Mailbox(
        status="parsed", owner_sha256=digest_of("owner", owner), folder_role=_role_of(folder) or "other"
    )


def _role_of(folder: str) -> FolderRole | None:
    found = _ROLE.fullmatch(re.sub(r"[\W_]++", " ", folder.removesuffix(".mbox")).strip())
    return next((role for role in _ROLES if found and found[role]), None)
