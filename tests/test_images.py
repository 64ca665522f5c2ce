"""Image files as cameras, scanners and icon sets save them."""

import io
import resource
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw, ImageOps, ImageSequence
from scenes import grey, save, scene, small

import subspan

PICTURE = Image.fromarray(scene(3, 50))


def read(source, **settings):
    gallery = subspan.Gallery(**settings)
    gallery.enroll("x", source)
    return gallery.pictures("x")


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *[("PNG", mode, {}) for mode in ("1", "L", "P", "RGB", "RGBA")],
        *[("BMP", mode, {}) for mode in ("1", "P", "RGB")],
        *[("PPM", mode, {}) for mode in ("1", "L", "RGB")],
        *[("JPEG", mode, {"subsampling": 0}) for mode in ("L", "RGB", "CMYK")],
        *[("TIFF", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "CMYK", "YCbCr")],
        *[("TIFF", "RGB", {"compression": c}) for c in ("tiff_lzw", "tiff_adobe_deflate", "jpeg")],
        ("TIFF", "1", {"compression": "group4"}),
        ("JPEG", "RGB", {"progressive": True, "subsampling": 0}),
        ("GIF", "P", {}),
        ("WEBP", "RGB", {"lossless": True}),
        ("WEBP", "RGB", {}),
    ],
)
def test_every_format_is_read_by_content_as_pillow_shows_it(kind, mode, options):
    PICTURE.convert(mode).save("subject01.happy", kind, **options)
    shown = PICTURE if mode == "YCbCr" else Image.open("subject01.happy").convert("RGB")
    (found,) = read("subject01.happy")
    assert np.abs(np.atleast_3d(found) - shown).mean() < 1.5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    PICTURE.save("turned", kind, exif=exif, subsampling=0)
    upright = ImageOps.exif_transpose(Image.open("turned"))
    for source in "turned", Image.open("turned"):
        assert np.abs(read(source)[0] - upright).mean() < 1.5


@pytest.mark.parametrize(
    ("name", "scale", "dtype"),
    [("a.png", 16, "u2"), ("a.pgm", 4, "u2"), ("a.tif", 257, "u2"), ("a.tif", 1 / 255, "f4")],
)
def test_deep_pixels_answer_like_eight_bits(gallery, name, scale, dtype):
    pixels = grey(small(scene(3, 50), 12))
    Image.fromarray((pixels * float(scale)).astype(dtype)).save(name)
    deep, plain = gallery.identify_many([name, pixels])
    assert deep.label == plain.label == "t3"
    assert deep.matches[0].score == pytest.approx(plain.matches[0].score, abs=0.01)


def test_webp_exif_may_have_jpeg_s_prefix():
    exif = Image.Exif()
    exif[0x0112] = 3
    PICTURE.save("a.webp", exif=b"Exif\0\0" + exif.tobytes(), lossless=True)
    assert b"Exif\0\0" in Path("a.webp").read_bytes()
    assert np.allclose(read("a.webp")[0], PICTURE.rotate(180), atol=0.01)


def test_planar_tiles_that_overhang_the_picture():
    pixels = scene(1, size=(40, 50))
    planes = pixels.transpose(2, 0, 1).astype(np.uint16) * 257
    tifffile.imwrite("a.tif", planes, photometric="rgb", planarconfig="separate", tile=(32, 16))
    assert np.allclose(read("a.tif")[0], pixels, atol=0.01)


def test_premultiplied_alpha_is_undone():
    alpha = np.linspace(0, 0.9, 40)[:, None] * np.ones((48, 40, 1))
    pixels = np.dstack([PICTURE * alpha, 255 * alpha]).round().astype(np.uint8)
    tifffile.imwrite("a.tif", pixels, photometric="rgb", extrasamples=["assocalpha"])
    assert np.abs(read("a.tif")[0] - (PICTURE * alpha + 255 * (1 - alpha))).max() < 2


def test_an_opaque_gif_is_cleared_to_its_background_colour():
    first = PICTURE.quantize(16)
    first.save("a.gif", save_all=True, append_images=[first.crop((0, 0, 20, 30))], disposal=2)
    found = read("a.gif")
    for frame in ImageSequence.Iterator(Image.open("a.gif")):
        assert any(np.abs(picture - frame.convert("RGB")).max() < 1 for picture in found)


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp", "a.tif"])
def test_an_animation_is_a_set_of_frames(gallery, name):
    first, *rest = (Image.fromarray(scene(3, shot)) for shot in range(50, 54))
    first.save(name, save_all=True, append_images=rest)
    for source in name, Image.open(name):
        answer = gallery.identify(source)
        assert (answer.label, answer.frames_used) == ("t3", 4)


def icon(number, ink, side=48, padding=0):
    shape = np.random.default_rng(number)
    mask = Image.new("L", (96, 96))
    ImageDraw.Draw(mask).line([*map(tuple, shape.integers(8, 88, (5, 2)))], 255, 11, "curve")
    mask = ImageOps.expand(mask, padding).resize((side, side), Image.Resampling.BOX)
    return Image.merge("LA", [Image.new("L", mask.size, ink), mask])


def on(background, picture):
    return Image.composite(
        picture.getchannel(0), Image.new("L", picture.size, background), picture.getchannel(1)
    )


@pytest.mark.parametrize(
    ("ink", "background", "behind"), [(0, "auto", 255), (255, "auto", 0), (0, "#808080", 128)]
)
def test_transparency_shows_a_background_on_which_the_picture_is_visible(ink, background, behind):
    icon(1, ink).save("icon.png")
    (found,) = read("icon.png", background=background)
    assert np.abs(found - on(behind, icon(1, ink))).max() <= 1


def test_icons_match_in_either_theme_and_with_any_padding(run):
    Path("icons").mkdir()
    for number in range(30):
        icon(number, 0).save(f"icons/{number}.png")
    run("enroll", "g", "--each", "icons", "--trim", "--either-polarity")
    gallery = subspan.Gallery.open("g")
    for ink, behind, padding in (0, 255, 0), (230, 30, 0), (0, 255, 40), (230, 30, 40):
        answers = gallery.identify_many(on(behind, icon(n, ink, 20, padding)) for n in range(30))
        assert sum(answer.label == str(n) for n, answer in enumerate(answers)) >= 28
    assert (
        "settings are fixed"
        in run("enroll", "g", "--each", "icons", "--detail", 9, status=2).stderr
    )


def test_a_query_larger_than_the_samples_is_shrunk():
    gallery = subspan.Gallery()
    gallery.enroll_many({str(t): [small(scene(t, i), 9) for i in range(3)] for t in range(6)})
    for method in "auto", "hallucinate", "msm":
        assert gallery.identify(scene(4, 9, (300, 300)), method=method).matches[0].label == "4"


def encoded(kind):
    file = io.BytesIO()
    PICTURE.save(file, kind)
    return file.getvalue()


def chunk(body):
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def png_header(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(b"0")) + chunk(b"IEND")
    )


JPEG = encoded("JPEG")
BAD_FILES = {
    "empty.png": (b"", "is empty"),
    "page.jpg": (b"<html>Not found</html>", "not an image"),
    "short.jpg": (JPEG[:-200], "cut short"),
    "short.png": (encoded("PNG")[:-200], "cut short"),
    "deep.jpg": (JPEG.replace(b"\xff\xc0\x00\x11\x08", b"\xff\xc1\x00\x11\x0c"), "12-bit JPEG"),
    "phone.jpg": (b"\0\0\0\x18ftypheic" + bytes(40), "HEIC is not supported; convert"),
    "web.avif": (b"\0\0\0\x18ftypavif" + bytes(40), "AVIF"),
    "scan.jp2": (b"\0\0\0\x0cjP  \r\n\x87\n" + bytes(40), "JPEG 2000"),
    "huge.png": (png_header(90_000, 90_000), "limit of 250000000"),
    "huge.pgm": (b"P5 90000 90000 255 abc", "limit of 250000000"),
    "huge.gif": (b"GIF89a\xff\xff\xff\xff" + encoded("GIF")[10:], "250000000"),
}


def within_2_gb():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause_and_the_rest_is_enrolled(run, name):
    content, cause = BAD_FILES[name]
    save("in/bolt", [scene(1, 0), scene(1, 1)])
    Path("in/bolt", name).write_bytes(content)
    message = run("enroll", "g", "in", "--threads", 2, status=1, preexec_fn=within_2_gb).stderr
    assert f"in/bolt/{name}" in message
    assert cause in message
    assert run.json("list", "g")[0]["samples"] == 2


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM"])
def test_damaged_files_give_an_answer_or_an_error(run, data, kind):
    whole, chance = np.frombuffer(encoded(kind), np.uint8), np.random.default_rng(0)
    Path("in").mkdir()
    for number in range(150):
        damaged = whole.copy()
        damaged[chance.integers(0, 200, 2)] = chance.integers(0, 256, 2)
        damaged[: len(whole) if number % 3 else chance.integers(len(whole))].tofile(
            f"in/{number}.png"
        )
    lines = run.json("identify", data / "gallery", "--each", "in", status=1)
    assert len(lines) == 150
    assert all("error" in line or 0 <= line["confidence"] <= 1 for line in lines)


def test_large_photographs_are_held_a_few_at_a_time(run):
    Path("in/wall").mkdir(parents=True)
    PICTURE.resize((4000, 3000)).save("photo.jpg")
    for number in range(70):
        Path(f"in/wall/{number}.jpg").symlink_to(Path("photo.jpg").resolve())
    assert (
        run.json("enroll", "g", "in", "--threads", 2, preexec_fn=within_2_gb)[0]["duplicates"] == 69
    )


JPEG_KINDS = [
    {},
    {"subsampling": 0, "optimize": True},
    {"progressive": True},
    {"restart_marker_rows": 1},
    {"progressive": True, "restart_marker_blocks": 5},
]


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
def test_a_jpeg_needs_all_its_data_but_no_end_marker(mode, options):
    grain = np.random.default_rng(0).integers(0, 12, (150, 203, 3), np.uint8)
    Image.fromarray(scene(3, size=(150, 203)) // 2 + grain).convert(mode).save("a.jpg", **options)
    whole, (expected,) = Path("a.jpg").read_bytes(), read("a.jpg")
    Path("a.jpg").write_bytes(whole[:-2])
    assert np.array_equal(read("a.jpg")[0], expected)
    starts = np.linspace(0.4, 0.9, 12) * len(whole)
    holed = [whole[:start] + whole[start + 200 :] for start in starts.astype(int)]
    last_scan_lost = whole[: whole.rindex(b"\xff\xda")]
    for spoilt in *holed, whole[:-12], whole[:-50] + whole[-2:], last_scan_lost:
        Path("a.jpg").write_bytes(spoilt)
        with pytest.raises(subspan.InputError, match=r"damaged|cut short"):
            read("a.jpg")


@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("photometric", ["rgb", "minisblack"])
def test_a_tiff_s_unspecified_extra_channel_is_no_part_of_the_picture(photometric, dtype, planar):
    pixels = np.asarray(PICTURE if photometric == "rgb" else PICTURE.convert("L"))
    bands = np.dstack([pixels, grey(scene(9))]).astype(dtype) * (np.iinfo(dtype).max // 255)
    tifffile.imwrite(
        "a.tif",
        bands if planar == "contig" else bands.transpose(2, 0, 1),
        photometric=photometric,
        planarconfig=planar,
        extrasamples=["unspecified"],
        compression="zlib",
        predictor=True,
    )
    assert np.allclose(read("a.tif")[0], pixels, atol=0.01)


def test_a_tiff_s_mask_page_is_no_frame():
    with tifffile.TiffWriter("a.tif") as file:
        file.write(np.asarray(PICTURE), photometric="rgb")
        file.write(grey(scene(9)) > 50, photometric="mask", subfiletype=4)
    (found,) = read("a.tif")
    assert np.allclose(found, PICTURE, atol=0.01)


@pytest.mark.parametrize("number", [b"\3\0", b"\4\0"], ids=["short", "long"])
def test_exif_orientation_may_be_a_long_or_follow_the_pixels(number):
    exif = b"II*\0\x08\0\0\0\1\0\x12\1" + number + b"\1\0\0\0\6\0\0\0" + bytes(4)
    PICTURE.save("a.jpg", exif=b"Exif\0\0" + exif, quality=95, subsampling=0)
    png = encoded("PNG")
    Path("a.png").write_bytes(png[:-12] + chunk(b"eXIf" + exif) + png[-12:])
    for name in "a.jpg", "a.png":
        assert np.abs(read(name)[0] - PICTURE.rotate(-90, expand=True)).mean() < 1.5


def test_a_picture_in_a_npy_file_is_not_taken_for_a_basis():
    np.save("a.npy", np.asarray(PICTURE) / 255)
    with pytest.raises(subspan.InputError, match="is a picture"):
        read("a.npy")


@pytest.mark.parametrize("faulty", [65535, 0])
def test_a_hot_pixel_costs_a_deep_picture_neither_its_levels_nor_its_name(faulty):
    def thermal(thing, shot, side):
        pixels = 8000 + grey(small(scene(thing, shot), side)).astype(np.uint16)
        pixels[shot % side, 5] = faulty
        return pixels

    gallery = subspan.Gallery.create("g")
    gallery.enroll_many({str(t): [thermal(t, shot, 40) for shot in range(3)] for t in range(8)})
    stored = subspan.Gallery.open("g").pictures("2")
    assert min(np.abs(picture * 257 - thermal(2, 0, 40)).max() for picture in stored) < 0.6
    answers = gallery.identify_many(thermal(thing, 7, 16) for thing in range(8))
    assert [answer.label for answer in answers] == list("01234567")


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "P"])
def test_pillow_before_10_1_has_enough(monkeypatch, mode):
    picture = icon(1, 0).convert("RGBA").convert(mode) if mode != "RGB" else PICTURE
    picture.save("a.png")
    monkeypatch.delattr(Image.Image, "has_transparency_data")
    assert np.array_equal(read(picture)[0], read("a.png")[0])
