"""Folders and manifests as users keep them."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import ffmpeg, save, scene

import subspan


@pytest.fixture
def parts(data):
    return Path(shutil.copytree(data / "parts", "parts"))


def test_clutter_and_failed_shots_change_no_answer(run, data, parts, tracks):
    for name in "t0/.DS_Store", "t0/t0.log", "README.md", "t1/._0.png", "t1/Thumbs.db":
        (parts / name).write_text("not a picture")
    save(parts / ".cache", [scene(77)])
    save(parts / "t2/__MACOSX", [scene(77)])
    (parts / "t3/loop").symlink_to(parts.resolve())
    Image.fromarray(scene(78) // 100).save(parts / "t4/flash.pgm.bad", "PPM")
    Image.fromarray(scene(79, size=(480, 640))).save(parts / "t4/ambient.png")
    message = run("enroll", "g", parts).stderr
    assert "skipped 8" in message
    assert "flash.pgm.bad: it is nearly black" in message
    assert "ambient.png: it has another size" in message
    assert run.json("identify", "g", *tracks) == run.json("identify", data / "gallery", *tracks)
    assert run.json("enroll", "g", parts, "--keep-all")[0]["samples"] == 2


def test_names_sort_naturally_and_may_be_any_text(run):
    for name in "10", "2", "螺母", "e\u0301crou":
        save(f"in/{name}", [scene(len(name))])
    run("enroll", "g", "in")
    assert [line["label"] for line in run.json("list", "g")] == ["2", "10", "écrou", "螺母"]
    run("remove", "g", "écrou")
    save("frames", [scene(1, shot) for shot in range(11)])
    asked = [line["query"] for line in run.json("identify", "g", "--each", "frames")]
    assert asked == [f"frames/{number}.png" for number in range(11)]


def test_exclude_and_dry_run(run, parts):
    lines = run.json("enroll", "g", parts, "--exclude", "[0-2].png", "--exclude", "t7", "--dry-run")
    assert lines == [{"label": f"t{thing}", "samples": 5} for thing in range(7)]
    assert not os.path.exists("g")


def test_the_wrong_level_says_what_was_probably_meant(run, data, parts):
    Path("all").mkdir()
    parts.rename("all/parts")
    assert "you probably meant all/parts" in run("enroll", "g", "all", status=1).stderr
    assert "--label NAME" in run("enroll", "g", "all/parts/t0", status=1).stderr
    save("mixed", [scene(thing) for thing in range(4)])
    assert "--each" in run("identify", data / "gallery", "mixed").stderr
    assert not os.path.exists("g")


def test_depth_and_label_length_have_limits(run):
    save("in/a" + "/deeper" * 40, [scene(1)])
    assert "limit of 32" in run("enroll", "g", "in", status=1).stderr
    assert "limit of 1000" in run("enroll", "g", "--label", "x" * 1001, "in", status=2).stderr


@pytest.fixture
def sheet():
    """Four things in a row on each of six pictures, in two tracks, and their table."""
    rows = ["Filename;Width;Height;Roi.X1;Roi.Y1;Roi.X2;Roi.Y2;ClassId;Track"]
    save("shots", [np.hstack([scene(thing, shot) for thing in range(4)]) for shot in range(6)])
    for shot, thing in np.ndindex(6, 4):
        rows.append(f"{shot}.png;160;48;{40 * thing};0;{40 * thing + 40};48;t{thing};{shot // 3}")
    Path("shots/boxes.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    return "shots/boxes.csv"


def test_a_manifest_cuts_boxes_and_groups_tracks(run, data, sheet):
    run("enroll", "g", "--manifest", sheet)
    stored = subspan.Gallery.open("g").pictures("t2")
    assert len(stored) == 6
    assert any(np.allclose(picture, scene(2, 4), atol=1e-3) for picture in stored)
    answers = run.json("identify", data / "gallery", "--manifest", sheet)
    assert [(a["label"], a["frames"]) for a in answers] == [(f"t{t}", 3) for t in range(4)] * 2
    (result,) = run.json("evaluate", "--manifest", sheet, "--method", "auto", "--sizes", 8)
    assert result["protocol"][0].startswith("Split by track")


def test_a_missing_file_in_a_manifest_loses_only_its_rows(run, sheet):
    os.remove("shots/5.png")
    assert "shots/5.png" in run("enroll", "g", "--manifest", sheet, status=1).stderr
    assert [line["samples"] for line in run.json("list", "g")] == [5] * 4


def test_exclude_looks_only_below_the_folder_that_was_named(run, data):
    shutil.copytree(data / "parts", "latest/parts")
    shutil.copy("latest/parts/t1/0.png", "latest/parts/t0/a_test_shot.png")
    Path("latest/parts/list.csv").write_text("path,label\nt0/0.png,a\nt0/a_test_shot.png,a")
    for pattern in "*test*", "*/t0/a_*", "latest/parts/t0/a_*":
        lines = run.json("enroll", "g", "latest/parts", "--exclude", pattern, "--dry-run")
        assert [line["samples"] for line in lines] == [8] * 8
        manifest = "--manifest", "latest/parts/list.csv"
        assert (
            run.json("enroll", "g", *manifest, "--exclude", pattern, "--dry-run")[0]["samples"] == 1
        )


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("name", ["pages.tif", "pages.mkv", "pages"])
def test_a_manifest_s_frame_chooses_the_page(run, data, name, first):
    pages = [scene(thing, 50) for thing in range(3)]
    save("pages", pages)
    ffmpeg("-i pages/%d.png -c:v png pages.mkv")
    Image.fromarray(pages[0]).save("pages.tif", append_images=map(Image.fromarray, pages[1:]))
    rows = [f"{name},t{page},{page + first}" for page in (2, 0, 1)]
    Path("a.csv").write_text("\n".join(["path,label,frame", *rows]))
    message = run("enroll", "g", "--manifest", "a.csv").stderr
    assert ("counted from 1" in message) == (first == 1)
    for thing, page in enumerate(pages):
        (stored,) = subspan.Gallery.open("g").pictures(f"t{thing}")
        assert np.allclose(stored, page, atol=1e-3)
    answers = run.json("identify", data / "gallery", "--manifest", "a.csv")
    assert [answer["label"] for answer in answers] == ["t2", "t0", "t1"]


def test_a_still_picture_s_frame_only_describes_it(run, parts):
    Path("a.csv").write_text("path,label,frame\nparts/t0/0.png,a,17\nparts/t0/1.png,a,18")
    assert run("enroll", "g", "--manifest", "a.csv").stderr == ""
    assert run.json("list", "g")[0]["samples"] == 2


@pytest.mark.parametrize(
    ("headers", "said"),
    [
        ("x,y,width,height", "x, y are read as a box's top left corner"),
        ("startX,startY,endX,endY", "endX, endY as its bottom right corner"),
        ("links,oben,rechts,unten", '["links", "oben", "rechts", "unten"] are not known as a box'),
    ],
)
def test_one_line_says_how_boxes_were_read(run, parts, headers, said):
    for name in "a.csv", "b.csv":
        Path(name).write_text(f"path,label,{headers}\nparts/t0/0.png,a,2,3,20,30")
    (line,) = run("enroll", "g", "--manifest", "a.csv", "b.csv").stderr.splitlines()
    assert said in line


def test_a_manifest_s_impossible_box_fails_only_its_row(run, sheet):
    Path(sheet).write_text(Path(sheet).read_text().replace(";0;0;40;", ";50;0;40;", 1))
    assert "boxes.csv: line 2" in run("enroll", "g", "--manifest", sheet, status=1).stderr
    assert [line["samples"] for line in run.json("list", "g")] == [5, 6, 6, 6]


def test_loose_crops_are_evaluated_one_by_one(run, data):
    for thing in range(8):
        save(f"crops/t{thing}/track", [scene(thing, shot) for shot in range(60, 64)])
        for shot in range(8):
            shown = thing if shot % 4 else (thing + 1) % 8
            Image.fromarray(scene(shown, 50 + shot)).save(f"crops/t{thing}/crop_{shot}.png")
    asking = "--queries", "crops", "--method", "auto", "--sizes", "native"
    (row,) = run.json("evaluate", data / "parts", *asking)[0]["accuracy"]
    assert (row["queries"], row["rank1"]) == (8 * 9, pytest.approx(7 / 9))
