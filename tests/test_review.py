"""Corrections, the server that takes them, and its page in a real browser."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

import sparsight
from sparsight.review.desk import Desk
from sparsight.review.footage import Reel
from test_counting import SCENE, table, write_video

MIDDLE = {"key": "k", "name": "middle", "kind": "line", "points": [64, 0, 64, 95]}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Tracks 1 and 3 go right, at rows 20 and 80, and track 2 goes left at row 50."""
    folder = tmp_path_factory.mktemp("review")
    write_video(folder / "night.mkv", SCENE)
    return sparsight.detect_to_folder(folder / "night.mkv", folder / "out").path


@pytest.fixture
def out(original, tmp_path):
    return shutil.copytree(original, tmp_path / "out")


@contextmanager
def serving(out, *options):
    """Ends with a kill, so that nothing can be saved on the way out."""
    command = [sys.executable, "-m", "sparsight", "review", out, "--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http\S+", server.stdout.readline())[0], server
        finally:
            server.kill()


def fetch(address, body=None, **headers):
    request = Request(address, body and json.dumps(body).encode(), {"Content-Type": "application/json"} | headers)
    try:
        with urlopen(request) as reply:
            return reply.status, reply.read()
    except HTTPError as error:
        with error:
            return error.code, error.read()


def totals(out):
    return {
        (row["gate"], row["direction"]): (int(row["automatic"]), int(row["crossings"]))
        for row in table(out / "counts.csv")
    }


def on_screen(page, x, y):
    script = "([x, y]) => { const p = new DOMPoint(x, y).matrixTransform(viewer.getScreenCTM()); return [p.x, p.y] }"
    return page.evaluate(script, [x, y])


def pull(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up()


def opened(browser, address):
    page = browser.new_page()
    page.on("pageerror", lambda error: pytest.fail(str(error)))
    page.goto(address)
    expect(page.locator("#moment")).to_contain_text("frame 0")
    return page


def test_a_line_is_drawn_and_corrected_and_lasts_through_a_restart(browser, cli, out):
    automatic, name = (out / "detections.csv").read_bytes(), "=<img src=x onerror=alert(1)>"
    with serving(out) as (address, _):
        page = opened(browser, address)
        page.get_by_role("button", name="Draw a line").click()
        pull(page, (64, 2), (64, 60))
        expect(page.locator("td.corrected")).to_have_text(["1", "1", "3"])
        pull(page, (64, 60), (64, 94))
        expect(page.locator("td.corrected")).to_have_text(["1", "2", "3"])
        page.get_by_label("The name of line 1").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator("text.name")).to_have_text(name)
        expect(page.locator(".mark")).to_have_count(3)
        expect(page.locator("#tiles image")).to_have_count(3)
        page.get_by_role("button", name="By time").click()
        page.locator(".card", has_text="left").click()
        page.keyboard.press("r")
        expect(page.locator("td.corrected")).to_have_text(["0", "2", "3"])
        page.locator("#slit").click()
        for key in "22z":
            page.keyboard.press(key)
        expect(page.locator("#message")).to_contain_text("Undone")
        expect(page.locator("td.corrected")).to_have_text(["0", "3", "3"])
        expect(page.locator("td.automatic")).to_have_text(["1", "2", "3"])
    expected = {(f"'{name}", "left"): (1, 0), (f"'{name}", "right"): (2, 3)}
    with serving(out) as (address, _):
        assert totals(out) == expected
        page = opened(browser, address)
        expect(page.locator("td.corrected")).to_have_text(["0", "3", "3"])
        page.goto(address + "report")
        assert page.locator("#totals td").all_inner_texts()[:3] == [f"{name}, left", "1", "0"]
    assert "right: 3 corrected, 2 automatic" in cli("count", out)
    assert (totals(out), (out / "detections.csv").read_bytes()) == (expected, automatic)


def test_playing_splitting_joining_and_zones_in_the_browser(browser, out):
    with serving(out) as (address, server):
        page = opened(browser, address)
        for key in ("Shift+ArrowRight", "Shift+ArrowRight", "t", "s"):
            page.keyboard.press(key)
        expect(page.locator("td.corrected")).to_have_text(["4"])
        expect(page.locator("#objects text")).to_have_text(["4", "2"])
        page.keyboard.press("j")
        page.locator("[data-track='4']").click()
        page.keyboard.press("j")
        expect(page.locator("#objects text")).to_have_text(["1", "2"])
        page.keyboard.press("o")
        for corner in ((50, 5), (90, 5), (90, 35), (50, 35), (50, 5)):
            page.mouse.click(*on_screen(page, *corner))
        expect(page.locator("td.corrected")).to_have_text(["1", "1", "3"])
        page.keyboard.press("Space")
        expect(page.locator("#moment")).not_to_contain_text("frame 20")
        server.terminate()
        assert "zone 1 in: 1 corrected, 1 automatic" in server.communicate()[0]
    [stay] = table(out / "dwell.csv")
    assert (stay["track"], float(stay["duration_s"])) == ("1", pytest.approx(41 / 3 / 25, abs=0.05))


def test_the_server_gives_nothing_without_its_token_nor_any_other_file(out):
    with serving(out) as (address, _):
        root = address.rsplit("/", 2)[0]
        assert re.fullmatch(r"http://127\.0\.0\.1:[0-9]+", root)
        assert [fetch(f"{root}/{path}")[0] for path in ("", "state", "wrong/state", "static/main.js")] == [403] * 4
        assert fetch(f"{root}/wrong/edit", {"action": "drop", "track": 1})[0] == 403
        assert fetch(address + "state", Host="example.org")[0] == 400
        assert [fetch(address + path)[0] for path in ("run.json", "static/../desk.py", "static/%2e%2e/desk.py")] == [
            404
        ] * 3
        for edit, message in [
            ({"action": "explode"}, "not a correction"),
            ({"action": "drop", "track": 9}, "no track 9"),
            ({"action": "split", "track": 1, "frame": 200}, "both sides"),
            ({"action": "draw", "gate": MIDDLE | {"points": [0, 0, 900, 5]}}, "far outside"),
            ({"action": "draw", "gate": MIDDLE | {"name": " "}}, "printable"),
        ]:
            status, reply = fetch(address + "edit", edit)
            assert (status, message in json.loads(reply)["error"]) == (400, True)
    assert not (out / "corrections.json").exists()


def test_the_slit_shows_each_target_where_and_when_it_crosses(out):
    with serving(out) as (address, _):
        fetch(address + "edit", {"action": "draw", "gate": MIDDLE})
        slit = cv2.imdecode(np.frombuffer(fetch(address + "slit/0/100?gate=k")[1], np.uint8), cv2.IMREAD_GRAYSCALE)
    spots = cv2.connectedComponentsWithStats(np.uint8(slit > 190))[3][1:]
    assert spots == pytest.approx(np.array([[5 + 59 / 3, 20], [10 + 58 / 3, 50]]), abs=1)


def test_a_review_without_the_footage_shows_the_scene(out):
    record = json.loads((out / "run.json").read_text())
    (out / "run.json").write_text(json.dumps(record | {"paths": [str(out / "gone.mkv")]}))
    pictures = []
    for options in ((), ("--footage", record["paths"][0])):
        with serving(out, *options) as (address, _):
            pictures.append(cv2.imdecode(np.frombuffer(fetch(address + "frame/20")[1], np.uint8), 0).astype(int))
    assert (pictures[1] - pictures[0])[20, 50] > 20


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts"])
def test_frames_in_any_order_are_those_of_a_plain_read(tmp_path, name):
    write_video(tmp_path / name, SCENE, codec="h264", **{"x264-params": "keyint=10:open-gop=1:b-adapt=0:scenecut=0"})
    source = sparsight.open_frames(tmp_path / name)
    whole, reel = [frame.pixels for frame in source], Reel(source, False)
    for position in (200, 199, 150, 151, 3, 219, 121, 0):
        assert np.array_equal(reel.pixels(position), whole[position])


def test_a_verdict_follows_its_crossing_through_splits_joins_and_a_moved_line(out):
    desk = Desk(out)
    desk.edit({"action": "draw", "gate": MIDDLE})
    desk.edit(desk.counted[0].automatic[0]._asdict() | {"action": "reject", "gate": MIDDLE})
    desk.edit({"action": "split", "track": 1, "frame": 15})
    desk.edit({"action": "draw", "gate": MIDDLE | {"points": [70, 95, 70, 0]}})
    assert [each.track for each in sparsight.count(out).crossings] == [2, 3]
    Desk(out).edit({"action": "join", "track": 1, "other": 4})
    assert [each.track for each in sparsight.count(out).crossings] == [2, 3]


def test_a_crossing_in_the_gap_between_two_tracks_counts_once_they_are_joined(out):
    desk = Desk(out)
    desk.edit({"action": "draw", "gate": MIDDLE})
    desk.edit({"action": "split", "track": 3, "frame": 180})
    assert sparsight.count(out).counts["middle", "right"] == 1
    Desk(out).edit({"action": "join", "track": 3, "other": 4})
    Desk(out).edit({"action": "drop", "track": 2})
    answers = sparsight.count(out)
    assert (list(answers.counts.values()), list(answers.automatic.counts.values())) == ([0, 2], [1, 2])


def test_a_line_of_the_query_keeps_its_corrections_in_any_later_count(out):
    sparsight.count(out, lines=["64,0,64,95"], include=[np.arange(96)[:, None] + np.zeros(128) < 70])
    desk = Desk(out)
    assert len(desk.roster.tracks) == 2
    desk.edit(
        desk.counted[0].automatic[0]._asdict() | {"action": "reject", "gate": desk.counted[0].gate.sketch._asdict()}
    )
    counts = sparsight.count(out, lines=["30,0,30,95", [(64, 95), (64, 0)]]).counts
    assert (len(counts), counts["line 1", "right"], counts["line 2", "right"]) == (4, 1, 2)


def test_corrections_are_never_dropped_or_misapplied(cli, original, out):
    Desk(out).edit({"action": "drop", "track": 2})
    footage, saved = original.with_name("night.mkv"), (out / "corrections.json").read_bytes()
    assert "holds corrections" in cli("detect", footage, "-o", out, "--overwrite", fails=True)
    assert (out / "corrections.json").read_bytes() == saved
    other = sparsight.detect_to_folder(footage, out.with_name("other"), start=3).path
    for text, message in ((saved, "other tracks"), (saved[:-9], "damaged"), (b'{"format": 99}', "later Sparsight")):
        (other / "corrections.json").write_bytes(text)
        assert message in cli("count", other, fails=True)


def test_corrections_of_format_1_still_open(tmp_path):
    stored = Path(__file__).with_name("stored")
    result = shutil.copytree(stored / "result-1", tmp_path / "out")
    shutil.copy(stored / "corrections-1.json", result / "corrections.json")
    answers = sparsight.count(result)
    assert answers.counts == {("door", "left"): 1, ("door", "right"): 0}
    assert (len(answers.tracks), answers.automatic.counts["door", "right"]) == (1, 1)
