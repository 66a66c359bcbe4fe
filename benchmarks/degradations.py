"""Learn the directions that ship in the package, from degraded views of Painting-91's training works. No label is used.

Run it on a workspace of each preset. `default` gives the Fisher blocks' directions, and the others their networks'.
"""

import argparse
from pathlib import Path

from views import view

from scmfa import Config, Model, Workspace
from scmfa.dataset.painting91 import is_official
from scmfa.embedding import degradations
from scmfa.embedding.dataset import scan
from scmfa.embedding.embedders import Batch, NetworkEmbedder, stacked
from scmfa.embedding.fitting import layout
from scmfa.embedding.vectors import Entries
from scmfa.learning.nuisance import principal_directions
from scmfa.storage.files import key_of

VIEWS = {"default": 1536, "deep": 240, "best": 96}
# Further directions would be those of single pictures, and take more from clean ones than they give to poor ones.
MOST_DIRECTIONS, VIEWS_PER_DIRECTION = 24, 16

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("workspace", type=Path, help="from painting91.py")
workspace = Workspace(parser.parse_args().workspace)
model = Model.load(workspace.model_path("artist"))
pipeline, count = model.pipeline, VIEWS[model.config.name]
if not is_official(workspace.collection()):
    parser.error("this is not Painting-91 with its official split")
networks = [block for block, each in enumerate(pipeline.embedders) if isinstance(each, NetworkEmbedder)]
blocks = networks or list(range(len(pipeline.embedders)))
embedders = [pipeline.embedders[block] for block in blocks]
namespaces = [workspace.cache.namespace(f"vectors-{each.id}") for each in embedders]


def embedded(number):
    """The entries of one view. They are cached under a hash of its pixels."""
    pixels = view(dataset.sources[rows[number]].pixels(), number)
    if not all(entries := [namespace.get(key_of(pixels)) for namespace in namespaces]):
        entries = Batch([lambda size: pixels]).entries(embedders)[0]
        for namespace, entry in zip(namespaces, entries, strict=True):
            namespace.put(key_of(pixels), entry)
    return entries


with workspace.writing():
    dataset = scan(workspace, workspace.collection(), pipeline.size, pipeline.crop)
    rows, directions = dataset.sample(dataset.training, count), {}
    views = list(workspace.runner.map(embedded, range(count), "Encoding views"))
    for block, entries in zip(blocks, zip(*views, strict=True), strict=True):
        differences = pipeline.vectors(block, stacked(entries, count))
        differences -= pipeline.vectors(block, Entries(dataset, pipeline.embedders).read(block, rows))
        directions[block] = principal_directions(differences, min(MOST_DIRECTIONS, count // VIEWS_PER_DIRECTION))
in_use = [embedder.id for preset in VIEWS for embedder, _ in layout(Config.preset(preset))[0]]
degradations.write(pipeline, directions, in_use)
print(f"Wrote {degradations.PATH}: {degradations.PATH.stat().st_size / 1e6:.1f} MB")
