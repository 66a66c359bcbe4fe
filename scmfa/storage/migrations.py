"""Bringing what earlier releases stored up to today's format. tests/fixtures holds a sample of each format."""

import json
import re
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.dataset.folders import FORMAT_1_STATE_FILE
from scmfa.errors import UserError
from scmfa.storage.files import Arrays, key_of, text_array

_RENAMED_ARRAYS = {
    r"space/features/": "pipeline/embedders/",
    r"space/fusion/strangeness/": "outliers/",
    r"space/fusion/": "pipeline/",
    r"method/features/": "method/embedders/",
    r"method/fusion/": "method/",
    r"method/(?=\d+/)": "method/embedders/",
    r"head/familiarity": "head/in_class_scores",
    r"known/fingerprints": "known/hashes",
    r"catalogue/fingerprints": "catalogue/hashes",
}
# The results of release 1.0.0, which kept no record of what it wrote.
_UNRECORDED = re.compile(
    r"report/(index\.html|styles\.png|(page|views)\.css|(data|page|work|wall|map|influence|evaluation|audit)\.js)"
    r"|report/(works/\d+/\d+|wall/(\d+-\d+|overview))\.webp"
    r"|influence/(graph\.(png|graphml)|styles\.(png|csv)|(edges|nodes|correlations)\.csv)"
)
_FIRST_DEFAULT_BLOCKS = "b5541e137e1ca486c20168b8"  # the `key_of` the seven blocks of release 1.0.0's `default`


def has_former_default(config: dict[str, Any]) -> bool:
    """Whether a stored config has an earlier `default`'s blocks, for which the package has no vocabulary."""
    return config["name"] == "default" and key_of(config["blocks"]) == _FIRST_DEFAULT_BLOCKS


def upgraded(version: int, header: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """What `files.read` gave for a model or an index, in today's format."""
    if version > 1:
        return header, arrays
    for old, new in _RENAMED_ARRAYS.items():
        arrays = {re.sub(f"^{old}", new, name): array for name, array in arrays.items()}
    about = header["about"]
    if "task" in header:
        header["pipeline"] = _pipeline(header.pop("space"), arrays, "pipeline")
        labels = (header["classes"][number] for number in arrays["known/labels"])
        named = key_of(sorted(zip(about["names"], labels, strict=True)))
        about["provenance"] = {"training set": about.pop("lesson"), "labels": named}
        arrays |= {f"known/{name}": text_array(about.pop(name)) for name in ("names", "digests")}
        return header, arrays
    method = header["method"]
    arrays |= {f"catalogue/{key}": text_array(header["catalogue"].pop(key)) for key in ("names", "paths", "digests")}
    arrays["catalogue/classes"] = text_array(header["catalogue"].pop("classes"))
    if "features" in method:
        method["embedders"] = _embedders(method.pop("features"))
    elif "space" in method:
        method["pipeline"] = _pipeline(space, arrays, "method") if (space := method.pop("space")) else {}
    return header, arrays


def _pipeline(space: dict[str, Any], arrays: Arrays, prefix: str) -> dict[str, Any]:
    embedders = _embedders(space["features"])
    arrays[f"{prefix}/buckets"] = np.zeros(len(embedders), np.int64)
    return {
        "embedders": embedders,
        "groups": [[part[k] for k in ("blocks", "weight", "reduce")] for part in space["parts"]],
    }


def _embedders(features: dict[str, Any]) -> list[dict[str, Any]]:
    def embedder(block: dict[str, Any]) -> dict[str, Any]:
        if block["descriptor"] != "backbone":
            return {"block": block}
        network = {key: block["options"][key] for key in ("weights", "digest")}
        network |= {"precision": "float32", "resample": "bicubic"}
        return {"network": network, "layers": block["options"].get("layers", []), "mirror": block["mirror"]}

    return [embedder(block) | {"size": features["size"]} for block in features["blocks"]]


def format_1_settings(workspace: Path) -> dict[str, Any]:
    path = workspace / FORMAT_1_STATE_FILE
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (TypeError, ValueError) as error:
        raise UserError(f"{path} is damaged. Replace its text with {{}} and name the collection again.") from error


def unrecorded_results(workspace: Path) -> list[Path]:
    # That release replaced a link with a folder, so what lies behind a link is the user's.
    folders = [folder for folder in (workspace / "report", workspace / "influence") if not folder.is_symlink()]
    found = [path for folder in folders for path in folder.rglob("*")]
    # Today's report has the same pictures as JPEG, which are scmfa's too should its record be lost.
    todays = ".jpg" if (workspace / "report/core/works.js").is_file() else ".webp"
    names = (path.with_suffix(".webp") if path.suffix == todays else path for path in found)
    matches = (_UNRECORDED.fullmatch(name.relative_to(workspace).as_posix()) for name in names)
    results = list(compress(found, matches))
    plots = [path.with_suffix(".png") for path in workspace.glob("evaluations/*.json")]
    return [path for path in results + plots if path.is_file()]
