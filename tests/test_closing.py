"""Closing a gallery from Python."""

import os
import pickle
import shutil
import threading
import time

import pytest
from scenes import scene, small

import subspan

TRACK = [small(scene(2, shot), 10) for shot in range(60, 63)]
WHOLE = {7: (0, 0, 10, 10)}


@pytest.fixture(scope="module")
def path(data, tmp_path_factory):
    """Read only. A file is kept open between calls only once it has been unchanged for 2 s."""
    path = shutil.copy(data / "gallery", tmp_path_factory.mktemp("closing") / "parts.subspan")
    time.sleep(2.1)
    return path


def is_open(path):
    """Whether this process has a descriptor of the file."""
    wanted = path.stat()
    for descriptor in os.listdir("/dev/fd"):
        try:
            if os.path.samestat(os.fstat(int(descriptor)), wanted):
                return True
        except OSError:
            continue  # that of the listing itself
    return False


def test_with_closes_the_file_and_closing_again_is_harmless(path):
    with subspan.Gallery.open(path) as gallery:
        assert (is_open(path), gallery.closed) == (True, False)
    assert (is_open(path), gallery.closed) == (False, True)
    gallery.close()
    assert repr(gallery) == "<subspan.Gallery, closed>"


def test_closing_keeps_the_changes():
    with subspan.Gallery.create("new.subspan") as gallery:
        gallery.enroll("nut", scene(40))
    assert subspan.Gallery.open("new.subspan").labels == ["nut"]


def test_an_error_passes_through_with_and_does_not_hold_the_file(path):
    with pytest.raises(subspan.MissingFileError) as raised, subspan.Gallery.open(path) as gallery:
        gallery.identify("nowhere.png")
    assert raised.traceback
    assert not is_open(path)


def test_results_outlive_the_gallery_without_holding_its_file(path):
    with subspan.Gallery.open(path) as gallery:
        answer, doubts = gallery.identify(TRACK), gallery.audit()
        report, copy = gallery.report([answer]), gallery.save("copy")
        assert is_open(path)
    assert not is_open(path)
    assert (answer.label, answer._repr_html_()) == ("t2", None)
    assert "t2" in report.html
    assert "Audit" in doubts.report.html
    assert copy.identify(TRACK) == answer


def test_a_watch_keeps_its_counts_but_not_the_file(path):
    with subspan.Gallery.open(path) as gallery:
        watch = gallery.watch()
        for frame in TRACK * 3:
            answers = watch.update(frame, WHOLE)
        events = watch.finish()
        assert is_open(path)
    assert not is_open(path)
    assert (watch.counts, watch.unknown, watch.events) == ({"t2": 1}, 0, events)
    assert answers[7].label == "t2"
    for use in watch.finish, lambda: watch.update(TRACK[0], WHOLE):
        with pytest.raises(subspan.GalleryError, match="the gallery is closed"):
            use()


def test_a_change_that_another_thread_has_begun_is_completed():
    gallery = subspan.Gallery.create("new.subspan")
    is_inside, is_closed = threading.Event(), threading.Event()

    def identities():
        is_inside.set()
        is_closed.wait(30)
        yield "nut", scene(40)

    thread = threading.Thread(target=gallery.enroll_many, args=[identities()])
    thread.start()
    assert is_inside.wait(30)
    gallery.close()
    is_closed.set()
    thread.join()
    assert subspan.Gallery.open("new.subspan").labels == ["nut"]


USES = {
    "identify": lambda g: g.identify(TRACK),
    "identify nothing": lambda g: g.identify_many([]),
    "enroll": lambda g: g.enroll("nut", TRACK),
    "find": lambda g: g.find(scene(2)),
    "watch": lambda g: g.watch(),
    "remove": lambda g: g.remove("t0"),
    "save": lambda g: g.save("copy"),
    "path": lambda g: g.path,
    "len": len,
    "in": lambda g: "t0" in g,
    "with": lambda g: g.__enter__(),
    "pickle": pickle.dumps,
    "merge from": lambda g: subspan.Gallery().merge(g),
    "evaluate": subspan.evaluate,
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_closed_gallery_says_so(gallery, use):
    gallery.close()
    with pytest.raises(subspan.GalleryError, match="the gallery is closed"):
        use(gallery)
