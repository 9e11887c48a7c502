"""Remakes the manual's pictures from the demo and the walkthroughs. It needs FFmpeg, Chromium and the test group."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

DOCS = Path(__file__).resolve().parent
sys.path.append(str(DOCS.parent / "tests"))

from manual import run_examples  # noqa: E402

_SPARSIGHT = [sys.executable, "-m", "sparsight"]
_FILM = ["-filter_complex", "vstack,framestep=3", "-c:v", "libwebp_anim", "-quality", "40", "-loop", "0"]


def film_the_demo(folder: Path, film: Path) -> None:
    subprocess.run([*_SPARSIGHT, "demo", "-o", folder], check=True)
    videos = ["-i", folder / "detect.mp4", "-i", folder / "segment.mp4"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *videos, *_FILM, film], check=True)


def photograph_a_review(result: Path, picture: Path) -> None:
    command = [*_SPARSIGHT, "review", result, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            address = next(found[0] for line in server.stdout or () if (found := re.search(r"http://\S+", line)))
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            page.goto(address, wait_until="networkidle")
            page.keyboard.press("ArrowDown")
            page.wait_for_timeout(2000)
            page.screenshot(path=picture)
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        work, pictures = Path(scratch), DOCS / "pictures"
        for walkthrough in DOCS.glob("walkthrough-*.md"):
            run_examples(walkthrough, work)
        film_the_demo(work / "demo", pictures / "demo.webp")
        photograph_a_review(work / "roost", pictures / "review.png")
        shutil.copy(work / "guarded/summary.png", pictures / "watch.png")
        shutil.copy(next(work.glob("compared/curves/*mean*.svg")), pictures / "compare.svg")
