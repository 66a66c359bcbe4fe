"""Bringing a workspace's models, indexes and the app's analysis in step with its collection."""

from collections.abc import Sequence

from scmfa.attribution.scanning import scan_for
from scmfa.attribution.staleness import is_from, is_misnamed, is_outdated
from scmfa.attribution.tasks import trained_models
from scmfa.attribution.train import train
from scmfa.config import Config
from scmfa.dataset.collection import Collection
from scmfa.embedding.references import keep_references
from scmfa.maps.embeddings import Embeddings, compute_embeddings
from scmfa.search.indexing import update_index
from scmfa.search.stored import index_path
from scmfa.storage.files import key_of
from scmfa.storage.workspace import Workspace
from scmfa.web import stored
from scmfa.web.analysis import analysis_data
from scmfa.web.pictures import draw_wall
from scmfa.web.presets import download_bytes, reads_words
from scmfa.web.thumbnails import Thumbnails


def catch_up(
    workspace: Workspace,
    collection: Collection,
    tasks: Sequence[str] = (),
    config: Config | None = None,
    *,
    replace: bool = False,
) -> list[str]:
    """Do what the app does in the background: retrain the models that are out of date, index, and analyse.

    Other commands can run between its steps. The search in words is kept up if it exists, or costs no download.

    Parameters
    ----------
    workspace, collection, replace
        As for `train`.
    tasks : sequence of str
        Label columns to train besides.
    config : Config, optional
        For those tasks or, in a workspace with no model, for the indexes.

    Returns
    -------
    tasks : list of str
        Those that were asked for or out of date.

    Examples
    --------
    >>> from scmfa import Collection, Corrections, Workspace, catch_up
    >>> workspace, collection = Workspace("caught-up"), Collection.load("paintings/paintings.csv").subset(range(18))
    >>> catch_up(workspace, collection, ["artist"])
    ['artist']
    >>> catch_up(workspace, collection)
    []
    >>> Corrections(workspace, collection).correct(collection.names[collection.training[0]], "artist", None)
    >>> catch_up(workspace, collection)
    ['artist']
    """
    trained = []
    if tasks:
        trained = [model.task for model in train(workspace, collection, list(tasks), config, replace=replace).models]
    collection = workspace.named(collection)
    if outdated := _outdated(workspace, collection):
        train(workspace, collection, outdated)
    configs = [model.config for model in trained_models(workspace, dates=True)]
    update_index(workspace, collection, config=None if configs else config, replace=replace)
    with workspace.writing():
        embeddings = compute_embeddings(workspace, collection)
        if any(is_from(model, embeddings.dataset) for model in embeddings.models):
            keep_references(embeddings.dataset)  # a new work with no label trains nothing, and is to be recognised
        _store_analysis(workspace, embeddings)
    has_words = index_path(workspace, "text").is_file()
    at_hand = [] if has_words else [each for each in configs if not download_bytes(each)]
    reader = next((each for each in [config, *at_hand] if each and reads_words(each)), None)
    if has_words or reader:
        update_index(workspace, collection, "text", config=reader, replace=replace)
    with workspace.writing():
        _store_wall(workspace, embeddings)
    return trained + outdated


def _outdated(workspace: Workspace, collection: Collection) -> list[str]:
    """A model of another collection is never among them, nor one that is only of an earlier release."""
    if not (models := trained_models(workspace, dates=True)):
        return []
    with workspace.writing():
        dataset = scan_for(workspace, collection, models)
    return [model.task for model in models if is_outdated(model, dataset) or is_misnamed(model, dataset)]


def _store_analysis(workspace: Workspace, embeddings: Embeddings) -> None:
    dataset, listed = embeddings.dataset, embeddings.dataset.listed
    is_overtaken = any(is_outdated(model, dataset) for model in trained_models(workspace, dates=True))
    inputs = "" if is_overtaken else stored.inputs_of(workspace, listed)  # by a correction since the training
    about = {"inputs": inputs, "listing": stored.listing_of(listed)}
    about |= {"wall_key": _wall_key(embeddings)} | dataset.provenance()
    before = stored.read_part(workspace, listed, "analysis")
    if not (before and about.items() <= before.about.items()):
        works = {"files": dataset.collection.names, "skipped": dataset.skipped()}
        stored.write_part(workspace, listed, "analysis", about | works, analysis_data(workspace, embeddings))


def _store_wall(workspace: Workspace, embeddings: Embeddings) -> None:
    listed, key = embeddings.dataset.listed, _wall_key(embeddings)
    if (before := stored.read_part(workspace, listed, "wall")) and before.about["wall_key"] == key:
        return
    if (tiles := stored.namespace_of(workspace, listed, "wall")).folder.is_dir():
        tiles.delete()
    data = draw_wall(Thumbnails(embeddings.dataset), embeddings.appearance, workspace.runner, tiles.put)
    data["wall"]["url"] = f"api/wall/{key}/"
    stored.write_part(workspace, listed, "wall", {"wall_key": key}, data)


def _wall_key(embeddings: Embeddings) -> str:
    """No label reaches the wall, so a correction leaves it as it is."""
    return key_of(embeddings.dataset.keys, embeddings.appearance)
