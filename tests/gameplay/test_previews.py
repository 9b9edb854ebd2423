"""The whole bot, on previews that queue several pieces or lie over the board."""

import pytest

from tests.gameplay.recorded import unmet
from tests.gameplay.variants import add_style, edit
from tests.support.tetris_games import CASES

ONE_PIECE = "paint(preview, next[0] ?? [], 22, { margin: 16 });"
thorough = pytest.mark.thorough


def queue(site, width, height, place, size=14):
    """`place` gives a piece's offset in cells, from its position `at` in the queue of six."""
    edit(site / "rules.js", "slice(0, 3)", "slice(0, 6)")
    edit(site / "rules.js", "this.queue.length < 4", "this.queue.length < 7")
    edit(site / "index.html", 'width="120" height="80"', f'width="{width}" height="{height}"')
    edit(site / "main.js", "clearRect(0, 0, 120, 80)", f"clearRect(0, 0, {width}, {height})")
    drawing = f"""next.forEach((cells, at) => {{
      const [left, top] = {place};
      paint(preview, cells.map(({{ x, y, kind }}) => ({{ x: x + left, y: y + top, kind }})), {size}, {{ margin: 6 }});
    }});"""
    edit(site / "main.js", ONE_PIECE, drawing)


def over_the_board(site, style):
    edit(site / "index.html", "<main>", '<main><div id="corner"></div>')
    edit(site / "main.js", "let playedMs = 0;", "let playedMs = 0;\nbyId('corner').append(byId('next'));")
    add_style(site, f"#corner {{ position: absolute; {style} }}")


def on_the_board(site, left, size, alpha=1, panel=""):
    moved = f"(next[0] ?? []).map((cell) => ({{ ...cell, x: cell.x + {left} }}))"
    margin = 0 if size == 30 else 10
    drawing = f"{panel} paint(board, {moved}, {size}, {{ alpha: {alpha}, margin: {margin} }});"
    edit(site / "main.js", ONE_PIECE, drawing)


PANEL = "board.fillStyle = '#345'; board.fillRect(205, 0, 95, 100);"
LAYOUTS = {
    "tight_row_over_the_board": lambda site: (
        queue(site, 210, 30, "[4 * at, 0]", size=8),
        over_the_board(site, "top: 60px; right: 4px; background: #234"),
    ),
    "corner_of_the_boards_canvas": lambda site: on_the_board(site, 14, 15),
    "column": lambda site: queue(site, 80, 270, "[0, 3 * at]"),
    "tight_column": lambda site: queue(site, 110, 280, "[0, 2 * at]", size=22),
    "column_from_the_foot": lambda site: queue(site, 110, 410, "[0, 3 * (5 - at)]", size=22),
    "row": lambda site: queue(site, 430, 44, "[5 * at, 0]"),
    "tight_row_from_the_right": lambda site: queue(site, 500, 56, "[4 * (5 - at), 0]", size=20),
    "opaque_corner": lambda site: over_the_board(site, "top: 4px; right: 4px; background: #234"),
    "clear_corner": lambda site: over_the_board(site, "top: 4px; left: 4px"),
    "half_way_down": lambda site: over_the_board(site, "top: 260px; right: -40px; background: #0008"),
    "panel_on_the_boards_canvas": lambda site: on_the_board(site, 14, 15, panel=PANEL),
    "full_size_on_the_boards_canvas": lambda site: on_the_board(site, 0, 30),
    "pale_where_it_will_spawn": lambda site: on_the_board(site, 3, 30, alpha=0.3),
}
SAMPLE = {"tight_row_over_the_board", "corner_of_the_boards_canvas"}


@pytest.mark.parametrize("layout", [pytest.param(name, marks=[] if name in SAMPLE else thorough) for name in LAYOUTS])
@pytest.mark.sample(1)
def test_a_preview_is_found_and_costs_nothing_else(layout, site, play):
    CASES["classic"].write(site)
    LAYOUTS[layout](site)
    assert unmet(play(), CASES["classic"].passes) == {}


@thorough
@pytest.mark.parametrize("layout", ["tight_column", "tight_row_over_the_board", "corner_of_the_boards_canvas"])
def test_a_preview_that_lies_earns_nothing_wherever_it_is(layout, site, play):
    CASES["preview_lies"].write(site)
    LAYOUTS[layout](site)
    assert play().criteria["next_preview"].outcome == "fail"
