"""Looking after a gallery: audit, single pictures, and grouping."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import save, scene, small
from sklearn.metrics import adjusted_rand_score

import subspan


@pytest.fixture
def parts(data):
    shutil.copytree(data / "parts", "parts")
    return Path("parts")


def doubts(run):
    run("enroll", "g", "parts", "--keep-all")
    before = Path("g").read_bytes()
    lines = run.json("audit", "g", "--report", "r.html")
    assert Path("g").read_bytes() == before
    assert [doubt.detail for doubt in subspan.Gallery.open("g").audit()] == [
        line["detail"] for line in lines
    ]
    return [(line["kind"], line["label"], line["source"], line["other"]) for line in lines]


def test_a_sound_gallery_raises_no_doubt(run, parts):
    assert doubts(run) == []
    assert "Nothing looks wrong" in run("audit", "g").stdout


def test_a_wrong_label_is_found_shown_and_removed(run, parts):
    (parts / "t1/0.png").rename(parts / "t2/<b>stray.png")
    assert doubts(run) == [("mislabelled", "t2", "<b>stray.png", "t1")]
    page = Path("r.html").read_text()
    assert "<b>stray" not in page
    assert page.count("<img") == 11
    run("remove", "g", "--sample", run.json("audit", "g")[0]["sample"])
    assert run.json("audit", "g") == []


def test_near_copies_are_found(run, parts):
    Image.open(parts / "t1/0.png").save(parts / "t1/again.jpg", quality=95, subsampling=0)
    Image.open(parts / "t2/0.png").point(lambda value: 0.8 * value).save(parts / "t2/dim.png")
    assert doubts(run) == [
        ("duplicate", "t1", "again.jpg", "t1"),
        ("duplicate", "t2", "dim.png", "t2"),
    ]


def test_one_thing_under_two_labels_is_twins(run, parts):
    save(parts / "t3 again", [scene(3, shot) for shot in range(20, 28)])
    assert doubts(run) == [("twins", "t3", None, "t3 again")]


def test_twins_have_the_size_from_which_they_are(gallery):
    stripes = np.where(np.arange(48) // 2 % 2, 60, 0)[:, None, None]
    plain = 0.7 * scene(50, size=(48, 48))
    gallery.enroll_many({"striped": plain + stripes, "plain": plain + 30})
    [twins] = [doubt for doubt in gallery.audit() if doubt.kind == "twins"]
    assert (twins.label, twins.other) == ("plain", "striped")
    assert 8 <= twins.size < 24


def test_a_picture_with_wide_margins_is_framing_and_no_wrong_label(run, parts):
    wide = np.pad(scene(4, 50), [(20, 20), (17, 17), (0, 0)], constant_values=20)
    Image.fromarray(wide).resize((40, 48)).save(parts / "t4/wide.png")
    assert doubts(run) == [("framing", "t4", "wide.png", None)]


def test_a_large_gallery_is_audited_through_its_shortlist():
    rng = np.random.default_rng(0)
    patterns = rng.uniform(30, 220, (600, 1, 8, 8)).repeat(2, 2).repeat(2, 3)
    pictures = rng.normal(patterns.repeat(4, 1), 25)
    pictures[[5, 300], 0] = pictures[[300, 5], 0]
    gallery = subspan.Gallery()
    gallery.enroll_many({str(number): own for number, own in enumerate(pictures)})
    found = [(doubt.kind, doubt.label, doubt.other) for doubt in gallery.audit()]
    assert found == [("mislabelled", "5", "300"), ("mislabelled", "300", "5")]


def test_removing_a_sample_erases_it_and_is_all_or_nothing(run, parts):
    secret = np.random.default_rng(0).integers(256, size=(48, 40, 3), dtype=np.uint8)
    run("enroll", "clean", parts)
    Image.fromarray(secret).save(parts / "t1/secret.png")
    run("enroll", "g", parts)
    listed = run.json("list", "g", "--samples")
    assert [sample._asdict() for sample in subspan.Gallery.open("g").samples] == listed
    [sample] = [line["sample"] for line in listed if line["source"] == "secret.png"]
    assert "no picture with the ID" in run("remove", "g", "--sample", sample, "0", status=1).stderr
    assert secret[20].tobytes() in Path("g").read_bytes()
    run("remove", "g", "--sample", sample)
    assert not any(trace in Path("g").read_bytes() for trace in (b"secret", secret[20].tobytes()))
    for command in (["list", "--samples"], ["identify", parts / "t1"]):
        assert run.json(command[0], "g", command[1]) == run.json(command[0], "clean", command[1])


def test_a_shared_picture_goes_from_one_identity_and_the_last_takes_its_identity(gallery):
    with pytest.warns(subspan.SubspanWarning, match="in common"):
        gallery.enroll("copy", scene(1, 0))
    before = gallery.samples
    gallery.remove(sample=before[0].sample)
    assert (gallery.samples, "copy" in gallery) == (before[1:], False)


def test_exports_keep_the_pictures_names(run):
    for name, shot in [("front.jpg", 0), ("front.png", 1), ("side.v2.bmp", 2)]:
        Image.fromarray(scene(1, shot)).save(name)
        run("enroll", "g", "--label", "a", name)
    subspan.Gallery.open("g").enroll("a", scene(1, 3))
    run("export", "g", "out")
    names = sorted(path.name for path in Path("out/a").iterdir())
    assert names[:2] + names[3:] == ["0001.png", "front.png", "side.v2.png"]
    assert names[2].startswith("front~")


def test_evaluate_takes_a_gallery_and_names_confused_files(run, parts):
    (parts / "t1/7.png").rename(parts / "t2/stray.png")
    run("enroll", "g", parts)
    how = "--method", "auto", "--sizes", 12, "--frames", 1
    [found] = run.json("evaluate", "g", *how)
    assert [(row["taken_for"], row["files"]) for row in found["confusions"]] == [
        ("t1", "stray.png")
    ]
    assert found["accuracy"] == run.json("evaluate", parts, *how)[0]["accuracy"]
    for gallery in ("g", subspan.Gallery.open("g")):
        tables = subspan.evaluate(gallery, methods="auto", sizes=[12], frames=1).tables
        assert tables["confusions"] == found["confusions"]


def test_group_sorts_crops_in_any_order():
    truth = np.repeat(np.arange(9), [12, 8, 8, 5, 5, 3, 2, 1, 1])
    crops = [small(scene(thing, shot), 14) for shot, thing in enumerate(truth)]
    groups = subspan.group(crops)
    assert adjusted_rand_score(truth, groups.labels) > 0.95
    assert adjusted_rand_score(groups.labels, subspan.group(crops[::-1]).labels[::-1]) == 1
    assert subspan.group([]) == []
    assert subspan.group([np.zeros((9, 9)), crops[0]]) == [[0], [1]]


@pytest.mark.parametrize("noise", [0, 2])
def test_group_keeps_many_near_copies_together(noise):
    crops = np.repeat([small(scene(thing), 14) for thing in (1, 2)], 60, axis=0)
    noisy = np.random.default_rng(0).normal(crops, noise).clip(0, 255).astype(np.uint8)
    assert subspan.group(noisy) == [list(range(60)), list(range(60, 120))]


def test_group_takes_files_and_tracks_and_touches_none(run):
    for track, thing in enumerate([1, 2, 1, 2, 3]):
        save(f"in/{track}", [small(scene(thing, 10 * track + shot), 14) for shot in range(3)])
    Image.fromarray(small(scene(1, 77), 14)).save("in/loose.png")
    Path("in/broken.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    state = lambda: {path: path.stat().st_mtime_ns for path in Path("in").rglob("*")}  # noqa: E731
    before = state()
    lines = run.json("group", "in", "--report", "r.html", status=1)
    assert [line["paths"] for line in lines] == [
        ["in/0", "in/2", "in/loose.png"],
        ["in/1", "in/3"],
        ["in/4"],
    ]
    assert state() == before
    assert Path("r.html").read_text().count("<img") == 6
