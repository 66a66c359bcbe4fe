"""The page that sets out the evidence on a claim: one file, with no script, that prints on two sheets."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path, PurePosixPath
from string import Template

import numpy as np
from PIL import Image

from scmfa.attribution.answers import Result
from scmfa.attribution.evidence import SHOWN_SIZE, Evidence
from scmfa.attribution.known_works import KnownWorks
from scmfa.attribution.staleness import is_edited
from scmfa.attribution.wording import in_words, warnings_of
from scmfa.dataset.previews import data_url
from scmfa.dataset.record import Record
from scmfa.dataset.text import label_noun, listed, printable
from scmfa.embedding.queries import UPLOAD
from scmfa.errors import UserError
from scmfa.plots.regions import with_heat, with_outline
from scmfa.storage.workspace import Workspace

_WORKS_SHOWN = 4
_EDITED = "The catalogue has changed since the model learned from it, so this evidence may be out of date."


def claim_page(workspace: Workspace, image: str | Path | bytes, results: Sequence[Result]) -> str:
    """Set out the evidence on a claim, as a page to send or print.

    It holds the picture and a few works of the collection, with their titles, dates and accession numbers.

    Parameters
    ----------
    workspace : Workspace
        Where the models are.
    image : str, Path or bytes
        One image file, or its content.
    results : list of dict
        What `attribute` gave for that image, with a `claim`.

    Returns
    -------
    page : str
        HTML that needs no other file.

    Examples
    --------
    >>> from scmfa import Collection, Workspace, attribute, claim_page, train
    >>> workspace, image = Workspace(), "paintings/images/tiler-a-03.jpg"
    >>> _ = train(workspace, Collection.load("paintings/paintings.csv"), ["artist"])
    >>> "Tiler A" in claim_page(workspace, image, attribute(workspace, image, claim="tiler a"))
    True
    """
    return page_of(Evidence(KnownWorks(workspace), image), results)


def page_of(evidence: Evidence, results: Sequence[Result]) -> str:
    result = next((each for each in results if "claim" in each), None)
    if result is None:
        raise UserError("These results test no claim. Give `attribute` one.")
    claim, words, model, painting = result["claim"], in_words(result), evidence.model(result), evidence.painting(result)
    pixels, (finding, *grounds) = painting.pixels(SHOWN_SIZE), words["claim"]
    name = result.get("caption") or ("" if result["file"] == UPLOAD else Path(result["file"]).name)
    about_date = claim.get("date_warning")
    warnings = [*filter(None, [about_date]), *warnings_of(result | {"date_warning": None} if about_date else result)]
    if evidence.works.collection and is_edited(model, evidence.works.collection):
        warnings.insert(0, _EDITED)
    question = f"by {claim['label']}" if result["task"] == "artist" else f"of the {result['task']} {claim['label']}"

    pictures = [_figure(pixels, "The part that was judged" if result["crop"] else "The picture, judged whole")]
    if result["crop"]:
        pictures.insert(0, _figure(with_outline(painting.whole(SHOWN_SIZE), result["crop"]), "The image as given"))
    if same := result["same_work"]:
        record, picture = evidence.work(evidence.works.rows.get(same["file"]), same["file"], model)
        pictures += [_figure(picture, "In the collection", *_entry(record))] if picture is not None else []
        same = same | {"caption": _entry(record)[0]}
    notes = in_words(result | {"same_work": same, "crop": None})["notes"]

    answers = [in_words(each)["headline"] + "." for each in sorted(results, key=lambda each: each is not result)]
    answers.insert(1, f"Plausible: {listed(result['plausible'], 8)}.")
    accepted = evidence.works_of(result, claim["nearest"][:_WORKS_SHOWN])
    firsts = np.unique(model.known["groups"], return_index=True)[1]
    right = (model.known["probabilities"].argmax(axis=1) == model.known["labels"])[firsts]
    texts = {
        "question": f"Is this work {question}?",
        "name": name,
        "label": claim["label"],
        "finding": finding,
        "basis": f"{len(model.names):,} images with {len(model.classes):,} {label_noun(result['task'])}s",
        "accuracy": f"{right.sum():,} of {len(right):,}",
        "model": f"{model.about['config']['name']}, {model.id[:12]}",
    }
    markup = {
        "warnings": _each('<p class="warning">{}</p>', warnings),
        "pictures": "".join(pictures),
        "notes": _each("<p>{}</p>", [" ".join(notes)]),
        "grounds": _grounds(claim, [sentence for sentence in grounds if sentence != about_date]),
        "answers": _each("<li>{}</li>", answers),
        "regions": _image(with_heat(pixels, evidence.support(result)), "The picture's regions, in red and blue"),
        "accepted": "".join(_figure(picture, *_entry(record)) for record, picture in accepted) or "<p>None.</p>",
    }
    template = Template(Path(__file__).with_name("claim_page.html").read_text(encoding="utf-8"))
    return template.substitute({key: _text(text) for key, text in texts.items()} | markup)


def _grounds(claim: Result, sentences: list[str]) -> str:
    """The two shares come first, each with a bar."""
    shares = [] if claim["too_few"] else [claim["genuine_below"], claim["others_above"]]
    bars = [f'<span class="bar"><span style="width: {share:.1%}"></span></span>' for share in shares]
    return "".join(f"<li>{_text(text)}{''.join(bars[n : n + 1])}</li>" for n, text in enumerate(sentences))


def _entry(record: Record) -> list[str]:
    """A work's title, or else its file's name without the folders, and then its date and accession number."""
    return [record.title or PurePosixPath(record.file).stem, ", ".join(filter(None, (record.date, record.accession)))]


def _figure(picture: np.ndarray | Image.Image | None, *lines: str) -> str:
    shown = '<p class="absent">No image is at hand</p>' if picture is None else _image(picture, lines[0])
    return f"<figure>{shown}<figcaption>{_each('<span>{}</span>', filter(None, lines))}</figcaption></figure>"


def _image(picture: np.ndarray | Image.Image, description: str) -> str:
    return f'<img alt="{_text(description)}" src="{data_url(np.asarray(picture), SHOWN_SIZE)}">'


def _each(markup: str, texts: Iterable[str]) -> str:
    return "".join(markup.format(_text(text)) for text in texts)


def _text(text: str) -> str:
    return escape(printable(text))
