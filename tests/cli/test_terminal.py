import io
from contextlib import redirect_stdout

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scmfa.cli.terminal import ProgressBar, plain, print_table

HIDE_CURSOR, SHOW_CURSOR, ERASE_LINE = "\x1b[?25l", "\x1b[?25h", "\x1b[2K"


def lines_of(rows):
    with redirect_stdout(io.StringIO()) as out:
        print_table(rows)
    return out.getvalue().splitlines()


def test_columns_line_up_on_the_screen():
    rows = [(" 5%", "北斎", "a"), ("95%", "Monet", ""), ("", "", "c")]
    assert lines_of(rows) == ["   5%  北斎   a", "  95%  Monet", "              c"]
    assert lines_of([]) == []


@pytest.mark.parametrize("text", ["[bold]x[/bold] [/] :smile:", "a long name " * 500 + ".jpg", "\x1b[2J\ta\nb\u2028c"])
def test_a_cell_is_text_and_is_never_cut(text, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert lines_of([(text, 1)]) == [f"  {plain(text)}  1"]


@given(st.text(), st.text())
def test_any_text_comes_out_whole(first, second):
    assert all(
        plain(text).strip() in line
        for text, line in zip((first, second), lines_of([(first, 1), (second, 2)]), strict=True)
    )


def test_progress_is_drawn_only_on_a_terminal_and_leaves_the_cursor_visible(monkeypatch, capsys):
    bar = ProgressBar()
    bar("Reading", 1, 4)
    assert capsys.readouterr() == ("", "")

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    bar("Reading [red]", 1, 4)
    out, drawn = capsys.readouterr()
    assert out == "" and "Reading [red]" in drawn and "1/4" in drawn
    assert drawn.rfind(SHOW_CURSOR) > drawn.rfind(HIDE_CURSOR)
    bar("Reading [red]", 4, 4)
    assert capsys.readouterr().err.endswith(ERASE_LINE)
