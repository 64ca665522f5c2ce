"""The command's interface: JSON, exit statuses, editing and the demo."""

import csv
import os
import pty
import shlex
import shutil
import sqlite3
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import BINARY
from PIL import Image, ImageOps
from scenes import grey, save, scene, small

import subspan

COMMANDS = """demo enroll identify find watch audit group calibrate compare evaluate
    list remove rename merge export"""
METHODS = ["auto", "hallucinate", "naive", "msm", "morphing"]


def test_identify_prints_one_line_for_each_query_in_order(run, data, tracks):
    save("stranger", [small(scene(99), 10)])
    save("blank", [np.zeros((9, 9), np.uint8)])
    queries = [tracks[2], "stranger", "blank", "missing.png", tracks[0] / "0.png"]
    known, stranger, blank, missing, single = run.json(
        "identify", data / "gallery", *queries, "--top", 2, status=1
    )
    assert (known["query"], known["label"], known["frames"]) == (str(tracks[2]), "t2", 3)
    assert (known["width"], known["height"], len(known["matches"])) == (10, 10, 2)
    assert known["confidence"] >= 0.95 > stranger["confidence"]
    assert (stranger["label"], stranger["reason"]) == (None, "no_close_match")
    assert (blank["label"], blank["reason"], blank["matches"]) == (None, "blank", [])
    assert "missing.png" in missing["error"]
    assert single["label"] == "t0"


def test_the_table_has_a_row_for_each_query(run, data, tracks):
    header, *rows = run("identify", data / "gallery", "--each", tracks[3]).stdout.splitlines()
    assert header.split()[:3] == ["QUERY", "ANSWER", "CONFIDENCE"]
    assert [row.split()[1] for row in rows] == ["t3"] * 3


@pytest.mark.parametrize("method", METHODS)
def test_the_command_and_python_agree_on_any_number_of_threads(run, data, tracks, method):
    run("enroll", "g", data / "parts")
    asking = ["identify", data / "gallery", *tracks, "--method", method]
    lines = run.json(*asking, "--threads", 1)
    assert lines == run.json(*asking, "--threads", 2)
    answers = subspan.Gallery.open("g").identify_many(tracks, method=method)
    for line, answer in zip(lines, answers, strict=True):
        assert line.items() <= answer.to_dict().items()
    if method != "morphing":
        assert [line["matches"][0]["label"] for line in lines] == [t.name for t in tracks]


@pytest.mark.parametrize(
    "arguments",
    [
        "identify g",
        "identify g x --top 0",
        "identify g x --false-accept 2",
        "identify g x --method best",
        "enroll g x --each --label a",
        "enroll g x --detail 1",
        "evaluate x --sizes big",
    ],
)
def test_wrong_usage_exits_with_2(run, arguments):
    assert run(*arguments.split(), status=2).stderr
    assert not os.listdir()


@pytest.mark.parametrize("arguments", ["list", "identify x", "remove a", "rename a b", "export x"])
def test_only_enroll_and_merge_create_a_gallery(run, arguments):
    command, *rest = arguments.split()
    assert "no such gallery" in run(command, "g", *rest, status=1).stderr
    assert not os.listdir()


def test_editing(run, data, tracks):
    for gallery, things in (("a", "t0 t1 t2 t3"), ("b", "t3 t4 t5 t6 t7")):
        for thing in things.split():
            run("enroll", gallery, "--label", thing, data / "parts" / thing)
    assert run.json("merge", "all", "a", "b")[0]["duplicates"] == 8
    assert run.json("identify", "all", *tracks) == run.json("identify", data / "gallery", *tracks)
    assert run.json("enroll", "all", data / "parts")[0]["samples"] == 0
    run("rename", "all", "t1", "t10")
    run("remove", "all", "t0", "t7")
    assert " ".join(line["label"] for line in run.json("list", "all")) == "t2 t3 t4 t5 t6 t10"
    assert run.json("identify", "all", tracks[1])[0]["label"] == "t10"


def test_an_export_enrols_as_the_same_gallery(run, data, tracks):
    run("export", data / "gallery", "out")
    run("enroll", "copy", "--manifest", "out/manifest.csv")
    assert run.json("identify", "copy", *tracks) == run.json("identify", data / "gallery", *tracks)
    assert "not empty" in run("export", data / "gallery", "out", status=1).stderr


@pytest.mark.parametrize("settings", [{}, {"trim": True}])
@pytest.mark.parametrize("source", [["--manifest", "out/manifest.csv"], ["out"]])
def test_an_export_adds_nothing_to_its_own_gallery(run, settings, source):
    large = scene(1, size=(150, 90))
    pictures = [large, large / 300, large.astype(np.uint16) + 8000, np.dstack([large, grey(large)])]
    subspan.Gallery.create("g", **settings).enroll("bolt", pictures)
    run("export", "g", "out")
    assert run.json("enroll", "g", *source)[0]["duplicates"] == 4
    edited = Path("out/bolt/0001.png")
    ImageOps.mirror(Image.open(edited)).save(edited)
    assert run.json("enroll", "g", *source)[0]["samples"] == 1


def test_an_export_keeps_labels_that_differ_in_spaces(run):
    labels = ["bolt", "bolt ", " bolt", "'bolt '"]
    subspan.Gallery.create("g").enroll_many({label: scene(n) for n, label in enumerate(labels)})
    run("export", "g", "out")
    run("enroll", "copy", "--manifest", "out/manifest.csv")
    assert set(subspan.Gallery.open("copy")) == set(labels)


def test_labels_stay_text_everywhere(run, data, tracks):
    labels = ["../../escape", "=cmd|' /c calc'!A0", "\x1b[2Jred\u202e", "/abs", "CON", "con", ".."]
    for thing, label in enumerate(labels):
        run("enroll", "g", f"--label={label}", data / "parts" / f"t{thing}")
    for done in run("list", "g"), run("list", "g", "--json"), run("identify", "g", *tracks):
        assert not set("\x1b\u202e") & set(done.stdout + done.stderr)
    run("export", "g", "deep/er/out")
    assert sorted(os.listdir()) == ["deep", "g"]
    assert (os.listdir("deep"), os.listdir("deep/er")) == (["er"], ["out"])
    with open("deep/er/out/manifest.csv", newline="") as file:
        assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)
    run("enroll", "copy", "--manifest", "deep/er/out/manifest.csv")
    assert set(subspan.Gallery.open("copy")) == set(labels)


def test_the_demo_works_and_its_commands_can_be_typed(run):
    printed = run("demo", "my demo").stdout
    assert "rendered" in printed
    assert Path("my demo/report.html").exists()
    commands = [line[len("$ subspan") :] for line in printed.splitlines() if line.startswith("$")]
    assert len(commands) == 5
    for command in commands:
        subprocess.run(shlex.quote(str(BINARY)) + command, shell=True, check=True)
    tracks = sorted(Path("my demo/tracks").iterdir())
    answers = run.json("identify", "my demo/parts.subspan", *tracks)
    *known, stranger = zip(answers, tracks, strict=True)
    assert all(answer["label"] == track.name for answer, track in known)
    assert (stranger[0]["label"], stranger[1].name) == (None, "stranger")
    (belt,) = run.json("find", "my demo/parts.subspan", "my demo/belt.png", "--sizes", "24-80")
    assert sorted(found["label"] for found in belt["found"]) == [track.name for _, track in known]


def test_the_demo_overwrites_nothing_of_the_user(run):
    Path("mine/parts").mkdir(parents=True)
    assert "in the way" in run("demo", "mine", status=1).stderr


def test_help_has_examples_and_completions_name_the_commands(run):
    script = run("completions", "bash").stdout
    for command in COMMANDS.split():
        assert f"  subspan {command}" in run(command, "--help").stdout
        assert command in script


@pytest.mark.parametrize("report", [[], ["--report", "r.html"]])
def test_a_closed_pipe_is_quiet_and_loses_no_report(run, data, tracks, report):
    process = run.start("identify", data / "gallery", *tracks * 100, "--json", *report)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)
    assert not report or Path("r.html").read_text().count(str(tracks[0])) == 100


def test_a_terminal_shows_what_is_being_waited_for(data):
    shutil.copy(data / "gallery", "g")
    lock = sqlite3.connect("g")
    lock.execute("BEGIN IMMEDIATE")
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    process = subprocess.Popen([BINARY, "remove", "g", "t0"], stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    while b"waiting for another program" not in shown:
        shown += os.read(screen, 1000)
    lock.close()
    assert process.wait() == 0
