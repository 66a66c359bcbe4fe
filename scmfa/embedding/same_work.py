"""Which images of a collection show one work: photographs, crops and mirror images of each other."""

from collections.abc import Callable, Sequence

import numpy as np

from scmfa.dataset.splits import join, merge_groups
from scmfa.retrieval.keypoints import KEYPOINTS_VERSION
from scmfa.retrieval.overlay import is_same_work
from scmfa.retrieval.votes import Candidate, candidates_among
from scmfa.storage import files
from scmfa.storage.workspace import Workspace


def same_work_groups(
    workspace: Workspace,
    keys: Sequence[str],
    keypoints: np.ndarray,
    copies: np.ndarray,
    views: np.ndarray,
    pixels: Callable[[int], np.ndarray],
    size: int,
) -> np.ndarray:
    """Groups (n,) that join the groups of `copies` which show one work. The cache spares those searched before.

    Images whose `views` (n,) are equal are one work already, and are compared only once that is no longer said.
    What is found depends on the `size` at which the pictures are read, so each size has its own cache.
    """
    if not keypoints["code"].any():
        return copies
    # One image stands for its copies. Going by key, neither the choice nor the result depends on the files' order.
    order = np.argsort(names := np.array(keys, "S32"))
    rows = order[np.sort(np.unique(copies[order], return_index=True)[1])]
    namespace = workspace.cache.namespace(f"same-work-{KEYPOINTS_VERSION}-{size}")
    listed = files.digest_array(names[rows])
    pairs, new = np.zeros((0, 2), np.intp), np.arange(len(rows))
    views, waiting = views[rows], pairs
    if kept := namespace.get_arrays("pairs"):
        places = files.places_in(listed, kept["keys"].view("S32"))
        pairs, waiting = places[kept["pairs"]], places[kept["waiting"]]
        is_said = (waiting >= 0).all(axis=1) & np.equal(*views[waiting].T)
        new, waiting = np.union1d(np.setdiff1d(new, places), np.setdiff1d(waiting[~is_said], [-1])), waiting[is_said]
        # The images that a lost one linked may not have been compared with each other.
        pairs, new = pairs[(pairs >= 0).all(axis=1)], np.union1d(new, pairs[(pairs < 0).sum(axis=1) == 1].max(axis=1))

    def confirmed(pair: tuple[int, Candidate]) -> bool:
        return is_same_work(pixels(rows[pair[0]]), pixels(rows[pair[1].work]), pair[1].mapping)

    if len(new):
        found = list(candidates_among(keypoints[rows], new))
        candidates = [(row, other) for row, other in found if views[row] != views[other.work]]
        said = [(row, other.work) for row, other in found if views[row] == views[other.work]]
        waiting = np.array([*waiting, *said], np.intp).reshape(-1, 2)
        same = zip(candidates, workspace.runner.map(confirmed, candidates, "Comparing alike images"), strict=True)
        pairs = np.array([*pairs, *((row, other.work) for (row, other), yes in same if yes)], np.intp).reshape(-1, 2)
        namespace.put("pairs", files.pack({"keys": listed, "pairs": pairs, "waiting": waiting}))
    return merge_groups(copies, join(np.arange(len(keys)), *rows[pairs].T))
