import pytest

from scrubgate import git_folder
from scrubgate.notes import HELD_NOTE
from scrubgate.parser.formats.git.texts import HELD_MESSAGE
from scrubgate.wire import FileFailure
from tests.parser.packing import EMAIL, NAME, Queue, commit, every_object, framed, git, graph, unframed, write
from tests.recheck.checking import readings

STAND_INS = {NAME: "[NAME_1]", "varnhagen": "[NAME_2]", EMAIL: "user@a.invalid"}
SIGNATURE = "-----BEGIN PGP SIGNATURE-----\n\nsignedbyher\n-----END PGP SIGNATURE-----"


@pytest.fixture
def source(tmp_path):
    commit(tmp_path / "source", "Start", {"a.txt": f"Ask {NAME}.\n"})
    return tmp_path / "source"


def scrubbed(source, queue=None):
    """A clean copy that git finds no fault in, and that the re-check can account for."""
    stream = (queue or Queue(STAND_INS)).scrub(framed(source / ".git"))
    out = source.with_name("out")
    (write(out / ".git", unframed(stream)) / "refs").mkdir()
    git(out, "fsck", "--strict", "--full")
    readings(stream)
    return out


def raw_object(folder, kind, content):
    content = content.encode() if isinstance(content, str) else content
    return git(folder, "hash-object", "-w", "--literally", "--stdin", "-t", kind, input=content)


def test_leftovers_and_signatures_never_ship(source):
    tree, parent = git(source, "rev-parse", "HEAD^{tree}", "HEAD").split()
    person, folded = f"{NAME} <{EMAIL}> 1700000000 -0500", SIGNATURE.replace("\n", "\n ")
    headers = f"tree {tree}\nparent {parent}\nauthor {person}\ncommitter {person}\ngpgsig {folded}\n"
    signed = raw_object(source, "commit", f"{headers}\nSigned\n")
    tag = f"object {signed}\ntype commit\ntag v1\ntagger {person}\n\nRelease\n{SIGNATURE}\n"
    git(source, "update-ref", "refs/heads/main", signed)
    git(source, "update-ref", "refs/tags/v1", raw_object(source, "tag", tag))
    raw_object(source, "blob", "unreachable words")
    git(write(source, {"a.txt": "stashed words"}), "stash")
    git(source, "notes", "add", "--message", "noted words")
    queue = Queue(STAND_INS)
    out = scrubbed(source, queue)
    assert git(out, "for-each-ref", "--format=%(refname) %(contents)").split() == [
        *("refs/heads/main", "Signed", "refs/tags/v1", "Release")
    ]
    assert not [each for each in ("words", "signedbyher", "-0500", NAME) if each in every_object(out)]
    assert queue.holds == ["unsupported_format"]


def test_packed_history_keeps_its_graph_and_its_quoted_ids(source):
    first = commit(source, "Grow", {"long.txt": "A line.\n" * 200})
    git(source, "switch", "--create", "varnhagen/fix")
    commit(source, f"Undo {first[:9]} and {first}, not deadbeef", {"long.txt": "A line.\n" * 201})
    git(source, "switch", "main")
    commit(source, "Aside", {"b.txt": "b"})
    git(source, "merge", "--no-edit", "varnhagen/fix")
    git(source, "tag", "--annotate", "--message", "Inner", "inner")
    git(source, "tag", "--annotate", "--message", "Outer", "outer", "inner")
    git(source, "gc", "--aggressive")
    out = scrubbed(source, Queue(STAND_INS | {f"Undo {first[:9]}": "[SECRET_1]"}))
    new = git(out, "rev-parse", "main~2")
    assert graph(out, "--all") == graph(source, "--all")
    assert git(out, "log", "-1", "--format=%s", "NAME_2/fix") == f"Undo {new[:9]} and {new}, not deadbeef"
    assert git(out, "rev-parse", "outer^{commit}") == git(out, "rev-parse", "main")


def test_trailers_name_people_and_robots_are_not_people(source):
    trailers = "Reviewed-by: Priya Raman\nCo-authored-by: Corwin O'Hare <c@tidewater.example>\nFixes: Login"
    message = f"Merge pull request #7 from ilsev/fix\n\n{trailers}"
    git(source, "commit", "--allow-empty", "--author=dependabot[bot] <bot@forge.example>", "-m", message)
    queue = Queue()
    assert git(scrubbed(source, queue), "log", "-1", "--format=%an <%ae>") == "dependabot[bot] <>"
    assert {text: hint.kind for text, hint, _ in queue.segments if hint.kind} == {
        **dict.fromkeys((NAME, "Priya Raman", "Corwin O'Hare"), "name"),
        EMAIL: "email",
        "ilsev": "username",
    }


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ("Fix\n\nSigned-off-by: dara quennell <d@tidewater.example>", ["dara quennell"]),
        ("Fix\n\nAcked-by: Fenna Rook (Tidewater) <f@tidewater.example> # v2", ["Fenna Rook"]),
        ('Fix\n\nCc: "Rook, Fenna" <f@tidewater.example>', ["Rook, Fenna"]),
        ("Merge branch 'main' of forge.example:ilsev/widgets", ["ilsev"]),
        ("Merge branch 'main' of https://forge.example/ilsev/widgets into main", ["ilsev"]),
        ("Fix\n\nCaused-by: a stale cache\nFrom: The old parser", []),
    ],
)
def test_people_in_messages_as_they_are_typed(source, message, named):
    git(source, "commit", "--allow-empty", "-m", message)
    scrubbed(source, queue := Queue())
    assert [text for text, hint, _ in queue.segments if hint.kind and text not in (NAME, EMAIL)] == named


def test_commits_and_refs_that_become_alike_stay_two(source):
    for word in ("one", "two"):
        git(source, "switch", "--create", word, "main")
        commit(source, word)
    out = scrubbed(source, Queue({"one": "[X]", "two": "X"}))
    assert len(set(git(out, "rev-parse", "--branches").split())) == 3
    out.rename(out.with_name("first"))
    assert graph(scrubbed(source, Queue({"one": "X", "two": "X"})), "--all") == graph(source, "--all")


def test_a_folder_can_split_or_merge_as_its_paths_are_cleaned(source):
    commit(source, "File", {"03/15/a.txt": "a", "03/30/b.txt": "b", "04/01/c.txt": "c"})
    out = scrubbed(source, Queue({"03/30": "04/06", "03/15": "03/22", "04/01": "04/08"}))
    assert git(out, "ls-files").split() == ["03/22/a.txt", "04/06/b.txt", "04/08/c.txt", "a.txt"]


def test_a_held_blob_link_or_message_becomes_a_note(source):
    (source / "link").symlink_to("a.txt")
    commit(source, "Delicate", {"noise": b"\0\1\2\3" * 50})
    queue = Queue(STAND_INS, held_records=[2])
    out = scrubbed(source, queue)
    assert git(out, "show", "HEAD:link") == git(out, "show", "HEAD:noise") == HELD_NOTE
    assert git(out, "log", "--format=%s").splitlines() == [HELD_MESSAGE.strip(), "Start"]
    assert queue.holds == ["not_a_file", "unsupported_format"]


@pytest.mark.parametrize(("clean", "expected"), [("2023-03-11", "2023-03-11T15"), ("2023", "2023-01-01T00")])
def test_times_follow_their_day(source, clean, expected):
    out = scrubbed(source, Queue({"2023-03-04": clean}))
    assert [each[:19] for each in git(out, "log", "--format=%aI %cI").split()] == [f"{expected}:00:00"] * 2


def test_commits_that_git_would_no_longer_write_are_mended(source):
    blob = bytes.fromhex(git(source, "rev-parse", "HEAD:a.txt"))
    tree = raw_object(source, "tree", b"100664 z\xe9\0%s100644 .GIT\0%s100644 ..\0%s" % (blob, blob, blob))
    odd = f"tree {tree}\nauthor <{EMAIL}>\ncommitter Иван <> 99 +518\nencoding KOI8-R\n\nПривет\n"
    write(source, {".git/refs/heads/main": raw_object(source, "commit", odd.encode("koi8_r"))})
    queue = Queue(STAND_INS | {"Иван": "[NAME_3]"})
    out = scrubbed(source, queue)
    assert git(out, "log", "--format=%an|%ae|%cn|%s") == "unknown|user@a.invalid|[NAME_3]|Привет"
    assert git(out, "ls-files", "-z") == "zé\0"
    assert queue.holds == ["malformed"] * 2


def test_a_shallow_clone_with_a_detached_head_begins_where_it_was_cut(source):
    commit(source, "Second")
    commit(source, "Third")
    git(source, "clone", "--depth=2", source.as_uri(), "../shallow")
    git(source.with_name("shallow"), "switch", "--detach", "HEAD~")
    out = scrubbed(source.with_name("shallow"))
    assert git(out, "log", "--format=%s") == "Second"
    assert git(out, "log", "--format=%s", "origin/main").split() == ["Third", "Second"]
    assert git(out, "remote") == ""


def test_a_submodule_keeps_its_place_but_not_its_id(source):
    git(source, "update-index", "--add", "--cacheinfo", f"160000,{'12' * 20},lib")
    git(source, "commit", "--message", "Add a library")
    mode, _, new, path = git(scrubbed(source, Queue({"12" * 20: "[ID_1]"})), "ls-tree", "HEAD", "lib").split()
    assert (mode, path) == ("160000", "lib")
    assert new != "12" * 20


def test_a_missing_blob_costs_itself_and_a_missing_commit_costs_all(source):
    commit(source, "Second")
    blob, parent = git(source, "rev-parse", "HEAD:a.txt", "HEAD~").split()
    (source / ".git/objects" / blob[:2] / blob[2:]).unlink()
    queue = Queue()
    assert git(scrubbed(source, queue), "show", "HEAD:a.txt") == HELD_NOTE
    assert queue.holds == ["malformed"]
    (source / ".git/objects" / parent[:2] / parent[2:]).unlink()
    with pytest.raises(FileFailure, match="MALFORMED"):
        Queue().scrub(framed(source / ".git"))


def test_what_is_not_a_whole_sha1_history_is_held(source, tmp_path):
    commit(source, "Second")
    git(source, "bundle", "create", "../part.bundle", "HEAD~..HEAD")
    git(source, "bundle", "create", "../whole.bundle", "--all")
    git(source, "worktree", "add", "../linked")
    git(tmp_path, "init", "--bare", "--object-format=sha256", "long")
    for data, name, code in [
        ((tmp_path / "part.bundle").read_bytes(), "", "UNSUPPORTED_FORMAT"),
        ((tmp_path / "whole.bundle").read_bytes()[:-60], "", "MALFORMED"),
        ((tmp_path / "linked/.git").read_bytes(), ".git", "UNSUPPORTED_FORMAT"),
        (framed(tmp_path / "long"), "", "UNSUPPORTED_FORMAT"),
    ]:
        with pytest.raises(FileFailure, match=code):
            Queue().scrub(data, name)


def test_git_folders_are_told_from_ordinary_files():
    roots = {
        "a/.git/logs/HEAD": "a/.git/",
        "a/.git/anything": "a/.git/",
        **{f"a/.git/modules/lib/{name}": "a/.git/modules/lib/" for name in ("HEAD", "objects/x", "refs")},
        **{f"bare/{name}": "bare/" for name in ("HEAD", "objects", "packed-refs", "hooks/update")},
    }
    ordinary = ["a/README", "a/lib/.git", "bare/contract.pdf", "parts/HEAD", "parts/objects/list.csv"]
    assert git_folder.roots_of([*roots, *ordinary]) == roots


@pytest.mark.parametrize(
    "stream",
    [
        b"".join(git_folder.framed([("../HEAD", [b"x"])])),
        b"".join(git_folder.framed([("hooks/post-checkout", [b"x"])])),
        b"".join(git_folder.framed([("HEAD", [b"x"]), ("HEAD", [b"y"])])),
        b"".join(git_folder.framed([("HEAD", [b"x"])]))[:-4],
    ],
    ids=["outside", "hook", "twice", "cut"],
)
def test_only_the_expected_files_are_ever_written(stream):
    with pytest.raises(FileFailure, match="MALFORMED"):
        unframed(stream)
