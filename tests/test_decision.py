"""Never the wrong twin: what tells two identities apart is used, or the answer is ambiguous."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scenes import grey, save, scene, small
from things import icon, laid, loosened, seen, turned

import subspan

BLUE, RED, GREEN = (40, 90, 210), (210, 50, 40), (40, 160, 70)


def button(colour=BLUE, size=(48, 48), dot=None):
    picture = Image.new("RGB", (96, 96), (235, 235, 235))
    draw = ImageDraw.Draw(picture)
    draw.rounded_rectangle((6, 6, 89, 89), 18, colour)
    draw.polygon([(34, 26), (34, 70), (70, 48)], "white")
    if dot:
        draw.circle(dot, 5, "white")
    return np.asarray(picture.resize(size, Image.Resampling.BOX))


def grey_as_rgb(pixels):
    return np.dstack([grey(pixels)] * 3)


def justified(where):
    picture = Image.new("L", (48, 48), 255)
    for row, length in enumerate([40, 24, 36, 20]):
        left = 4 + where * (40 - length)
        ImageDraw.Draw(picture).rectangle((left, 6 + 10 * row, left + length, 10 + 10 * row), 30)
    return np.asarray(picture)


def inked(number, colour):
    """An icon's outline and spots, in one colour."""
    pixels = np.array(icon(number))
    pixels[..., :3] = np.where(pixels[..., :3].std(2, keepdims=True) > 20, colour, 250)
    return Image.fromarray(pixels)


def on_white(thing, side):
    page = Image.alpha_composite(Image.new("RGBA", thing.size, "white"), thing)
    return np.asarray(page.convert("RGB").resize((side, side), Image.Resampling.BOX))


def jpeg(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=85)
    return np.asarray(Image.open(file))


@pytest.fixture(params=[0, 28], ids=["alone", "in a crowd"])
def with_others(request):
    def enrolled(**pictures):
        gallery = subspan.Gallery()
        gallery.enroll_many(
            {f"t{thing}": scene(thing) for thing in range(request.param)} | pictures
        )
        return gallery

    return enrolled


def verdict(gallery, query, **how):
    answer = gallery.identify(query, **how)
    assert (answer.label is not None) == (answer.confidence >= 0.95)
    assert answer.label in (None, answer.matches[0].label)
    assert sorted(answer.matches, key=lambda match: -match.score) == answer.matches
    return answer.label or answer.reason


@pytest.mark.parametrize("method", ["auto", "msm"])
def test_the_same_pictures_under_two_labels_are_ambiguous(run, method):
    for thing in range(30):
        save(f"parts/t{thing}", [scene(thing, shot) for shot in range(4)])
    save("parts/copy", [scene(3, shot) for shot in range(4)])
    assert '"copy" and "t3" have 4 pictures in common' in run("enroll", "g", "parts").stderr
    asked = "identify", "g", "parts/t3/1.png", "parts/t4/1.png", "--method", method
    copy, other = run.json(*asked)
    assert (copy["label"], copy["reason"], other["label"]) == (None, "ambiguous", "t4")
    assert {match["label"] for match in copy["matches"][:2]} == {"copy", "t3"}
    assert "(ambiguous)" in run(*asked).stdout


@pytest.mark.parametrize("make", [subspan.Gallery, lambda: subspan.Gallery.create("g")])
def test_a_picture_in_common_is_warned_of_when_it_is_added_or_merged(make):
    gallery, other = make(), subspan.Gallery()
    gallery.enroll("a", [scene(1), scene(2)])
    with pytest.warns(subspan.SubspanWarning, match='"a" and "b" have 1 picture in common'):
        gallery.enroll("b", [scene(2), scene(3)])
    gallery.remove("a")
    gallery.enroll("c", scene(1))
    other.enroll("d", scene(3))
    with pytest.warns(subspan.SubspanWarning, match='"b" and "d"'):
        gallery.merge(other)


def test_a_copy_that_was_only_compressed_is_ambiguous(with_others):
    gallery = with_others(original=scene(50), copy=jpeg(scene(50)))
    assert verdict(gallery, scene(50)) == verdict(gallery, small(scene(50, 1), 12)) == "ambiguous"


@pytest.mark.parametrize("side", [8, 16, 48])
def test_colour_tells_a_button_from_its_grey_copy(with_others, side):
    gallery = with_others(blue=button(), grey=grey_as_rgb(button()))
    assert verdict(gallery, small(grey_as_rgb(button()), side)) == "grey"
    assert verdict(gallery, small(button(), side)) == "blue"
    assert verdict(gallery, small(grey(button()), side)) == "ambiguous"


@pytest.mark.parametrize("side", [8, 16, 48])
def test_brightness_tells_a_dim_button_from_a_lit_one(with_others, side):
    gallery, lit = with_others(lit=button(), dim=button() // 2), small(button(), side)
    assert [verdict(gallery, query) for query in (lit // 2, lit, lit / 255)] == [
        "dim",
        "lit",
        "lit",
    ]
    assert verdict(gallery, (0.72 * lit).astype(np.uint8)) == "ambiguous"


def test_twins_are_found_among_many_photographs(with_others):
    rng = np.random.default_rng(0)

    def shots(gain):
        return list(rng.normal(gain * button(), 2, (8, 48, 48, 3)).clip(0, 255).astype(np.uint8))

    gallery = with_others(lit=shots(1), dim=shots(0.5))
    assert [verdict(gallery, small(shots(gain)[0], 12)) for gain in (1, 0.5)] == ["lit", "dim"]


def test_exposure_and_a_night_camera_do_not_matter_otherwise(with_others):
    gallery, query = with_others(blue=button(), other=scene(50) // 2), small(button(), 16)
    for dull in (query // 2, query // 5, grey(query), grey_as_rgb(query) // 2):
        assert verdict(gallery, dull) == "blue"


def test_a_night_camera_cannot_tell_two_colours_apart(with_others):
    gallery = with_others(blue=button((80, 90, 150)), red=button((200, 55, 35)))
    assert verdict(gallery, small(button((80, 90, 150)), 12)) == "blue"
    for night in (grey, grey_as_rgb):
        assert verdict(gallery, night(small(button((200, 55, 35)), 12))) == "ambiguous"


def test_proportions_tell_a_wide_button_from_a_square_one(with_others):
    gallery = with_others(square=button(), wide=button(size=(64, 44)))
    sizes = (16, 16), (23, 16), (19, 16)
    assert [verdict(gallery, button(size=size)) for size in sizes] == [
        "square",
        "wide",
        "ambiguous",
    ]


@pytest.mark.parametrize("dot", [(78, 18), (20, 48)])
def test_one_small_mark_counts_where_the_query_can_show_it(with_others, dot):
    gallery = with_others(plain=button(), marked=button(dot=dot))
    rng = np.random.default_rng(0)
    for label, pixels in {"plain": button(), "marked": button(dot=dot)}.items():
        for side in (16, 24, 48):
            assert verdict(gallery, small(pixels, side)) == label
            assert gallery.identify(jpeg(small(pixels, side))).matches[0].label == label
        noisy = rng.normal(small(pixels, 5), 20, (30, 5, 5, 3)).clip(0, 255).astype(np.uint8)
        verdicts = [verdict(gallery, query) for query in noisy]
        assert set(verdicts) <= {label, "ambiguous", "no_close_match"}


@pytest.mark.parametrize("turn", [15, "any"])
def test_twins_with_masks_are_told_apart_in_loose_crops_on_clutter(turn):
    def version(number, kind):
        pixels = np.array(icon(number))
        pixels[..., :3] = {
            "lit": pixels[..., :3],
            "dim": pixels[..., :3] // 2,
            "grey": grey_as_rgb(pixels[..., :3]),
        }[kind]
        return Image.fromarray(pixels)

    rng, gallery = np.random.default_rng(0), subspan.Gallery(turn=turn)
    things = {f"{kind} {n}": version(n, kind) for n in range(8) for kind in ("lit", "dim")}
    gallery.enroll_many(things | {"grey 0": version(0, "grey")})
    truth, crops = list(things) * 6, []
    for label in truth:
        picture, box = laid(turned(things[label], rng.uniform(0, 360) if turn == "any" else 0), rng)
        crops.append(seen(picture, loosened(box, rng), 20, rng))
    labels = [answer.label for answer in gallery.identify_many(crops)]
    assert all(label in (None, own) for label, own in zip(labels, truth, strict=True))
    assert np.mean([label is not None for label in labels]) >= 0.6


@pytest.mark.parametrize("side", [10, 16, 24, 48])
def test_a_thing_between_two_twins_gets_no_name(with_others, side):
    gallery = with_others(left=justified(0), right=justified(1))
    labels = [gallery.identify(small(justified(where), side)).label for where in (0, 0.5, 1)]
    assert labels == ["left", None, "right"]


@pytest.mark.parametrize("has_masks", [False, True])
@pytest.mark.parametrize("side", [10, 24])
def test_icons_in_another_colour_are_unknown(has_masks, side):
    gallery, blue = subspan.Gallery(), [inked(number, BLUE) for number in range(12)]
    gallery.enroll_many(
        (str(n), thing if has_masks else on_white(thing, 48)) for n, thing in enumerate(blue)
    )
    for number in range(12):
        verdicts = [
            verdict(gallery, on_white(inked(number, ink), side)) for ink in (BLUE, RED, GREEN)
        ]
        assert verdicts == [str(number), "no_close_match", "no_close_match"]


def test_light_on_dark_and_dark_on_light_stay_apart_if_both_are_enrolled():
    gallery = subspan.Gallery(either_polarity=True)
    gallery.enroll_many(
        {"light": justified(0), "dark": 255 - justified(0), "other": grey(scene(1))}
    )
    for side in range(6, 26):
        query = small(justified(0), side)
        assert [verdict(gallery, query), verdict(gallery, 255 - query)] == ["light", "dark"]


def test_plain_tiles_are_told_apart_by_colour(run, with_others):
    inks = {
        "red": RED,
        "green": GREEN,
        "blue": BLUE,
        "navy": (20, 45, 105),
        "orange": (230, 120, 30),
    }
    inks |= {"white": (250, 250, 250), "grey": (128, 128, 128), "black": (0, 0, 0)}
    gallery = with_others(
        **{name: np.full((20, 20, 3), ink, np.uint8) for name, ink in inks.items()}
    )
    rng = np.random.default_rng(0)
    for name, ink in inks.items():
        noisy = rng.normal(ink, 3, (7, 8, 3)).clip(0, 255).astype(np.uint8)
        assert (
            verdict(gallery, np.full((6, 6, 3), ink, np.uint8)) == verdict(gallery, noisy) == name
        )
    assert gallery.identify(np.full((6, 6, 3), (150, 40, 160), np.uint8)).reason == "blank"
    assert gallery.identify(small(scene(99), 10)).label is None


def test_a_grey_tile_alone_is_taken_for_a_blank_picture():
    gallery, white = subspan.Gallery(), np.full((9, 9, 3), 255, np.uint8)
    with pytest.raises(subspan.InputError, match="blank"):
        gallery.enroll("white", white)
    gallery.enroll("white", white, keep_all=True)
    assert gallery.identify(white).label == "white"


@pytest.mark.parametrize("count", [2, 8])
@pytest.mark.parametrize(
    ("other", "frames"), [(1, 3), (99, 5)], ids=["two things", "half a stranger"]
)
def test_a_mixed_track_gets_a_note(count, other, frames):
    gallery = subspan.Gallery()
    gallery.enroll_many(
        (str(thing), [scene(thing, shot) for shot in range(4)]) for thing in range(count)
    )
    track = [small(scene(0, 100 + shot), 12) for shot in range(10)]
    assert gallery.identify(track).note is None
    track[:frames] = [small(scene(other, 100 + shot), 12) for shot in range(frames)]
    assert "different things" in gallery.identify(track).note


def test_mixed_sizes_and_grey_identities_give_a_stranger_no_more_tries():
    def enrolled(change):
        gallery = subspan.Gallery()
        gallery.enroll_many(
            (str(n), [change(n, scene(n, shot)) for shot in range(4)]) for n in range(36)
        )
        return gallery

    def degraded(number, pixels):
        pixels = small(pixels, [6, 8, 10, 12, 16, 40][number % 6])
        return grey(pixels) if number // 6 % 2 else pixels

    mixed = enrolled(degraded)
    strangers = mixed.identify_many([small(scene(thing), 24) for thing in range(100, 300)])
    assert np.mean([answer.label is not None for answer in strangers]) <= 0.05
    known = mixed.identify_many([small(scene(thing, 50), 24) for thing in range(36)])
    assert sum(answer.label == str(thing) for thing, answer in enumerate(known)) >= 33


@pytest.mark.parametrize("method", ["auto", "msm"])
def test_among_says_who_may_be_named_and_keeps_the_others_as_rivals(
    run, data, gallery, tracks, method
):
    free = gallery.identify(tracks[2], method=method)
    assert gallery.identify(tracks[2], among="t2", method=method).confidence == free.confidence
    others = gallery.identify(tracks[2], among=["t5", "t1"], method=method)
    assert (others.label, others.reason) == (None, "no_close_match")
    assert {match.label for match in others.matches} == {"t1", "t5"}
    assert others.confidence < 0.05
    asked = "identify", data / "gallery", tracks[2], tracks[3], "--method", method, "--among"
    assert [line["label"] for line in run.json(*asked, "t2")] == ["t2", None]
    assert [line["label"] for line in run.json(*asked, "t2", "--among", "t3")] == ["t2", "t3"]
    assert 'no identity "t22"' in run(*asked, "t22", status=1).stderr
    with pytest.raises(subspan.UnknownLabelError):
        gallery.identify(tracks[2], among="t22")
    with pytest.raises(subspan.InputError, match="at least 1"):
        gallery.identify(tracks[2], among=[])


def test_among_does_not_make_a_twin_certain(with_others):
    gallery = with_others(lit=button(), dim=button() // 2)
    between = (0.72 * button()).astype(np.uint8)
    assert (
        verdict(gallery, between, among="lit")
        == verdict(gallery, between, among="dim")
        == "ambiguous"
    )
    assert verdict(gallery, button(), among="dim") == "no_close_match"


def test_a_shortlist_changes_neither_the_confidence_nor_the_first_matches():
    gallery, rng = subspan.Gallery(), np.random.default_rng(0)
    gallery.enroll_many((str(thing), grey(scene(thing))) for thing in range(600))
    queries = [rng.normal(small(grey(scene(thing, 1)), 8), 6) for thing in range(500, 700)]
    usual = gallery.identify_many(queries, slack=0)
    for answer, long in zip(usual, gallery.identify_many(queries, slack=0, top=600), strict=True):
        assert (answer.matches, answer.confidence) == (long.matches[:5], long.confidence)
        assert len(long.matches) == 600
        assert sorted(long.matches, key=lambda match: -match.score) == long.matches
    full = gallery.identify_many(queries, slack=0, exhaustive=True)
    excess = [
        answer.confidence - other.confidence for answer, other in zip(usual, full, strict=True)
    ]
    assert max(excess) < 0.03
    assert gallery.identify(queries[0], among="17").matches[0].label == "17"


def assert_as_exhaustive(gallery, queries, tolerance):
    usual, full = (gallery.identify_many(queries, exhaustive=every) for every in (False, True))
    assert any(answer.label for answer in full)
    for answer, other in zip(usual, full, strict=True):
        assert answer.matches[0].label == other.matches[0].label
        assert abs(answer.confidence - other.confidence) <= tolerance


def test_a_shortlist_holds_a_whole_family_of_twins():
    rng = np.random.default_rng(0)
    family = [button(tuple(rng.integers(20, 220, 3).tolist())) for _ in range(24)]
    gallery = subspan.Gallery()
    gallery.enroll_many(
        (str(number), picture) for number, picture in enumerate([*family, *map(scene, range(30))])
    )
    queries = [jpeg(small(picture, side)) for picture in family for side in (8, 16)]
    assert_as_exhaustive(gallery, queries, 1e-3)


def test_a_shortlist_holds_the_icon_under_a_badge():
    gallery, rng, queries = subspan.Gallery(), np.random.default_rng(0), []
    gallery.enroll_many((str(number), icon(number)) for number in range(100))
    for number in range(100):
        picture, box = laid(icon(number), rng)
        corner = (*(box[:2] + box[2:] / 2), *(box[:2] + box[2:]))
        ImageDraw.Draw(picture).rectangle(corner, (RED, GREEN, BLUE)[number % 3])
        queries.append(seen(picture, box, 16, rng))
    assert_as_exhaustive(gallery, queries, 0.05)


def test_a_bare_subspace_is_no_query_for_the_default_method(gallery):
    with pytest.raises(subspan.InputError, match="pictures"):
        gallery.identify(gallery.subspace("t1"))
