import threading

from scrubgate.orchestrator import each_file
from scrubgate.orchestrator.items import Item, SourceFile


def files(count, size=100):
    return [SourceFile(str(number), Item(name="", read=list, size=size)) for number in range(count)]


def test_only_so_many_files_are_started_before_their_turn(monkeypatch):
    monkeypatch.setattr(each_file, "_FILES_AHEAD", 5)
    started, listed = [], files(200)
    for turn, (file, _) in enumerate(each_file.each_file(listed, started.append, lambda done, total: None)):
        assert file is listed[turn]
        assert len(started) <= turn + 6
    assert len(started) == len(listed)


def test_a_long_file_shows_progress_before_it_is_done():
    reports, has_shown = [], threading.Event()

    def report(done, total):
        reports.append((done, total))
        if done:
            has_shown.set()

    [(_, was_in_time)] = each_file.each_file(
        files(1), lambda file: has_shown.wait(30), report, lambda item: 0.25
    )
    assert was_in_time
    assert reports == [(0, 100), (25, 100), (100, 100)]
