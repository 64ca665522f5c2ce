"""Finding known things in whole pictures."""

import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scenes import ffmpeg, grey, save, scene
from things import icon, rod, turned

import subspan

ICONS = 12


def ground(width, height, seed=0):
    rng = np.random.default_rng(seed)
    coarse = rng.uniform(60, 190, (1 + height // 40, 1 + width // 40, 1)) * rng.uniform(
        0.85, 1.15, 3
    )
    return Image.fromarray(coarse.astype(np.uint8)).resize((width, height))


def put(picture, thing, corner, side=None):
    """Returns its box."""
    if side:
        thing = thing.resize([round(own * side / max(thing.size)) for own in thing.size])
    picture.paste(thing, corner, thing if thing.mode == "RGBA" else None)
    return (*corner, *thing.size)


def overlap(a, b):
    width, height = (
        max(0, min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i])) for i in (0, 1)
    )
    return width * height / (a[2] * a[3] + b[2] * b[3] - width * height)


def tally(finds, truth, least=0.75):
    """How many of the things were found, and how many finds are wrong."""
    right = sum(
        any(f.label == label and overlap(f.box, box) >= least for f in finds)
        for label, box in truth
    )
    return right, len(finds) - right


@pytest.fixture(scope="module")
def icons():
    gallery = subspan.Gallery()
    gallery.enroll_many((str(number), icon(number)) for number in range(ICONS))
    return gallery


@pytest.fixture(scope="module")
def shelf():
    """Four icons of very different sizes, and a stranger."""
    picture = ground(640, 400)
    places = [((20, 30), 18), ((600, 362), 38), ((90, 250), 70), ((300, 40), 260)]
    truth = [(str(n), put(picture, icon(n), *place)) for n, place in enumerate(places)]
    put(picture, icon(50), (150, 90), 60)
    return np.asarray(picture), truth


def test_things_of_any_size_are_found_and_a_stranger_is_not(icons, shelf):
    picture, truth = shelf
    finds = icons.find(picture)
    assert tally(finds, truth) == (4, 0)
    assert [found.confidence for found in finds] == sorted(
        (f.confidence for f in finds), reverse=True
    )
    assert all(abs(found.angle) < 8 and found.confidence >= 1 / 1.1 for found in finds)
    assert [found.label for found in icons.find(picture, sizes=(60, 80))] == ["2"]
    assert pickle.loads(pickle.dumps(finds)) == finds


def test_a_larger_search_lowers_the_confidence(icons, shelf):
    def confidence(picture, **how):
        return next(found.confidence for found in icons.find(picture, **how) if found.label == "0")

    wider = np.pad(shelf[0], ((0, 1200), (0, 1280), (0, 0)), mode="edge")
    assert confidence(wider) < confidence(shelf[0], sizes=18)


def test_every_kind_of_pixels_gives_the_same_things(icons, shelf):
    picture, truth = shelf
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(picture)).save("turned.png", exif=exif)
    alike = [
        picture / 255,
        picture.astype(np.uint16) * 16,
        Image.fromarray(picture).convert("RGBA"),
        "turned.png",
    ]
    for finds in [*icons.find_many(alike), icons.find(picture[..., ::-1], channels="bgr")]:
        assert tally(finds, truth) == (4, 0)
    assert tally(icons.find(grey(picture)), truth)[0] >= 3


def test_a_hundred_things_that_touch_and_many_copies_of_one(icons):
    picture = ground(700, 600)
    corners = [(20 + 44 * column, 20 + 44 * row) for row in range(12) for column in range(14)]
    numbers = [place % ICONS if place % 2 else 0 for place in range(len(corners))]
    truth = [
        (str(n), put(picture, icon(n), corner, 44))
        for n, corner in zip(numbers, corners, strict=True)
    ]
    right, wrong = tally(icons.find(picture, sizes=(30, 60)), truth)
    assert right >= 0.97 * len(truth)
    assert wrong <= 1


def test_turned_and_long_things_have_their_angles():
    things = {"a": icon(1), "b": icon(2), "rod": rod(1), "other rod": rod(6)}
    gallery, picture = subspan.Gallery(turn="any"), Image.new("RGB", (720, 460), (50, 60, 55))
    gallery.enroll_many(things)
    truth, angles = [], np.linspace(-170, 175, 24)
    for place, angle in enumerate(angles):
        label, corner = list(things)[place % 4], (8 + place % 6 * 118, 8 + place // 6 * 112)
        truth.append((label, put(picture, turned(things[label], angle), corner)))
    finds = gallery.find(picture, sizes=(80, 110))
    right, wrong = tally(finds, truth, 0.6)
    assert right >= 22
    assert wrong == 0
    for found in finds:
        angle = angles[np.argmax([overlap(found.box, box) for _, box in truth])]
        assert abs((found.angle - angle + 180) % 360 - 180) < 12


def test_photographs_with_no_mask_are_found(gallery):
    picture = ground(400, 300)
    truth = [
        (
            f"t{n}",
            put(picture, Image.fromarray(scene(n, 50)), (20 + 90 * n, 40 * n + 20), 24 + 12 * n),
        )
        for n in range(4)
    ]
    assert tally(gallery.find(picture), truth, 0.6) == (4, 0)


def test_near_twins_are_ambiguous_or_told_apart():
    dim = np.array(icon(2))
    dim[..., :3] //= 2
    gallery, picture = subspan.Gallery(), ground(400, 120)
    with pytest.warns(subspan.SubspanWarning, match="in common"):
        gallery.enroll_many(
            {"one": icon(1), "copy": icon(1), "lit": icon(2), "dim": dim, "other": icon(3)}
        )
    for place, thing in enumerate([icon(1), icon(2), Image.fromarray(dim)]):
        put(picture, thing, (20 + 120 * place, 30), 50)
    twin, *others = sorted(gallery.find(picture), key=lambda found: found.box)
    assert (twin.label, twin.reason) == (None, "ambiguous")
    assert {match.label for match in twin.matches} == {"one", "copy"}
    assert [found.label for found in others] == ["lit", "dim"]


def test_a_picture_with_nothing_known_gives_an_empty_list(run, icons):
    page = Image.new("RGB", (500, 300), "white")
    ImageDraw.Draw(page).text((5, 5), "Only words are here, 0123.\n" * 12, "black", font_size=20)
    noise = np.random.default_rng(0).integers(0, 256, (200, 300, 3), np.uint8)
    save(
        "empty",
        [
            np.asarray(page),
            np.asarray(ground(500, 300)),
            noise,
            noise[:1, :1],
            noise[:3],
            noise * 0,
        ],
    )
    icons.save("g")
    assert [line["found"] for line in run.json("find", "g", "empty")] == [[]] * 6
    assert "Nothing known was found in 6 pictures" in run("find", "g", "empty").stdout


def test_the_command_equals_python_and_goes_on_after_a_bad_file(run, icons, shelf):
    icons.save("g")
    save("shots", [shelf[0]])
    Path("shots/1.png").write_bytes(Path("shots/0.png").read_bytes()[:500])
    Path("shots/notes.txt").write_text("no picture")
    good, bad, missing = run.json("find", "g", "shots", "nowhere.png", "--threads", 1, status=1)
    assert good["found"] == [
        {"label": f.label, "confidence": f.confidence, "box": list(f.box), "angle": f.angle}
        for f in icons.find(shelf[0])
    ]
    assert ("cut short" in bad["error"], missing["query"]) == (True, "nowhere.png")
    with pytest.raises(subspan.SubspanError, match="cut short"):
        icons.find_many("shots")
    with pytest.warns(subspan.SubspanWarning, match="cut short"):
        assert [len(finds) for finds in icons.find_many("shots", on_error="warn")] == [4, 0]
    with pytest.raises(subspan.InputError, match="use find_many"):
        icons.find([shelf[0], shelf[0]])
    for wrong in ("--sizes 50-20", "--sizes big", "--sizes 2-9", "--false-finds 0"):
        run("find", "g", "shots", *wrong.split(), status=2)


@pytest.mark.parametrize("footage", ["clip.mkv", "frames"])
def test_finds_in_video_go_to_a_tracker_and_into_a_new_video(run, icons, footage):
    frames, truth = [ground(201, 121) for _ in range(15)], []
    for number, frame in enumerate(frames):
        truth.append(put(frame, icon(4), (10 + 8 * number, 30), 48))
    save("frames", map(np.asarray, frames))
    ffmpeg("-framerate 5 -i frames/%d.png -c:v ffv1 clip.mkv")
    icons.save("g")
    asked = "find", "g", footage, "--sizes", "30-60"
    assert [line.get("frame") for line in run.json(*asked)] == (
        [None] * 15 if footage == "frames" else list(range(1, 16))
    )
    Path("boxes.txt").write_text(run(*asked, "--mot", "--annotate", "marked.mp4").stdout)
    answers = run.json("identify", "g", footage, "--boxes", "boxes.txt")
    assert [answer["label"] for answer in answers] == ["4"] * 15
    assert all(
        overlap(answer["box"], box) > 0.8 for answer, box in zip(answers, truth, strict=True)
    )
    probe = "ffprobe -v error -show_entries stream=nb_frames,avg_frame_rate -of csv=p=0 marked.mp4"
    assert subprocess.check_output(probe.split(), text=True).strip() == (
        "25/1,15" if footage == "frames" else "5/1,15"
    )


def test_annotating_draws_the_boxes_and_replaces_nothing(run, icons, shelf):
    picture, truth = shelf
    icons.find(picture, annotate="marked.png", report="r.html")
    is_drawn = (np.asarray(Image.open("marked.png")) != picture).any(2)
    x, y, width, height = truth[2][1]
    assert is_drawn[y + height // 2, x - 6 : x + 6].any()
    assert not is_drawn[y + 10 : y + height - 10, x + 10 : x + width - 10].any()
    assert "4 finds" in Path("r.html").read_text()
    icons.save("g")
    before = Path("marked.png").read_bytes()
    assert (
        "exists already"
        in run("find", "g", "marked.png", "--annotate", "marked.png", status=1).stderr
    )
    assert Path("marked.png").read_bytes() == before
    run("find", "g", "marked.png", "marked.png", "--sizes", 70, "--annotate", "both")
    assert len(list(Path("both").iterdir())) == 2


def test_a_picture_of_fifty_megapixels_takes_under_500_megabytes(run, icons):
    picture = Image.new("RGB", (8660, 5774), (120, 125, 130))
    box = put(picture, icon(3), (8000, 5100), 300)
    picture.save("huge.jpg")
    icons.save("g")
    assert run.peak_megabytes("find", "g", "huge.jpg", "--sizes", "24-400") < 500
    assert tally(icons.find("huge.jpg", sizes=(200, 400)), [("3", box)]) == (1, 0)
