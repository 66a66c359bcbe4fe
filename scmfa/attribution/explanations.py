"""Writing what `predict --explain` shows for each result."""

from functools import partial
from itertools import groupby
from pathlib import Path

from scmfa.attribution.answers import Result
from scmfa.attribution.claim_page import page_of
from scmfa.attribution.evidence import SHOWN_SIZE, Evidence
from scmfa.attribution.known_works import KnownWorks
from scmfa.attribution.wording import in_words
from scmfa.errors import UserError
from scmfa.storage import files
from scmfa.storage.outputs import Outputs
from scmfa.storage.workspace import Workspace


def write_explanations(workspace: Workspace, results: list[Result], folder: Path) -> list[Result]:
    """Write a page for each claim, or else a figure for each label. Its result gains `explanation` and `support`."""
    if results and all("estimate" in result for result in results):
        raise UserError("--explain shows what supports a label, and this model gives years. Choose another --task.")
    outputs, works, explained = Outputs(folder), KnownWorks(workspace), []
    for file, own in groupby(results, lambda result: result["file"]):
        answers, evidence = list(own), Evidence(works, Path(file))
        wanted = "claim" if any("claim" in result for result in answers) else "label"
        for result in answers:
            if wanted in result:
                about = result["claim"]["label"] if wanted == "claim" else result["task"]
                stem = f"{files.file_stem(Path(file).stem)[:40]}-{files.file_stem(about)}-{files.key_of(file)[:6]}"
                if wanted == "claim":
                    save = partial(Path.write_text, data=page_of(evidence, answers), encoding="utf-8")
                    path = outputs.write(folder / f"{stem}.html", save)
                else:
                    path = outputs.write(folder / f"{stem}.png", partial(_draw, evidence, result))
                result = result | {"explanation": str(path), "support": evidence.support(result).tolist()}
            explained.append(result)
    return explained


def _draw(evidence: Evidence, result: Result, path: Path) -> None:
    from scmfa.plots.figures import save_figure  # a claim's page needs no matplotlib
    from scmfa.plots.heatmap import heatmap_figure

    words, pixels = in_words(result), evidence.painting(result).pixels(SHOWN_SIZE)
    lines = [words["headline"] + ", with this training work held out" * result["held_out"], *words["warnings"]]
    nearest = [(record.caption(), picture) for record, picture in evidence.works_of(result, result["nearest"])]
    save_figure(heatmap_figure(pixels, evidence.support(result), result, lines, nearest), path)
