# SPDX-License-Identifier: GPL-2.0-only
"""The HTML report in Chromium."""

import re

import pytest

from emulator import cache

from . import scenes
from .browser import Browser
from .common import TOOLS, WORDS
from .synthetic import Take

pytestmark = [pytest.mark.browser, pytest.mark.once]

CSS = "css selector"
PLOT = "#time-lines .plots .chart"


@pytest.fixture(scope="module")
def chromium():
    with Browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def optimised(tmp_path_factory):
    """Under the sanitizers, hours of recording would take minutes."""
    folder = tmp_path_factory.mktemp("optimised")
    cache.run("make", "-C", TOOLS, f"O={folder}", "CFLAGS=-O2")
    return folder / "bfpmu"


@pytest.fixture
def show(chromium, host_build, tmp_path):
    """Opens the report of some takes. Afterwards it must have logged and requested nothing."""
    page = tmp_path / "report.html"

    def show(*takes, program=host_build / "bfpmu", **options):
        paths = [take.save(tmp_path / f"{i}.rec") for i, take in enumerate(takes)]
        cache.run(program, "report", "--with-origin", "-o", page, *paths)
        for path in paths:
            path.unlink()
        chromium.open(page, **options)
        return chromium

    yield show
    assert not chromium.errors() and chromium.requests() == [page.as_uri()]


def texts(browser, selector):
    return browser.execute_script(r"""return [...document.querySelectorAll(arguments[0])]
        .map(node => node.innerText.replace(/\s+/g, " ").trim())""", selector)


def row(browser, section, start):
    return next(text for text in texts(browser, f"#{section} tbody tr") if text.startswith(start))


def click(browser, selector, text):
    node = next(node for node in browser.find_elements(CSS, selector) if node.text == text)
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", node)
    node.click()
    browser.settle()


def mouse(browser, node, *steps):
    """Each step is an event of the DevTools protocol, at a share of the node's width."""
    box = browser.execute_script("""arguments[0].scrollIntoView({block: "center"});
                                    return arguments[0].getBoundingClientRect()""", node)
    browser.settle()
    for kind, share, more in steps:
        browser.execute_cdp_cmd("Input.dispatchMouseEvent", {
            "type": f"mouse{kind}", "x": box["x"] + share * box["width"],
            "y": box["y"] + box["height"] / 2, **more})
    browser.settle()


def drag(browser, node, start, end):
    button = {"button": "left", "clickCount": 1}
    mouse(browser, node, ("Pressed", start, button), ("Moved", end, {"button": "left"}),
          ("Released", end, button))


def in_view(browser):
    return browser.execute_script("return [page.view.start, page.view.end]")


def inked(browser, node, colour):
    """Where a chart has a colour of the page, as shares of its width and from its top."""
    return browser.execute_async_script("""
        const [node, name, done] = arguments, canvas = node.querySelector("canvas");
        const wanted = colour(name).trim().match(/\\w\\w/g).map(hex => parseInt(hex, 16));
        node.scrollIntoView({block: "center"});
        const after = n => n ? requestAnimationFrame(() => after(n - 1)) : look();
        function look() {
            const {width, height} = canvas, found = [];
            const copy = new OffscreenCanvas(width, height).getContext("2d");
            copy.drawImage(canvas, 0, 0);
            const data = copy.getImageData(0, 0, width, height).data;
            for (let i = 0; i < width * height; i++)
                if (data[4 * i + 3] && wanted.every((c, k) => Math.abs(data[4 * i + k] - c) < 12))
                    found.push([i % width / width, Math.floor(i / width) / height]);
            done(found);
        }
        after(4);""", node, colour)


def extent(pixels):
    return pytest.approx([min(x for x, _ in pixels), max(x for x, _ in pixels)], abs=0.01)


def test_figures_come_with_their_meaning_and_their_doubts(show):
    take = scenes.phases()
    browser = show(take)
    read = 64e-9 * sum(n for key, n in take.truth.items() if key.endswith("ddn_tx_flits"))
    assert row(browser, "figures", "dram_read_bw").startswith(
        f"dram_read_bw Data read from DRAM {read:.1f} GB {read / 1.701:.1f} GB/s!")
    assert row(browser, "figures", "dram_read_bw").endswith("confidencesuspect: interference")
    assert "suspect" not in row(browser, "figures", "llc_read_bw")
    assert row(browser, "regions", "tiny").startswith("tiny too short 1 1 ms")
    assert "whole chip, not the thread" in texts(browser, "#regions")[0]
    assert row(browser, "incidents", "mss_0 interference").endswith("1.10 s to 1.11 s")
    assert "Zero throughout: rdma_errors" in texts(browser, "#time-lines")[0]
    click(browser, "#figures summary", "DRAM traffic as a share of the card's rated peak")
    assert "peak 89.6 GB/s, from SMBIOS" in row(browser, "figures", "dram_utilization")


def test_estimates_and_notes_are_shown(show):
    take = Take("bf2")
    take.play(0.5, take.traffic(read=5e9))
    take.save = lambda path: Take.save(take, path, cut_off=True)
    browser = show(take)
    assert "cut off" in texts(browser, ".note")[0]
    assert "~5" in row(browser, "figures", "dram_read_bw")
    assert "estimate, " in row(browser, "figures", "dram_read_bw")
    assert inked(browser, browser.find_element(CSS, PLOT), "warn")


def test_regions_and_incidents_lie_on_a_shared_axis_that_zooms(show):
    browser = show(scenes.phases())
    first, second, third = browser.find_elements(CSS, PLOT)[:3]
    strips = browser.find_element(CSS, "#by-block .strips .chart")
    assert len({(node.rect["x"], node.rect["width"])
                for node in browser.find_elements(CSS, ".chart")}) == 1

    def check(start, end):
        def shares(*times):
            return [min(1, max(0, (time - start) / (end - start))) for time in times]
        assert in_view(browser) == pytest.approx([start, end], abs=0.005)
        assert shares(0.801, 1.401) == extent(inked(browser, second, "region3"))
        assert shares(1.1, 1.11) == extent(inked(browser, second, "bad"))
        assert shares(1.1, 1.11) == extent(inked(browser, strips, "bad"))
        assert not inked(browser, third, "bad")

    check(0, 1.701)
    drag(browser, first, 0.7 / 1.701, 1.3 / 1.701)
    check(0.7, 1.3)
    first.send_keys("\ue014")
    check(0.85, 1.45)
    mouse(browser, first, ("Wheel", 0, {"deltaX": 0, "deltaY": -30, "modifiers": 2}))
    check(0.85, 0.85 + 0.6 / 1.01**30)
    mouse(browser, first, ("Moved", (1.105 - 0.85) / (0.6 / 1.01**30), {}))
    assert all(word in texts(browser, ".tip")[0] for word in ("GB/s", "stream", "interference"))
    click(browser, "#time-lines button", "All")
    check(0, 1.701)


def test_a_finding_leads_to_its_region_and_blocks(show):
    browser = show(scenes.phases())
    assert "'stream'" in texts(browser, ".finding")[0]
    click(browser, ".finding button", "Show")
    # Of the stretches on either side of the incident, the first.
    assert in_view(browser) == pytest.approx([0.77, 1.13], abs=0.02)
    assert texts(browser, "#figures option:checked") == ["stream"]
    assert " 10.1 % " in row(browser, "figures", "llc_hit_rate")

    click(browser, "#regions button", "cached")
    click(browser, "#by-block option", "llc_read_bw")
    blocks = {text.split()[0]: float(text.split()[1])
              for text in texts(browser, "#by-block .blocks .block")}
    assert len(blocks) == 8 and blocks["llt_3"] == pytest.approx(1.5 * blocks["llt_0"], rel=0.01)
    assert sum(blocks.values()) == pytest.approx(1.9 / 0.05 * 17 / 16, rel=0.02)


def test_a_comparison_says_what_is_beyond_the_noise(show):
    new = scenes.phases(30e9, 0.3, runs=3, seed=2)
    browser = show(scenes.phases(runs=3), new)
    assert "600 ms ±0.0% 300 ms ±0.0% −50.0% beyond the noise" in row(browser, "regions", "stream")
    assert "beyond the noise" in row(browser, "figures", "dram_read_bw")
    click(browser, "#regions button", "cached")
    assert "beyond" not in row(browser, "figures", "dram_read_bw")
    base, new = browser.find_elements(CSS, PLOT)[:2]
    tops = [min(y for _, y in inked(browser, *chart)) for chart in ((base, "base"), (new, "new"))]
    assert tops[1] > tops[0] + 0.3


def test_recordings_with_little_in_common_compare(show):
    other = Take("bf2", peak=0, cores=2)
    with other.region("elsewhere"):
        other.play(0.3, other.traffic(read=5e9))
    browser = show(scenes.phases(), other)
    assert "noise unknown" in row(browser, "figures", "dram_read_bw")
    assert "base only" in row(browser, "figures", "llc_miss_read_bw")
    assert "new only" in row(browser, "regions", "elsewhere")
    for name in "elsewhere", "stream":
        click(browser, "#regions button", name)
        assert not {"NaN", "undefined", "null"} & set(texts(browser, "body")[0].split())


@pytest.mark.parametrize("sides", [1, 2])
def test_names_stay_text_and_fit_a_narrow_screen(show, sides):
    browser = show(*[scenes.hostile() for _ in range(sides)], width=360, height=700)
    assert browser.execute_script("return [...document.querySelectorAll('#regions bdi')]"
                                  ".map(node => node.textContent)") == scenes.HOSTILE
    assert scenes.HOSTILE[1] in row(browser, "figures", "dram_read_bw")
    for button in browser.find_elements(CSS, "#regions button"):
        browser.execute_script("arguments[0].click()", button)
        assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    plot = browser.find_element(CSS, PLOT)
    mouse(browser, plot, ("Moved", 0.2, {}))
    assert scenes.HOSTILE[1] in texts(browser, ".tip")[0] and plot.rect["width"] > 280
    assert browser.execute_script("return [window.ran, document.images.length]") == [None, 0]


def test_the_charts_follow_the_colour_scheme(show):
    browser = show(scenes.phases())
    plot = browser.find_element(CSS, PLOT)
    for scheme, paper in ("light", (255, 255, 255)), ("dark", (0x14, 0x17, 0x1c)):
        browser.prefer(scheme)
        assert [0, 1] == extent(inked(browser, plot, "base"))
        assert browser.picture().getpixel((2, 2)) == paper


def test_each_kind_of_doubt_is_shown(show):
    for kind in scenes.DOUBTS:
        take, name = scenes.doubted(kind)
        browser = show(take)
        if kind != "fewer_runs":
            click(browser, "#regions button", "blip" if kind == "too_short" else "during")
        words = "estimate" if kind == "estimated" else WORDS[kind]
        assert words in row(browser, "figures", name), kind


def test_a_block_that_stops_is_marked_at_its_time_and_leads_to_it(show):
    browser = show(scenes.doubted("still")[0])
    reads, _, cache_reads = browser.find_elements(CSS, PLOT)[:3]
    assert [0.2 / 0.62, 0.4 / 0.62] == extent(inked(browser, reads, "bad"))
    assert not inked(browser, cache_reads, "bad")
    mouse(browser, reads, ("Moved", 0.5, {}))
    assert all(text in texts(browser, ".tip")[0] for text in ("mss_1", "it counted nothing"))
    click(browser, "#by-block option", "llc_read_bw")
    click(browser, ".finding button", "Show")
    assert [text.split()[0] for text in texts(browser, "#by-block .blocks .block")] \
        == ["mss_0", "mss_1"]


def test_each_side_has_its_own_formula_and_peak(show):
    takes = [Take(), Take("bf2", peak=25.6e9)]
    for take in takes:
        take.play(0.3, take.traffic(read=5e9))
    browser = show(*takes)
    browser.execute_script("document.querySelectorAll('details').forEach(node => node.open = true)")
    assert all(text in row(browser, "figures", "dram_read_bw") for text in (
        "skylib_ddn_tx_flits", "total_emem_rd_req", "high confidence", "medium confidence"))
    assert all(peak in row(browser, "figures", "dram_utilization") for peak in ("89.6", "25.6"))


def test_work_has_a_time_line_and_its_ratios_have_figures(show):
    browser = show(scenes.working())
    assert texts(browser, "#time-lines .name")[-2:] == ["packets work", "files work"]
    click(browser, "#regions button", "forward")
    assert "divided by the packets 4000 B" in row(browser, "figures", "dram_read_bw/packets")


def test_a_mark_is_on_its_own_side(show):
    browser = show(scenes.doubted("still")[0], scenes.doubted("estimated")[0])
    assert " 2! \u2192 ~4" in row(browser, "regions", "during")
    assert all(words in row(browser, "figures", "dram_read_bw")
               for words in ("base: stands still", "new: estimate"))


def test_a_region_with_two_parents_hides_neither(show):
    take = Take()
    for parent in "first", "second":
        with take.region(parent), take.region("shared"):
            take.play(0.2, take.traffic(read=1e9))
    browser = show(take)
    lanes = browser.find_elements(CSS, "#time-lines .ruler .chart")[1]
    first, shared, second = (inked(browser, lanes, f"region{i}") for i in range(3))
    assert max(y for _, y in first + second) < min(y for _, y in shared)


def test_a_phone_has_the_changes_and_the_blocks_figures_on_screen(show):
    browser = show(scenes.phases(), scenes.phases(30e9), width=360, height=700)
    for selector in "#figures .change", "#by-block .blocks .block":
        boxes = browser.execute_script("""return [...document.querySelectorAll(arguments[0])]
            .filter(node => node.offsetParent).map(node => node.getBoundingClientRect())""",
                                       selector)
        assert boxes and all(0 < box["width"] and box["right"] <= 360 for box in boxes)
    assert all(re.search(r" \d", text) for text in texts(browser, "#by-block .blocks .block"))


@pytest.mark.slow
@pytest.mark.parametrize("hours", [1, 10])
def test_a_long_recording_gives_a_small_page_that_shows_its_peak(show, optimised, tmp_path, hours):
    # Ten hours of the whole chip would be a gigabyte.
    browser = show(scenes.spiked(3600 * hours, whole_chip=hours == 1), program=optimised)
    assert (tmp_path / "report.html").stat().st_size < 3e6
    plot = browser.find_element(CSS, PLOT)
    high = [pixel for pixel in inked(browser, plot, "base") if pixel[1] < 0.35]
    assert [0.5, 0.5] == extent(high)
    mouse(browser, plot, ("Moved", 0.5, {}))
    assert "from 1 to 77" in texts(browser, ".tip")[0]


def test_a_burst_leads_to_its_figures_and_its_function(show):
    browser = show(scenes.sampled(f"app\n{scenes.HOSTILE[0]}\tapp\nmain\tapp"))
    assert row(browser, "bursts", "1.00") == (
        "1.00 s dram_read_bw 50 ms 26 GB/s 1 GB/s 26× rebuild "
        f"{scenes.HOSTILE[0]} in app, 50% against 0%")
    click(browser, "#bursts tbody td:first-child > *", "1.00 s")
    assert in_view(browser)[0] < 1 and 1.05 < in_view(browser)[1] < 1.3
    assert "stands out" in row(browser, "in-view", "</script>")
    browser.execute_script("page.view.set(0.98, 1.08)")
    browser.settle()
    assert row(browser, "in-view", "dram_read_bw") == "dram_read_bw 1.35 GB 13.5 GB/s 26 GB/s"
    assert row(browser, "in-view", "spin").endswith("50.0% 50.0%")
    assert browser.execute_script("return window.ran") is None


def test_a_sweep_has_a_chart_of_each_figure_with_its_cliff(show):
    browser = show(scenes.swept(scenes.NVME))
    assert "llc_hit_rate % changed at the cliff" in texts(browser, "#sweep figcaption")
    result = browser.find_element(CSS, "#sweep svg")
    heights = [float(dot.get_attribute("cy")) for dot in result.find_elements(CSS, "circle")]
    assert len(heights) == len(scenes.NVME) and heights == sorted(heights)
    assert result.find_elements(CSS, ".cliff") and row(browser, "sweep", "44 cliff 182.7")
