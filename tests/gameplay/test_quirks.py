"""The whole bot, on test games that are given the quirks of real ones."""

import pytest

from tests.gameplay.recorded import unmet
from tests.gameplay.variants import edit
from tests.support.tetris_games import CASES


def test_a_fitted_canvas_a_solid_ghost_and_a_preview_low_on_a_changing_page_cost_nothing(site, play):
    CASES["classic"].write(site)
    style = "#board { width: 700px; height: 750px; object-fit: contain } #next { position: absolute; top: 1200px }"
    edit(site / "index.html", "</style>", f"{style}</style>")
    edit(site / "main.js", "alpha: 0.25", "alpha: 1")
    edit(
        site / "main.js",
        "  setScore(score);",
        "  setScore(score);\n  document.body.style.height = `${1300 + score % 97}px`;",
    )
    assert unmet(play(), CASES["classic"].passes) == {}


@pytest.mark.thorough
@pytest.mark.parametrize("fall_ms", [300, 400, 500])
def test_taps_in_step_with_gravity_still_find_the_start(fall_ms, site, play):
    CASES["classic"].write(site)
    edit(site / "settings.js", "{", f"{{ fallMs: {fall_ms},")
    score = play()
    assert (score.score, "by itself" in score.criteria["game_starts"].evidence) == (1, True)


@pytest.mark.thorough
def test_a_game_of_squares_alone_is_still_steered(site, play):
    CASES["arcade-three_kinds"].write(site)
    edit(site / "faults.js", "['I', 'O', 'L']", "['O']")
    score = play()
    assert unmet(score, ["move_left", "move_right", "soft_drop", "hard_drop", "line_clear"]) == {}
    assert score.criteria["piece_variety"].outcome == "fail"


def test_a_tablet_layout_a_stretched_preview_and_a_stop_button_cost_nothing(site, play):
    CASES["classic"].write(site)
    style = "#next { width: 240px; height: 60px } @media (max-width: 1366px) { aside { display: none } }"
    edit(site / "index.html", "</style>", f"{style}</style>")
    edit(site / "index.html", "</aside>", '<button onclick="location.reload()">Stop</button></aside>')
    edit(site / "main.js", "  r: () => game.restart(),\n", "")
    score = play()
    assert unmet(score, CASES["classic"].passes) == {}
    assert '"Stop"' in score.criteria["restart"].evidence


@pytest.mark.thorough
def test_earlier_pieces_may_linger_in_the_preview(site, play):
    CASES["classic"].write(site)
    edit(site / "main.js", "let playedMs = 0;", "let [playedMs, earlier, latest] = [0, [], []];")
    edit(
        site / "main.js",
        "  paint(preview, next[0] ?? [], 22, { margin: 16 });",
        """
        if (next[0]?.[0].kind !== latest[0]?.kind) [earlier, latest] = [latest, next[0] ?? []];
        paint(preview, earlier, 22, { margin: 16, alpha: 0.5 });
        paint(preview, latest, 22, { margin: 16 });
        """,
    )
    assert unmet(play(), ["next_preview"]) == {}


@pytest.mark.thorough
def test_a_stack_that_keeps_changing_colour_is_no_ending(site, play):
    CASES["classic-never_tops_out"].write(site)
    recoloured = "settled.map((cell) => ({ ...cell, kind: next[0][0].kind }))"
    edit(site / "main.js", "paint(board, settled, 30);", f"paint(board, {recoloured}, 30);")
    assert play().criteria["game_over"].outcome == "fail"


@pytest.mark.thorough
def test_a_wordless_cover_that_looks_like_play_is_an_ending(site, play):
    CASES["classic"].write(site)
    edit(site / "main.js", "let playedMs = 0;", "let [playedMs, isCovered] = [0, false];")
    cover = """
    isCovered ||= settled.some(({ y }) => y < 6);
    if (isCovered) {
      Math.random();
      board.fillStyle = '#0a0c1c';
      board.fillRect(0, 0, 300, 600);
      for (let y = 8; y < 20; y++) paint(board, [0, 1, 2, 3, 4, 5, 6, 7, 8].map((x) => ({ x, y, kind: 'O' })), 30);
      paint(board, [3, 4, 5, 6].map((x) => ({ x, y: 1, kind: 'I' })), 30);
      return;
    }
    """
    edit(site / "main.js", "  preview.clearRect", f"{cover}  preview.clearRect")
    assert unmet(play(), ["game_over"]) == {}


@pytest.mark.thorough
def test_a_board_of_cubes_seen_from_the_front_is_found_whole(site, play):
    CASES["classic"].write(site)
    sides = """
    board.fillStyle = '#2a3350';
    for (const { x, y } of [...settled, ...piece]) {
      for (let depth = 0.94; depth < 1; depth += 0.005) {
        board.fillRect(150 + (30 * x - 150) * depth, 300 + (30 * y - 300) * depth, 30 * depth, 30 * depth);
      }
    }
    paint(board, settled, 30);
    paint(board, piece, 30);
    """
    drawing = (site / "main.js").read_text()
    flat = drawing[drawing.index("  paint(board, settled") : drawing.index("  preview.clearRect")]
    edit(site / "main.js", flat, sides)
    score = play()
    assert "10 by 20" in score.criteria["game_starts"].evidence
    assert unmet(score, CASES["classic"].passes) == {}


@pytest.mark.thorough
def test_a_board_of_letters_in_brackets_is_read(site, play):
    CASES["classic"].write(site)
    edit(site / "index.html", "</style>", "#board { display: none } pre { margin: 0; font-size: 16px }</style>")
    edit(site / "index.html", "<main>", '<main><pre id="text"></pre>')
    text = """
    const cells = Array.from({ length: 20 }, () => Array(10).fill(' . '));
    for (const { x, y, kind } of [...settled, ...piece]) if (y >= 0) cells[y][x] = `[${kind}]`;
    setText('text', cells.map((row) => row.join('')).join('\\n'));
    """
    edit(site / "main.js", "  preview.clearRect", f"{text}  preview.clearRect")
    assert play().works


@pytest.mark.parametrize("pauses", [True, pytest.param(False, marks=pytest.mark.thorough)])
@pytest.mark.thorough
def test_a_pause_is_told_where_pieces_fall_between_rows(pauses, site, play):
    CASES["classic"].write(site)
    # For half of each step the piece covers the middles of two rows.
    between = "game.waitedMs > game.fallMs() / 2 && ghost[0]?.y > piece[0]?.y"
    lower = "piece.map((cell) => ({ ...cell, y: cell.y + 1 }))"
    edit(site / "main.js", "  preview.clearRect", f"  if ({between}) paint(board, {lower}, 30);\n  preview.clearRect")
    if not pauses:
        edit(site / "main.js", "game.togglePause()", "{}")
    assert (play().criteria["pause"].outcome == "pass") is pauses
