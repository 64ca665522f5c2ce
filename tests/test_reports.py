"""Reports, in headless Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    assert chromium, "these tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser):
    """Opens `r.html` on a phone, and checks what holds for every report."""
    page, requests = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on("request", lambda request: requests.append(request.url))

    def opened():
        address = Path("r.html").resolve().as_uri()
        page.goto(address)
        assert [url for url in requests if not url.startswith("data:")] == [address]
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert "NaN" not in page.inner_text("body")
        return page

    yield opened
    page.close()


def test_a_thousand_answers_can_be_filtered(run, data, tracks, show):
    run("identify", data / "gallery", *tracks * 125, "nowhere", "--report", "r.html", status=1)
    page = show()
    assert page.locator(".card").count() == 1001
    assert page.locator(".card").first.locator("img").count() == 4
    assert page.locator(".card").first.locator(".portrait").count() == 3
    page.click("text=1 failed")
    assert page.locator(".card:visible").count() == 1
    assert Path("r.html").stat().st_size < 4e6


def test_labels_and_paths_stay_text(run, data, tracks, show):
    label = '"><script>document.title="x"</script><img src=nowhere>' + "long" * 50
    shutil.copytree(tracks[0], "<b>&amp;")
    run("enroll", "g", "--label", label, data / "parts/t0")
    run("identify", "g", "<b>&amp;", "--report", "r.html")
    page = show()
    assert page.locator("script, b").count() == 0
    assert page.locator(".card h3 bdi").all_text_contents() == ["<b>&amp;", label]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("compare {0}/tracks/t1 {0}/parts/t1", ["naive", "hallucinated", "leans towards"]),
        ("identify {0}/gallery {0}/tracks/t1 --method hallucinate", ["leans towards"]),
        ("evaluate {0}/parts", ["Split by order", "Cumulative match curve", "share of queries"]),
        ("evaluate {0}/parts --experiment separation", ["Figure 8", "Figure 13", "leans towards"]),
        ("evaluate {0}/parts --experiment morphing", ["Figure 1", "Figure 2"]),
        ("calibrate {0}/gallery {0}/tracks --dry-run", ["Names against", "may really be"]),
        ("demo", ["rendered", "stranger", "belt.png", "8 finds", "Matched modes"]),
    ],
)
def test_each_report_shows_its_parts(run, data, show, arguments, expected):
    run(*(word.format(data) for word in arguments.split()), "--report", "r.html")
    text = show().text_content("body")
    assert [part for part in expected if part not in text] == []


def test_a_report_replaces_no_other_kind_of_file(run, data, tracks):
    shutil.copy(data / "gallery", "g")
    assert (
        "holds something else" in run("identify", "g", tracks[0], "--report", "g", status=1).stderr
    )
    assert Path("g").read_bytes() == (data / "gallery").read_bytes()
