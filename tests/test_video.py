"""Video through ffmpeg, and a tracker's boxes."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from scenes import save, scene, small

import subspan

FRAMES = 12


def ffmpeg(arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments.split()], check=True)


@pytest.fixture
def boxes():
    """Three things move across `sequence/img1` and `clip.mkv`; their crops are in `crops`."""
    frames, rows = np.full((FRAMES, 64, 64, 3), 20, np.uint8), []
    for thing in range(3):
        crops = [small(scene(thing, 200 + frame), 12) for frame in range(FRAMES)]
        save(f"crops/{thing}", crops)
        for frame, crop in enumerate(crops):
            frames[frame, 20 * thing :, 4 * frame :][:12, :12] = crop
            rows.append([frame + 1, thing, 4 * frame + 1, 20 * thing + 1, 12, 12, -1])
    save("sequence/img1", frames)
    ffmpeg("-i sequence/img1/%d.png -c:v ffv1 clip.mkv")
    return np.array(rows)


def ask(run, data, video, rows, **options):
    np.savetxt("boxes.txt", rows, "%g", ",")
    return run.json("identify", data / "gallery", video, "--boxes", "boxes.txt", **options)


@pytest.mark.parametrize("video", ["clip.mkv", "sequence"])
@pytest.mark.parametrize("first_frame", [0, 1])
def test_tracks_answer_as_their_crops_in_folders_do(run, data, boxes, video, first_frame):
    boxes[:, 0] += first_frame - 1
    expected = run.json("identify", data / "gallery", *sorted(Path("crops").iterdir()))
    assert [line["label"] for line in expected] == ["t0", "t1", "t2"]
    renamed = [{**line, "query": f"{video}#{track}"} for track, line in enumerate(expected)]
    assert ask(run, data, video, boxes) == renamed


def test_lone_detections_are_never_one_track(run, data, boxes):
    boxes[:, 1] = -1
    assert [line["frames"] for line in ask(run, data, "clip.mkv", boxes)] == [1] * len(boxes)


def test_a_box_that_leaves_the_frame_is_padded(run, data, boxes):
    (line,) = ask(run, data, "clip.mkv", [[1, 5, 0, 0.2, 13, 13]])
    assert (line["label"], line["width"], line["height"]) == ("t0", 13, 13)


def test_a_box_past_the_end_is_an_error(run, data, boxes):
    (line,) = ask(run, data, "clip.mkv", [[99, 5, 1, 1, 12, 12]], status=1)
    assert "only 12 frames" in line["error"]


def test_every_frame_of_an_uneven_video_counts_once(run, data, boxes):
    ffmpeg("-i crops/1/%d.png -vf setpts=N*N/25/TB -fps_mode vfr -c:v libx264 uneven.mp4")
    Path("uneven.mp4").rename("-http:odd.mp4")
    (line,) = run.json("identify", data / "gallery", "./-http:odd.mp4")
    assert (line["label"], line["frames"]) == ("t1", FRAMES)


def test_rotation_is_applied():
    save("frames", [scene(1)])
    ffmpeg("-i frames/%d.png -c:v png plain.mov")
    ffmpeg("-i plain.mov -c copy -metadata:s:v:0 rotate=90 -movflags use_metadata_tags turned.mov")
    shown = subprocess.check_output(
        ["ffmpeg", "-v", "error", "-i", "turned.mov", "-f", "image2pipe", "-c:v", "ppm", "-"]
    )
    gallery = subspan.Gallery()
    gallery.enroll("x", "turned.mov")
    width, height = map(int, shown.split()[1:3])
    assert gallery.pictures("x")[0].shape == (height, width, 3) == (40, 48, 3)


def test_a_video_cut_short_a_text_file_and_a_missing_ffmpeg_are_errors(run, data, boxes):
    Path("short.mkv").write_bytes(Path("clip.mkv").read_bytes()[:-5000])
    Path("notes.txt").write_text("ffmpeg would show this as a video\n" * 50)
    short, notes = run.json("identify", data / "gallery", "short.mkv", "notes.txt", status=1)
    assert "damaged" in short["error"]
    assert "not an image" in notes["error"]
    missing = run("identify", data / "gallery", "clip.mkv", status=1, env={"PATH": "/nowhere"})
    assert "needs ffmpeg" in missing.stderr
