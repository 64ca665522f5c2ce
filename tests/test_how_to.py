"""The commands of docs/how-to.md, run from the page's text, give what the page says."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BINARY, ROOT
from PIL import Image

PAGE = (ROOT / "docs/how-to.md").read_text()
SECTIONS = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])
ICONS = "Find icons in a screenshot"
BELT = "Count parts on a belt"
BOXES = "Name a detector's boxes"


def follow(heading):
    """Runs each block of commands in a section, and returns the lines that each printed."""
    Path("examples").symlink_to(ROOT / "examples")
    programs = [str(BINARY.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    printed = []
    for block in re.findall(r"```sh\n(.*?)```", SECTIONS[heading], re.DOTALL):
        done = subprocess.run(
            ["sh", "-ec", block],
            env=os.environ | {"PATH": os.pathsep.join(programs)},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        printed.append(done.stdout.splitlines())
    return printed


def table(lines, first_header):
    """The rows of the table that ends some output."""
    rows = [line.split() for line in lines]
    start = next(at for at, row in enumerate(rows) if row[:1] == [first_header])
    return [dict(zip(rows[start], row, strict=True)) for row in rows[start + 1 :]]


def test_every_how_to_is_tested():
    assert list(SECTIONS) == [ICONS, BELT, BOXES]


def test_icons_are_found_where_they_were_drawn():
    (lines,) = follow(ICONS)
    finds = sorted(table(lines, "PICTURE"), key=lambda row: (row["FOUND"], int(row["Y"])))
    drawn = [
        (label, pytest.approx([left, top, side, side], abs=4))
        for label, left in [("flag", 440), ("home", 260), ("play", 80)]
        for top, side in [(60, 24), (230, 72)]
    ]
    assert [
        (row["FOUND"], [int(row[key]) for key in ("X", "Y", "WIDTH", "HEIGHT")]) for row in finds
    ] == drawn
    with Image.open("screen/found.png") as annotated:
        assert annotated.size == (640, 360)


def test_parts_are_counted_and_the_unknown_one_is_learnt():
    before, after = (
        {row["LABEL"]: int(row["COUNT"]) for row in table(lines, "LABEL") if row["COUNT"] != "0"}
        for lines in follow(BELT)
    )
    assert before == {"bracket": 2, "tee": 3, "wedge": 1, "(unknown)": 1}
    assert after == {"bracket": 2, "tee": 3, "wedge": 1, "clip": 1}


def test_loose_boxes_are_named_and_a_false_alarm_is_not():
    (lines,) = follow(BOXES)
    answers = [json.loads(line) for line in lines if line.startswith("{")]
    assert [answer["label"] for answer in answers] == ["nut", "pipe", "ring", "spool", None]
    # The ring's loose box is centred on (323, 179).
    left, top, width, height = answers[2]["box"]
    assert (left + width / 2, top + height / 2) == pytest.approx((323.5, 176), abs=1.5)
