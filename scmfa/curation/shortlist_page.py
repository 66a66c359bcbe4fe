"""A shortlist as one HTML file, which holds its pictures, runs no script and loads nothing."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from scmfa.dataset.decode import UnreadableImage
from scmfa.dataset.previews import data_url, reduced

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #221f1c; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h1, h2 { font-family: Georgia, serif; font-weight: normal; line-height: 1.25 }
h1, h2, p, dd { overflow-wrap: anywhere }
h2 { font-size: 1.25rem; margin: 0 0 .5rem }
article { display: flex; flex-wrap: wrap; gap: 1.5rem; padding: 1.5rem 0; border-top: 1px solid #d9d4cc }
article { break-inside: avoid }
article > * { flex: 1 1 17rem; min-width: 0; margin: 0 }
img { display: block; max-width: 100%; max-height: 26rem; margin: auto }
dl { display: grid; grid-template-columns: fit-content(40%) 1fr; gap: .125rem 1rem; margin: 0 }
dt, figure { color: #6b645b } dt::first-letter { text-transform: uppercase } dd { margin: 0 }
.note { white-space: pre-wrap; border-left: 3px solid #b98a3c; padding-left: .75rem }
"""


class Entry(NamedTuple):
    file: str
    caption: str
    note: str
    cells: dict[str, str | None]  # by header
    image: Path | bytes | None


def shortlist_page(name: str, note: str, entries: Sequence[Entry]) -> str:
    side = 1200 if len(entries) <= 30 else 600 if len(entries) <= 200 else 300  # so that it stays small enough to mail
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(name)}</title>'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><style>{_STYLE}</style>'
        f"<h1>{escape(name)}</h1>{_note(note)}\n" + "\n".join(_article(entry, side) for entry in entries) + "</html>\n"
    )


def _article(entry: Entry, side: int) -> str:
    cells = "".join(f"<dt>{escape(key)}</dt><dd>{escape(cell)}</dd>" for key, cell in entry.cells.items() if cell)
    facts = f"<h2>{escape(entry.caption)}</h2><dl>{cells}</dl>{_note(entry.note)}"
    return f"<article><figure>{_picture(entry, side)}</figure><div>{facts}</div></article>"


def _picture(entry: Entry, side: int) -> str:
    if entry.image is None:
        return "This work is no longer in the collection."
    try:
        source = data_url(reduced(entry.image, side), side)
    except UnreadableImage:
        return "The picture could not be read."
    return f'<img alt="{escape(entry.caption)}" src="{source}">'


def _note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>' if text else ""
