"""A tracker's boxes on a video or a folder of frames."""

import json
import logging
from pathlib import Path

import numpy as np
import pytest
from conftest import FRAMES
from PIL import Image
from scenes import ffmpeg, save, scene, small


@pytest.fixture
def ask(run, data):
    def ask(video, rows, *options, header="", status=0):
        if not isinstance(rows, str):
            np.savetxt("boxes.txt", rows, "%g", ",", header=header, comments="")
            rows = "boxes.txt"
        arguments = data / "gallery", video, "--boxes", rows, "--json", *options
        done = run("identify", *arguments, status=status)
        return [json.loads(line) for line in done.stdout.splitlines()], done.stderr

    return ask


def verdicts(lines):
    return [(line["label"], line["frames"], line["matches"]) for line in lines]


@pytest.fixture
def expected(ask, boxes):
    found = verdicts(ask("clip.mkv", boxes)[0])
    assert [verdict[:2] for verdict in found] == [(f"t{thing}", FRAMES) for thing in range(3)]
    return found


@pytest.mark.parametrize("video", ["clip.mkv", "sequence"])
@pytest.mark.parametrize("first_frame", [0, 1])
def test_tracks_answer_as_their_crops_in_folders_do(run, data, ask, boxes, video, first_frame):
    boxes[:, 0] += first_frame - 1
    # The fit would also look around each box, which a crop does not allow.
    crops = run.json("identify", data / "gallery", *sorted(Path("crops").iterdir()), "--slack", 0)
    assert [line["label"] for line in crops] == ["t0", "t1", "t2"]
    tracks = ask(video, boxes, "--slack", 0)[0]
    assert verdicts(tracks) == verdicts(crops)
    assert [line["query"] for line in tracks] == [f"{video}#{track}" for track in range(3)]
    assert [line["confidence"] for line in tracks] == [line["confidence"] for line in crops]


def test_lone_detections_are_never_one_track(ask, boxes):
    boxes[:, 1] = -1
    assert [line["frames"] for line in ask("clip.mkv", boxes)[0]] == [1] * len(boxes)


def test_a_box_that_leaves_the_frame_is_padded(ask, boxes):
    (line,), _ = ask("clip.mkv", [[1, 5, 0, 0.2, 13, 13]])
    assert (line["label"], line["width"], line["height"]) == ("t0", 13, 13)


def test_a_box_past_the_end_is_an_error(ask, boxes):
    (line,), _ = ask("clip.mkv", [[99, 5, 1, 1, 12, 12]], status=1)
    assert "only 12 frames" in line["error"]


def numbered(pattern, numbers):
    """A folder in which picture `number` shows thing `number % 8`."""
    Path("frames").mkdir()
    for number in numbers:
        Image.fromarray(small(scene(number % 8, 50), 16)).save(f"frames/{pattern % number}.png")


@pytest.mark.parametrize("pattern", ["%06d", "%d", "cam2_frame%04d_raw"])
@pytest.mark.parametrize("start", [1, 301])
@pytest.mark.parametrize("stray", ["+cover", "000000_preview", "000002 (copy)"])
def test_numbered_names_are_frame_numbers(ask, pattern, start, stray):
    numbered(pattern, [start, start + 1, *range(start + 3, start + 12)])
    Image.fromarray(scene(77)).save(f"frames/{stray}.png")
    frames = start + 3, start + 11
    lines, _ = ask("frames", [[frame, frame, 1, 1, 16, 16] for frame in frames])
    assert [line["label"] for line in lines] == [f"t{frame % 8}" for frame in frames]
    (line,), _ = ask("frames", [[start + 2, 1, 1, 1, 16, 16]], status=1)
    assert f"no picture has the number {start + 2}" in line["error"]


def test_a_sequence_that_was_counted_from_its_first_picture_has_to_say_so(ask):
    numbered("%06d", range(301, 306))
    assert "--first-frame" in ask("frames", [[2, 1, 1, 1, 16, 16]], status=1)[1]
    (line,), _ = ask("frames", [[2, 1, 1, 1, 16, 16]], "--first-frame", 1)
    assert line["label"] == f"t{302 % 8}"


def test_pictures_without_numbers_are_counted_in_order(ask):
    numbered("%c", range(ord("a"), ord("e")))
    (line,), message = ask("frames", [[2, 1, 1, 1, 16, 16]])
    assert (line["label"], "natural order" in message) == (f"t{ord('b') % 8}", True)


@pytest.mark.parametrize(
    ("visible", "hidden", "label", "frames"),
    [
        ("1,1,1", "0,1,0", "t1", 2),
        ("1.0,1.0,0.8", "0.0,1.0,0.0", "t1", 2),
        ("1,-1,-1,-1", "0,-1,-1,-1", "t1", 2),
        ("0.9,-1,-1,-1", "0,-1,-1,-1", "t2", 6),
        ("1.0,-1,-1,-1", "0.0,-1,-1,-1", "t2", 6),
        ("0,-1,-1,-1", "0,-1,-1,-1", "t2", 6),
        ("1,-1,-1,-1", "-1,-1,-1,-1", "t2", 6),
    ],
)
def test_ground_truth_s_ignored_rows_are_left_out(ask, visible, hidden, label, frames):
    save("frames", [small(scene(1 if frame < 2 else 2, 50 + frame), 16) for frame in range(6)])
    rows = [f"{frame + 1},7,1,1,16,16,{visible if frame < 2 else hidden}" for frame in range(6)]
    Path("gt.txt").write_text("\n".join(rows))
    (line,), _ = ask("frames", "gt.txt")
    assert (line["matches"][0]["label"], line["frames"]) == (label, frames)


def test_the_origin_is_given_or_said(ask, boxes, expected):
    from_zero = boxes - [1, 0, 1, 1, 0, 0, 0]
    assert verdicts(ask("clip.mkv", from_zero, "--origin", 0)[0]) == expected
    pixels_from_zero = boxes - [0, 0, 1, 1, 0, 0, 0]
    lines, _ = ask("clip.mkv", pixels_from_zero, "--origin", 0, "--first-frame", 1)
    assert verdicts(lines) == expected
    assert "frames are counted from 1" in ask("clip.mkv", boxes)[1]
    assert "frames are counted" not in ask("clip.mkv", boxes, "--origin", 1)[1]
    assert "frames are counted" not in ask("clip.mkv", from_zero)[1]


def corners(boxes):
    return np.hstack([boxes[:, 2:4] - 1, boxes[:, 2:4] + 11])


def test_a_headed_table_of_corners_counts_pixels_from_zero(ask, boxes, expected):
    rows = np.hstack([boxes[:, :2], corners(boxes)])
    lines, message = ask("clip.mkv", rows, header="frame,id,x1,y1,x2,y2")
    assert (verdicts(lines), "in pixels from 0" in message) == (expected, True)
    naming = "--columns", "frame=Bild,track=Spur,x1=A,y1=B,x2=C,y2=D"
    assert verdicts(ask("clip.mkv", rows, *naming, header="Bild,Spur,A,B,C,D")[0]) == expected


def test_supervision_s_table(ask, boxes, expected):
    rows = ["x_min,y_min,x_max,y_max,class_id,confidence,tracker_id,class_name,frame_index"]
    for (frame, track, *_), box in zip(boxes, corners(boxes), strict=True):
        rows.append(f"{','.join(map(str, box * 1.0))},0,0.9,{track},part,{frame - 1}")
    Path("a.csv").write_text("\n".join([*rows, "44.0,0.0,56.0,12.0,0,0.9,,part,11"]))
    lone, *tracks = verdicts(ask("clip.mkv", "a.csv")[0])
    assert (lone[:2], tracks) == (("t0", 1), expected)


@pytest.mark.parametrize("confidence", ["", " 0.87"])
@pytest.mark.parametrize(("video", "name"), [("clip.mkv", "clip_{1}"), ("sequence", "{0}")])
def test_ultralytics_labels(ask, boxes, expected, video, name, confidence):
    Path("run/labels").mkdir(parents=True)
    for frame, track, left, top, *_ in boxes:
        box = f"{(left + 5) / 64:g} {(top + 5) / 64:g} {12 / 64:g} {12 / 64:g}"
        with open(f"run/labels/{name.format(frame - 1, frame)}.txt", "a") as file:
            print(f"0 {box}{confidence} {track + 1}", file=file)
    assert verdicts(ask(video, "run")[0]) == expected
    (first, *_), _ = ask("sequence/img1/0.png", f"run/labels/{name.format(0, 1)}.txt")
    assert first["label"] == "t0"


@pytest.mark.parametrize("content", ["", "\n", "frame,id,x1,y1,x2,y2\n", None])
def test_an_empty_result_is_no_error(ask, boxes, content):
    Path("empty").mkdir() if content is None else Path("empty").write_text(content)
    lines, message = ask("clip.mkv", "empty")
    assert (lines, "no boxes" in message) == ([], True)


def test_a_row_of_negative_width_fails_only_itself(ask, boxes):
    boxes[3, 4] = -12
    lines, message = ask("clip.mkv", boxes, status=1)
    assert [(line["label"], line["frames"]) for line in lines] == [
        ("t0", 11),
        ("t1", 12),
        ("t2", 12),
    ]
    assert "boxes.txt: line 4" in message


def test_a_video_cut_short_is_reported_and_its_tracks_are_answered(ask, boxes):
    Path("short.mkv").write_bytes(Path("clip.mkv").read_bytes()[:-3000])
    lines, message = ask("short.mkv", boxes, status=1)
    assert ([line["label"] for line in lines], message.count("damaged")) == (["t0", "t1", "t2"], 1)


def test_a_huge_box_is_refused_before_it_is_made(run, data, ask):
    save("frames", [small(scene(1), 8)])
    assert "far larger than the 8×8" in ask("frames", [[1, 1, 1, 1, 9000, 9000]], status=1)[1]
    assert run.peak_megabytes("identify", data / "gallery", "frames", "--boxes", "boxes.txt") < 40


def test_python_takes_the_same_choices_and_logs_the_same_remarks(gallery, boxes, expected, caplog):
    np.savetxt("boxes.txt", boxes - [1, 0, 1, 1, 0, 0, 0], "%g", ",")
    with caplog.at_level(logging.INFO, "subspan"):
        answers = gallery.identify_tracks("clip.mkv", "boxes.txt", origin=0)
    assert verdicts(answer.to_dict() for answer in answers) == expected
    assert "in pixels from 0" in caplog.text


def test_a_manifest_s_boxes_take_no_more_memory_when_there_are_more(run, data):
    chance = np.random.default_rng(0)
    save("shots", chance.integers(0, 256, (4, 160, 160, 3), np.uint8))
    ffmpeg("-stream_loop 499 -i shots/%d.png -c:v copy clip.mkv")

    def peak(path, count):
        rows = ["path,track,frame,x,y,w,h"]
        for number, (x, y) in enumerate(chance.integers(0, 96, (count, 2))):
            rows.append(f"{path.format(number % 4)},{number % 2},{number // 4},{x},{y},64,64")
        Path("boxes.csv").write_text("\n".join(rows))
        return run.peak_megabytes("identify", data / "gallery", "--manifest", "boxes.csv")

    for path in "shots/{}.png", "clip.mkv":
        # Held at once, the further frames would take 300 MB.
        assert peak(path, 8000) < peak(path, 2000) + 30
