import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# A shell starts a background job with Ctrl-C ignored. Children inherit that, but they do not inherit a handler.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    if "SPARSIGHT_DATA" not in os.environ:
        pytest.skip("needs the labelled footage; set SPARSIGHT_DATA to its folder")
    return Path(os.environ["SPARSIGHT_DATA"])


@pytest.fixture(scope="session")
def cli():
    """Runs the command. With `fails`, it must end in one message, which is returned."""

    def run(*arguments, fails=False):
        command = [sys.executable, "-m", "sparsight", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert (done.returncode != 0) == fails, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if fails else done.stdout

    return run


@pytest.fixture
def browser():
    browser_path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser_path:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=browser_path) as chromium:
        yield chromium


@pytest.fixture
def browse(browser):
    """Opens a file in Chromium. The page must raise no error and ask for nothing but itself."""

    def open_page(path):
        page, complaints, requests = browser.new_page(), [], []
        page.on("console", complaints.append)
        page.on("dialog", complaints.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert complaints == []
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page

    return open_page
