"""Fit the covariances within and between painters that ship in the package, as the prior of the influence analysis.

    python benchmarks/covariances.py WORKSPACE

WORKSPACE holds Painting-91 under the `default` preset. No date or documented influence is used.
"""

import argparse

from scmfa import Workspace
from scmfa.dataset.filters import selected
from scmfa.influence.metric import scatter
from scmfa.maps.embeddings import compute_embeddings
from scmfa.maps.likeness import PATH, write_covariances

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("workspace", type=Workspace)
workspace = parser.parse_args().workspace
with workspace.writing():
    embeddings = compute_embeddings(workspace, workspace.collection())
classes = embeddings.resemblance("artist", selected(embeddings.dataset.collection)).classes
write_covariances(embeddings, scatter(classes.deviations(), classes.means))
print(f"Wrote {PATH}: {PATH.stat().st_size / 1e6:.1f} MB")
