"""Video through ffmpeg."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import BINARY, FRAMES
from PIL import Image
from scenes import ffmpeg, grey, save, scene, small

import subspan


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


def ask(run, data, video, **options):
    done = run("identify", data / "gallery", video, "--json", **options)
    line = json.loads(done.stdout)
    return line.get("label"), line.get("frames"), done.stderr


@pytest.fixture
def shots():
    save("shots", [small(scene(1, shot), 32) for shot in range(200, 200 + FRAMES)])


@pytest.mark.parametrize(
    "making",
    [
        "-framerate 1/5 -i shots/%d.png -c:v libx264 a.mp4",
        "-i shots/%d.png -c:v mpeg2video -q:v 2 a.mxf",
        "-i shots/%d.png -c:v libx264 -pix_fmt yuv420p10le a.mkv",
        "-i shots/%d.png -c:v libx264 a.h264",
    ],
)
def test_slow_deep_and_broadcast_videos_are_read(run, data, shots, making):
    ffmpeg(making)
    assert ask(run, data, making.split()[-1]) == ("t1", FRAMES, "")


def test_a_video_may_change_its_size(run, data, shots):
    ffmpeg("-i shots/%d.png -c:v libx264 a.h264")
    ffmpeg("-i shots/%d.png -s 48x48 -c:v libx264 b.h264")
    Path("both.h264").write_bytes(Path("a.h264").read_bytes() + Path("b.h264").read_bytes())
    assert ask(run, data, "both.h264") == ("t1", 2 * FRAMES, "")


def test_hikvision_s_header_is_passed_over(run, data, shots):
    ffmpeg("-i shots/%d.png -c:v libx264 -f vob plain")
    Path("camera").write_bytes(b"IMKH\1\1" + bytes(34) + Path("plain").read_bytes())
    assert ask(run, data, "camera")[:2] == ("t1", FRAMES)


@pytest.mark.parametrize("codec", ["libx264", "libx265 -x265-params log-level=0", "mpeg2video"])
def test_a_transport_stream_may_start_between_keyframes(run, data, shots, codec):
    ffmpeg(f"-stream_loop 9 -i shots/%d.png -s 64x64 -g 30 -c:v {codec} -q:v 2 whole.ts")
    whole = Path("whole.ts").read_bytes()
    Path("late.ts").write_bytes(whole[len(whole) // 188 // 3 * 188 :])
    label, frames, message = ask(run, data, "late.ts")
    assert (label, 30 <= frames < 120) == ("t1", True)
    assert "starts between keyframes" in message


def test_a_webcam_s_untidy_frames_are_read_with_a_warning(run, data, shots):
    ffmpeg("-i shots/%d.png -q:v 2 a.mjpeg")
    untidy = Path("a.mjpeg").read_bytes().replace(b"\xff\xd8\xff", b"\xff\xd8\xff\xe1\0\4ab\xff")
    Path("a.mjpeg").write_bytes(untidy)
    label, frames, message = ask(run, data, "a.mjpeg")
    assert (label, frames, "unable to decode APP" in message) == ("t1", FRAMES, True)


@pytest.mark.parametrize("making", ["-c:v mjpeg a.avi", "a.mjpeg", "-movflags faststart a.mp4"])
def test_a_video_that_ends_in_a_frame_is_still_reported(run, data, shots, making):
    ffmpeg(f"-i shots/%d.png -s 256x256 {making}")
    video = Path(making.split()[-1])
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 4 // 5])
    assert re.search("damaged|cut short", ask(run, data, video, status=1)[2])


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
@pytest.mark.parametrize("video", ["a.mkv", "a.ts", "a.mjpeg"])
def test_video_may_come_from_a_pipe(data, shots, name, video):
    ffmpeg(f"-i shots/%d.png -s 256x256 -q:v 2 {video}")
    command = [BINARY, "identify", data / "gallery", name, "--json"]
    line = json.loads(subprocess.check_output(command, input=Path(video).read_bytes()))
    assert (line["label"], line["frames"]) == ("t1", FRAMES)


def test_sixteen_bit_video_keeps_its_depth(gallery):
    thermal = [8000 + grey(scene(1, shot)).astype(np.uint16) // 4 for shot in range(200, 203)]
    save("thermal", thermal)
    ffmpeg("-i thermal/%d.png -c:v ffv1 -pix_fmt gray16le a.mkv")
    assert gallery.identify("a.mkv").matches == gallery.identify(thermal).matches
    assert gallery.identify("a.mkv").matches[0].label == "t1"


def test_video_with_alpha_is_read_like_its_pictures():
    Path("drawn").mkdir()
    for shot in range(3):
        picture = Image.new("RGBA", (40, 48))
        picture.putalpha(Image.fromarray(grey(scene(1, shot))))
        picture.save(f"drawn/{shot}.png")
    ffmpeg("-i drawn/%d.png -c:v png a.mov")
    gallery = subspan.Gallery()
    gallery.enroll("x", "drawn")
    assert gallery.enroll("x", "a.mov").duplicates == 3
