"""In a browser, each correct game obeys its own controls and draws what its rules hold."""

import io
from typing import NamedTuple

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from agentlab_pipeline.toolchain.programs import find_chromium
from tests.support.tetris_games import CASES, GAMES


class Controls(NamedTuple):
    """Each is a key, a selector to click, or milliseconds to wait."""

    start: str | int = 0
    left: str = "ArrowLeft"
    right: str = "ArrowRight"
    rotate: str = "ArrowUp"
    soft_drop: str = "ArrowDown"
    hard_drop: str = "Space"
    pause: str = "p"
    restart: str | int = "#again"
    # The board's place in the page, where it is not all of #board.
    board: tuple[str, int, int, int, int] | None = None


CONTROLS = {
    "classic": Controls(restart="r"),
    "layers": Controls("#button", rotate="x", hard_drop="ArrowUp", pause="Space", restart="#button"),
    "arcade": Controls(
        "Enter",
        rotate="Space",
        hard_drop="ArrowUp",
        pause="Escape",
        restart="Enter",
        board=("#screen", 44, 22, 260, 468),
    ),
    "webgl": Controls(3100, "a", "d", "w", "s", board=("#scene", 0, 0, 288, 528)),
    "svg": Controls("k", restart=100),
    "table": Controls("#play", hard_drop="Enter", pause="Space"),
    "overlay": Controls("#board", pause="#pause"),
}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=["--enable-unsafe-swiftshader"])


class Session:
    def __init__(self, page, folder):
        self.page = page
        self.errors = []
        page.on("pageerror", lambda error: self.errors.append(error))
        page.route("**/*", lambda route: route.fulfill(path=folder / route.request.url.rpartition("/")[2]))
        page.clock.install(time=0)
        page.clock.pause_at(3600)
        page.goto("http://game.invalid/index.html")
        self.game = page.evaluate_handle("import('./page.js').then((page) => page.game)")
        self.do(50)

    def do(self, control):
        if isinstance(control, int):
            self.page.clock.run_for(control)
        elif control.startswith("#"):
            box = self.page.locator(control).bounding_box()
            self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        else:
            self.page.keyboard.down(control)
            self.page.clock.run_for(17)
            self.page.keyboard.up(control)

    def read(self, name):
        return self.game.get_property(name).json_value()

    def cells(self, *layers):
        picture = self.game.evaluate("(game) => game.picture()")
        return {(cell["x"], cell["y"]) for layer in layers for cell in picture[layer]}

    def colours(self, board):
        """The colour at the middle of each cell."""
        self.do(150)
        selector, left, top, *size = board or ("#board", 0, 0)
        box = self.page.locator(selector).bounding_box()
        width, height = size or (box["width"], box["height"])
        clip = {"x": box["x"] + left, "y": box["y"] + top, "width": width, "height": height}
        image = Image.open(io.BytesIO(self.page.screenshot(clip=clip, animations="disabled"))).convert("RGB")
        columns, rows = (self.read("settings")[name] for name in ("columns", "rows"))
        image = image.resize((columns, rows), Image.Resampling.NEAREST)
        return {(x, y): image.getpixel((x, y)) for x in range(columns) for y in range(rows)}


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.sample(2)
def test_a_correct_game_can_be_played_by_its_controls(browser, tmp_path, name):
    controls = CONTROLS[name]
    with browser.new_context(viewport={"width": 900, "height": 900}) as context:
        session = Session(context.new_page(), CASES[name].write(tmp_path))
        assert session.read("state") == ("playing" if name == "classic" else "ready")
        session.do(controls.start)
        empty = session.colours(controls.board)
        unclear = session.cells("piece", "ghost")

        for control, field, change in (
            (controls.left, "x", -1),
            (controls.right, "x", 1),
            (controls.soft_drop, "y", 1),
        ):
            before = session.read("piece")
            session.do(control)
            assert session.read("piece")[field] == before[field] + change
        session.do(controls.rotate)
        assert session.read("piece")["offsets"] != before["offsets"]

        for move in (controls.left, controls.right):
            for control in (move, move, move, controls.hard_drop):
                session.do(control)
        drawn = session.colours(controls.board)
        changed = {
            cell for cell in drawn if max(abs(a - b) for a, b in zip(drawn[cell], empty[cell], strict=True)) > 30
        }
        unclear |= session.cells("ghost")
        assert len(session.cells("settled")) == 8
        assert changed - unclear == session.cells("settled", "piece") - unclear

        for state in ("paused", "playing"):
            session.do(controls.pause)
            assert session.read("state") == state

        alerts = []
        session.page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.accept()))
        for _ in range(30):
            if session.read("state") == "playing" and not alerts:
                session.do(controls.hard_drop)
        assert alerts or session.read("state") == "over"
        session.do(50)
        session.do(controls.restart)
        assert (session.read("state"), session.cells("settled")) == ("playing", set())
        assert session.errors == []
