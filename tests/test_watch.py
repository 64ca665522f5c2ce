"""Live tracks: events, switches, counts, pipes, and what is saved."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from PIL import Image
from scenes import ffmpeg, save, scene, small

import subspan

STRANGER = 99
SIDE = 16
BOX = (8, 8, SIDE, SIDE)


def shown(thing, shot, side=SIDE):
    """A frame with one thing, in `BOX`."""
    frame = np.full((32, 32, 3), 20, np.uint8)
    frame[8:, 8:][:side, :side] = small(scene(thing, 300 + shot), side)
    return frame


def play(watch, things):
    """One track that shows each of `things` in turn; None is a frame with no box."""
    events = []
    for shot, thing in enumerate(things):
        watch.update(shown(thing or 0, shot), {} if thing is None else {7: BOX})
        events += watch.events
    return events + watch.finish()


def ends(events):
    return [(e.label, e.first_frame, e.last_frame) for e in events if e.event == "ended"]


@pytest.fixture
def belt():
    """`belt.mkv` and its rows: 1 shows t1, 2 jumps from t2 to t3, and 3 is a stranger."""
    frames, rows = np.full((30, 72, 96, 3), 20, np.uint8), []
    for at, frame in enumerate(frames):
        for track, thing in enumerate([1, 2 if at < 15 else 3, STRANGER], 1):
            x, y = 4 + 2 * at, 22 * track - 18
            frame[y:, x:][:SIDE, :SIDE] = small(scene(thing, 300 + at), SIDE)
            rows.append(f"{at + 1},{track},{x + 1},{y + 1},{SIDE},{SIDE},1,-1,-1,-1\n")
    save("frames", frames)
    ffmpeg("-i frames/%d.png -c:v ffv1 -pix_fmt yuv420p belt.mkv")
    Path("boxes.txt").write_text("".join(rows))
    return rows


COUNTS = {"event": "counts", "counts": {"t1": 1, "t2": 1, "t3": 1}, "unknown": 1}


def test_a_track_is_named_early_and_counted_once(gallery):
    watch = gallery.watch()
    events = play(watch, [3] * 40)
    assert [(event.event, event.track, event.label) for event in events] == [
        ("named", 7, "t3"),
        ("ended", 7, "t3"),
    ]
    assert events[0].frame <= 4
    assert (watch.counts, watch.unknown) == ({"t3": 1}, 0)


def test_update_answers_for_every_track_under_the_callers_own_ids(gallery):
    watch, frame = gallery.watch(channels="bgr"), np.hstack([shown(1, 0), shown(2, 0)])[..., ::-1]
    boxes = {"left": BOX, np.int64(5): (40, 8, SIDE, SIDE), 6.0: (500, 8, SIDE, SIDE)}
    for _ in range(6):
        answers = watch.update(frame, boxes)
    assert {track: answer.label for track, answer in answers.items()} == {
        "left": "t1",
        5: "t2",
        6: None,
    }
    assert (answers["left"].frames, watch.counts) == (6, {"t1": 1, "t2": 1})
    assert "t1" in gallery.report([answers["left"]]).html
    assert {event.track for event in watch.finish()} == {"left", 5}


@pytest.mark.parametrize(("first", "second"), [(1, 2), (1, STRANGER), (STRANGER, 1)])
def test_a_switch_is_split_where_it_happened(gallery, first, second):
    watch = gallery.watch()
    events = play(watch, [first] * 70 + [second] * 10)
    labels = [None if thing == STRANGER else f"t{thing}" for thing in (first, second)]
    assert ends(events) == [(labels[0], 1, 70), (labels[1], 71, 80)]
    assert [event.part for event in events if event.event == "changed"] == [2]
    assert watch.counts.total() + watch.unknown == 2


@pytest.mark.parametrize(
    ("things", "counts"),
    [
        ([1] * 10 + [2] * 2 + [1] * 10, (1, 0)),
        ([1] * 10 + [STRANGER] * 10 + [1] * 10, (1, 0)),
        ([1] * 10 + [None] * 50 + [1] * 10, (1, 0)),
        ([STRANGER] * 10 + [None] * 50 + [STRANGER] * 10, (0, 1)),
        ([1] * 10 + [STRANGER] * 40 + [1] * 10, (2, 1)),
        ([1] * 10 + [STRANGER] * 40 + [None] * 50 + [1] * 10, (2, 1)),
        ([1] * 10 + [None] * 50 + [STRANGER] * 10, (1, 1)),
    ],
)
def test_a_thing_that_was_hidden_counts_once(gallery, things, counts):
    watch = gallery.watch()
    play(watch, things)
    assert (watch.counts.total(), watch.unknown) == counts


@pytest.mark.parametrize("frames", [1, 2, 4])
@pytest.mark.parametrize(("thing", "label"), [(2, "t2"), (STRANGER, None)])
def test_a_name_from_the_first_few_frames_is_taken_back(gallery, frames, thing, label):
    assert ends(play(gallery.watch(), [1] * frames + [thing] * 20)) == [(label, 1, frames + 20)]


@pytest.mark.parametrize("delay", [0, 2, 20])
def test_a_change_to_the_gallery_hides_no_switch(gallery, delay):
    watch = gallery.watch()
    for shot, thing in enumerate([1] * (40 + delay) + [2] * 20):
        if shot == 40:
            gallery.enroll("unrelated", scene(55))
        watch.update(shown(thing, 0), {1: BOX})
    assert (watch.counts, watch.unknown) == ({"t1": 1, "t2": 1}, 0)


def test_a_label_that_is_removed_meanwhile_is_not_given(gallery):
    watch = gallery.watch(among="t1")
    assert [watch.update(shown(1, shot), {1: BOX})[1].label for shot in range(8)][-1] == "t1"
    gallery.remove("t1")
    assert ends(watch.finish()) == [(None, 1, 8)]


def test_the_good_lines_before_a_bad_one_count(run, data, belt):
    piped = "".join(belt[:30]) + "WARNING: slow\n"
    lines = run.json("watch", data / "gallery", "belt.mkv", "--boxes", "-", input=piped, status=1)
    assert lines[-1]["counts"] == {"t1": 1, "t2": 1}


def test_a_lost_track_ends_after_the_patience(gallery):
    events = play(gallery.watch(patience=3), [1] * 6 + [None] * 3 + [1] + [None] * 9)
    assert [(event.frame, event.last_frame) for event in events[1:]] == [(14, 10)]


def test_looking_again_and_again_names_no_more_strangers(gallery):
    rng, ever = np.random.default_rng(0), 0
    for stranger in range(100, 160):
        watch = gallery.watch()
        crops = [small(scene(stranger, shot), 8) for shot in range(8)] * 5
        noisy = [rng.normal(crop, 10).clip(0, 255) for crop in crops]
        ever += any(watch.update(crop, {1: (0, 0, 8, 8)})[1].label for crop in noisy)
    assert ever <= 3


@pytest.mark.parametrize("left", [0, 1])
def test_a_thing_is_not_judged_while_it_enters(gallery, left):
    watch, wide = gallery.watch(), np.pad(shown(1, 0), [(0, 0), (0, 40), (0, 0)], mode="edge")
    for seen in range(2, SIDE, 2):
        answer = watch.update(wide[:, 24 - seen :], {1: (left, 8, seen, SIDE)})[1]
        assert (answer.matches, watch.unknown) == ([], 0)
    assert watch.update(wide[:, 6:], {1: (2, 8, SIDE, SIDE)})[1].matches[0].label == "t1"


def test_an_open_track_gets_a_name_that_is_enrolled_meanwhile(gallery):
    watch = gallery.watch()
    for shot in range(60):
        if shot == 8:
            gallery.enroll("new", [scene(STRANGER, shot) for shot in range(4)])
        watch.update(shown(STRANGER, shot), {1: BOX})
    assert ends(watch.finish()) == [("new", 1, 60)]


def test_bad_arguments_are_refused_and_change_nothing(gallery):
    watch = gallery.watch()
    for boxes in ({1: BOX, 2: (0, 0, -4, 4)}, {1: (np.nan, 0, 4, 4)}, {1: (1, 2, 3)}, [BOX]):
        with pytest.raises(subspan.InputError):
            watch.update(shown(1, 0), boxes)
    assert watch.finish() == []
    for how in ({"method": "msm"}, {"patience": -1}, {"among": "nobody"}):
        with pytest.raises(subspan.SubspanError):
            gallery.watch(**how)
    with pytest.raises(subspan.InputError, match="no identities"):
        subspan.Gallery().watch()


def test_files_pipes_and_python_give_the_same_events(run, data, gallery, belt):
    watch = ("watch", data / "gallery")
    lines = run.json(*watch, "belt.mkv", "--boxes", "boxes.txt")
    assert lines[-1] == COUNTS
    assert run.json(*watch, "belt.mkv", "--boxes", "-", input="".join(belt)) == lines
    with open("belt.mkv") as video:
        assert run.json(*watch, "-", "--boxes", "boxes.txt", stdin=video) == lines
    by_track = sorted(belt, key=lambda row: row.split(",")[1])
    for name, text, encoding in [
        ("by_track.txt", "".join(by_track), "utf-8"),
        ("excel.csv", "".join(belt).replace(",", ";").replace("\n", "\r\n"), "utf-16"),
    ]:
        Path(name).write_bytes(text.encode(encoding))
        assert run.json(*watch, "belt.mkv", "--boxes", name) == lines
    events = gallery.watch_video("belt.mkv", "boxes.txt").events
    assert [(e.event, e.frame, e.track, e.confidence) for e in events] == [
        (line["event"], line["frame"], line["track"], line["confidence"]) for line in lines[:-1]
    ]
    assert run.json(*watch, "frames", "--boxes", "boxes.txt")[-1] == COUNTS


def test_identify_splits_where_watch_does(run, data, gallery, belt):
    identify = ("identify", data / "gallery", "belt.mkv", "--boxes", "boxes.txt")
    answers = {line["query"]: (line["label"], line["frames"]) for line in run.json(*identify)}
    assert answers == {
        "belt.mkv#1": ("t1", 30),
        "belt.mkv#2": ("t2", 15),
        "belt.mkv#2-2": ("t3", 15),
        "belt.mkv#3": (None, 30),
    }
    assert len(run.json(*identify, "--whole-tracks")) == 3
    assert len(gallery.identify_tracks("belt.mkv", "boxes.txt", whole_tracks=True)) == 3


@pytest.mark.parametrize(
    "encoding",
    [
        "-vf scale=95:71,format=yuv420p",
        "-vf scale=out_color_matrix=bt709,format=yuv420p -colorspace bt709",
        "-vf scale=out_range=pc,format=yuv420p -color_range pc",
        "-pix_fmt yuv444p",
        "-pix_fmt bgr0",
    ],
)
def test_colours_survive_each_encoding(run, data, encoding):
    colours = np.array([[(220, 30, 30), (30, 200, 40)], [(20, 40, 210), (15, 15, 15)]], np.uint8)
    save("frames", [colours.repeat(36, 0).repeat(48, 1)])
    ffmpeg(f"-i frames/%d.png {encoding} -c:v ffv1 one.mkv")
    run("watch", data / "gallery", "one.mkv", "--boxes", "-", "--annotate", "drawn", input="")
    drawn = np.asarray(Image.open(next(Path("drawn").iterdir())), int)
    assert np.abs(drawn[18::36, 24::48] - colours).max() <= 3


@pytest.mark.parametrize("pixels", ["yuv420p10le", "gray", "gray16le", "bgra"])
def test_deep_grey_and_transparent_video_is_watched(run, data, belt, pixels):
    ffmpeg(f"-i frames/%d.png -pix_fmt {pixels} -c:v ffv1 other.mkv")
    assert run.json("watch", data / "gallery", "other.mkv", "--boxes", "boxes.txt")[-1] == COUNTS


def test_a_broken_video_is_reported_while_the_boxes_are_silent(run, data):
    Path("broken.mp4").write_text("no video")
    process = run.start(
        "watch", data / "gallery", "broken.mp4", "--boxes", "-", stdin=subprocess.PIPE
    )
    assert process.wait(60) == 1
    assert "broken.mp4" in process.stderr.read()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_answers_at_once_and_a_signal_ends_it_cleanly(run, data, belt, stop):
    arguments = "watch", data / "gallery", "belt.mkv", "--boxes", "-", "--json"
    process = run.start(
        *arguments, "--annotate", "out.mp4", stdin=subprocess.PIPE, start_new_session=True
    )
    process.stdin.write("".join(belt[:24]) + "8\n")
    process.stdin.flush()
    assert json.loads(process.stdout.readline())["event"] == "named"
    # As a terminal does, to every process of the group.
    os.killpg(process.pid, stop)
    last = json.loads(process.stdout.readlines()[-1])
    assert (process.wait(), last["event"]) == (0, "counts")
    assert sum(last["counts"].values()) + last["unknown"] == 3
    ffmpeg("-xerror -i out.mp4 -frames:v 1 first.png")


def test_one_program_may_write_both_pipes_through_a_quiet_stretch(run, data):
    os.mkfifo("boxes")
    process = run.start(
        "watch", data / "gallery", "-", "--boxes", "boxes", "--json", stdin=subprocess.PIPE
    )

    def write():
        with open("boxes", "w", buffering=1) as boxes, process.stdin as video:
            for number in range(1, 321):
                frame = np.pad(shown(1, 0), [(0, 96), (0, 96), (0, 0)])
                video.buffer.write(b"P6\n128 128\n255\n" + frame.tobytes())
                if number > 300:
                    boxes.write(f"{number},1,9,9,{SIDE},{SIDE}\n")

    threading.Thread(target=write, daemon=True).start()
    assert process.wait(60) == 0
    assert json.loads(process.stdout.readlines()[-1])["counts"] == {"t1": 1}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("2,1,5,5,16,16\n1,1,5,5,16,16\n", "line 2: a box on frame 1 comes after frame 2"),
        ("1,1,5,5,16,16\n1\n2,1,5,x,16,16\n", "line 3"),
        ("1,1,5,5,16,16\n99,1,5,5,16,16\n", "only 30 frames"),
        ("1,1,5,5,16,16\n1,1,9,9,16,16\n", "two boxes on one frame"),
        ("1,1,500,5,16,16\n", "wholly outside"),
        ("1,-1,5,5,16,16\n", "no box has a track id"),
        ("1,1,0.2,0.2,0.1,0.1\n", "not fractions"),
    ],
)
def test_bad_boxes_are_named(run, data, belt, rows, message):
    done = run("watch", data / "gallery", "belt.mkv", "--boxes", "-", input=rows, status=1)
    assert message in done.stderr


def test_unknown_tracks_are_saved_and_then_known(run, data, belt):
    run("merge", "g", data / "gallery")
    watch = ("watch", "g", "belt.mkv", "--boxes", "boxes.txt", "--save-unknown", "unknown")
    for folder in ("unknown/track-3", "unknown/track-3~2"):
        assert [line["saved"] for line in run.json(*watch) if "saved" in line] == [folder]
    assert 2 <= len(os.listdir("unknown/track-3")) <= 6
    assert [len(line["paths"]) for line in run.json("group", "unknown")] == [2]
    run("enroll", "g", "--label", "new", "unknown/track-3")
    assert run.json(*watch)[-1] == {
        **COUNTS,
        "counts": {**COUNTS["counts"], "new": 1},
        "unknown": 0,
    }


def test_a_track_is_enrolled_from_its_video(run, data, gallery, belt):
    run("merge", "g", data / "gallery")
    enroll = ("enroll", "g", "--label", "new", "belt.mkv", "--boxes", "boxes.txt", "--track")
    assert "track 9 has no box" in run(*enroll, 9, status=1).stderr
    assert run.json(*enroll, 3)[0]["samples"] == 30
    gallery.enroll_track("new", "belt.mkv", "boxes.txt", 3)
    assert gallery.samples == subspan.Gallery.open("g").samples
    assert gallery.samples[0].source == "belt.mkv#1"
    assert gallery.identify(small(scene(STRANGER), 12)).label == "new"


def test_memory_does_not_grow_with_frames_or_tracks(run, data):
    def peak(frames):
        ffmpeg(f"-f lavfi -i testsrc=size=32x32 -frames:v {frames} -pix_fmt yuv420p v.y4m")
        rows = (f"{at + 1},{at // 10},9,9,8,8\n" for at in range(frames))
        Path("b.txt").write_text("".join(rows))
        return run.peak_megabytes(
            "watch", data / "gallery", "v.y4m", "--boxes", "b.txt", "--slack", 0
        )

    assert peak(60_000) < peak(6_000) + 4


@pytest.mark.parametrize("example", ["belt_opencv", "belt_motpy"])
def test_the_examples_count_rightly(example):
    printed = subprocess.check_output(
        [sys.executable, ROOT / "examples" / f"{example}.py"], text=True
    )
    assert printed.endswith("{'bracket': 2, 'tee': 3, 'wedge': 1} and 1 unknown\n")
