"""Photograph the page for the README, and time it on a long text.

python -m benchmarks.screenshot              # writes docs/page.png
python -m benchmarks.screenshot --time FILE  # prints times for that text
"""

import argparse
import io
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.service import Service

PICTURE = Path(__file__).parents[1] / "docs" / "page.png"

# From a move of the slider to the end of the frame that shows it.
_TIME_SLIDER = """async (value) => {
  const slider = document.getElementById("threshold");
  const started = performance.now();
  slider.value = value;
  slider.dispatchEvent(new Event("input"));
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return performance.now() - started;
}"""


@contextmanager
def open_chromium() -> Iterator[Browser]:
    """The Chromium on PATH, or else Playwright's own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic"]
        )


def photograph(page: Page, picture: Path) -> None:
    page.get_by_role("button", name="Try an example").click()
    page.locator("#result").wait_for()
    # The window holds the whole page, or the word's card would stick to its edge, over the text.
    page.set_viewport_size({"width": 1180, "height": page.evaluate("document.body.offsetHeight")})
    page.locator("#reader").get_by_text("flooded", exact=True).click()
    page.mouse.move(0, 0)
    image = Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")
    image.quantize(method=Image.Quantize.MAXCOVERAGE).save(picture, optimize=True)
    print(f"{picture}: {picture.stat().st_size // 1000} kB")


def time_page(page: Page, text_file: Path) -> None:
    started = time.perf_counter()
    page.locator("#file").set_input_files(text_file)
    page.locator("#result").wait_for(timeout=600_000)
    shown_s = time.perf_counter() - started
    moves_ms = [page.evaluate(_TIME_SLIDER, step / 20) for step in range(1, 20)]
    print(page.locator("#status").inner_text(), f"Shown after {shown_s:.1f} s, scoring included.")
    print(f"Slider: median {statistics.median(moves_ms):.0f} ms, worst {max(moves_ms):.0f} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(description="Photograph the page, or time it.")
    parser.add_argument("--output", type=Path, default=PICTURE)
    parser.add_argument("--time", type=Path, metavar="FILE")
    arguments = parser.parse_args()
    with Service() as service, open_chromium() as browser:
        page = browser.new_page(viewport={"width": 1180, "height": 800}, device_scale_factor=1.5)
        page.goto(service.url)
        if arguments.time:
            time_page(page, arguments.time)
        else:
            photograph(page, arguments.output)


if __name__ == "__main__":
    main()
