"""Fit the vocabulary that ships in the package, on Painting-91's training works. No label is used."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from scmfa import Collection, Config, Workspace
from scmfa.dataset.painting91 import is_official
from scmfa.embedding import fitting, shipped
from scmfa.embedding.dataset import scan

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the original Painting-91")
collection = Collection.load(parser.parse_args().data)
if not is_official(collection):
    parser.error("this is not Painting-91 with its official split")

config = Config.preset().model_copy(update={"vocabulary": "collection"})
# A collection's own vocabulary is fitted on a sample, to be quick. This one is fitted once, so it sees every work.
fitting.SAMPLE_IMAGES = fitting.STATISTICS_WORKS = fitting.APPEARANCE_WORKS = len(collection)
with tempfile.TemporaryDirectory() as folder, (workspace := Workspace(folder)).writing():
    dataset = scan(workspace, collection.subset(collection.training), config.size)
    shipped.write(fitting.fit_pipeline(dataset, config).pipeline, np.cov(dataset.profiles(dataset.training).T))
print(f"Wrote {shipped.PATH}: {shipped.PATH.stat().st_size / 1e6:.1f} MB")
