"""The discriminative dictionary of Equation 14, by alternating between codes and atoms.

    min  |U - S D|^2 + lambda |S|_1 + alpha tr(beta H_w - (1 - beta) H_b) + bound + mu |D - D_0|^2,   |d_j| <= 1

As printed, the objective can fall without limit, since H_b is subtracted. The bound adds 2 alpha (1 - beta) |s_i|^2 for
each penalty edge at sample i. That turns every -|s_i - s_j|^2 into |s_i + s_j|^2, which pushes the two codes apart
by the same cross term, and makes the objective non-negative and convex in S. The anchor mu holds each atom near
its start in D_0, inside one class; free atoms drift towards whatever reconstructs the other classes.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from scmfa.dataset.splits import members
from scmfa.encoders.fusion import unit_rows
from scmfa.encoders.kmeans import kmeans, nearest_centre
from scmfa.learning.graphs import intrinsic_graph, laplacian, penalty_graph
from scmfa.learning.lasso import coupled_lasso
from scmfa.learning.settings import Settings

# The codes start warm and the atoms move next, so solving for them exactly is wasted.
_SWEEPS_PER_ITERATION = 5
_SAMPLES_PER_ATOM = 5


class Dictionary(NamedTuple):
    """Atoms D (r, d), the training codes S (n, r), and the objective after each iteration."""

    atoms: np.ndarray
    codes: np.ndarray
    objective: np.ndarray


def class_atoms(samples: np.ndarray, y: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` k-means centres (r, d) in each class, and their classes (r,), in order. Small classes get fewer."""
    centers, owners = [], []
    for rows in members(y):
        own = samples[rows]
        # Equal slices along the class's main axis are a start that needs no seed.
        axis = np.linalg.svd(own - own.mean(axis=0), full_matrices=False)[0][:, 0]
        clusters = np.argsort(np.argsort(axis)) * min(count, -(-len(rows) // _SAMPLES_PER_ATOM)) // len(rows)
        means = kmeans(own, np.array([own[cluster].mean(axis=0) for cluster in members(clusters)]))
        means = means[np.unique(nearest_centre(means)(own))]  # repeated samples can leave a centre with none
        centers.append(means)
        owners += [y[rows[0]]] * len(means)
    return np.concatenate(centers, dtype=np.result_type(samples, np.float32)), np.array(owners)


def discriminative_coupling(
    samples: np.ndarray, y: np.ndarray, groups: np.ndarray, settings: Settings
) -> sparse.csr_array:
    """Q (n, n), with tr(S' Q S) equal to the discriminative term and its bound."""
    single = samples.astype(np.float32)
    gram = single @ single.T
    within = laplacian(intrinsic_graph(gram, y, groups, settings.intrinsic_neighbors))
    between = abs(laplacian(penalty_graph(gram, y, settings.penalty_pairs)))
    return settings.discrimination * (settings.balance * within + (1 - settings.balance) * between)


def learn_dictionary(
    samples: np.ndarray, y: np.ndarray, groups: np.ndarray, start: np.ndarray, settings: Settings
) -> Dictionary:
    """Minimise the bounded Equation 14 over samples U (n, d), from the directions of the atoms `start` (r, d)."""
    coupling = discriminative_coupling(samples, y, groups, settings)
    start = unit_rows(start)
    atoms = start.copy()
    codes = np.zeros((len(samples), len(atoms)))
    anchor, objective = settings.anchor, []
    for _ in range(settings.dictionary_iterations):
        codes = coupled_lasso(samples, atoms, settings.sparsity, coupling, codes, max_sweeps=_SWEEPS_PER_ITERATION)
        _update_atoms(atoms, codes.T @ codes + anchor * np.eye(len(atoms)), codes.T @ samples + anchor * start)
        error = ((samples - codes @ atoms) ** 2).sum() + anchor * ((atoms - start) ** 2).sum()
        objective.append(error + settings.sparsity * np.abs(codes).sum() + (codes * (coupling @ codes)).sum())
    return Dictionary(atoms, codes, np.array(objective))


def _update_atoms(atoms: np.ndarray, usage: np.ndarray, demand: np.ndarray) -> None:
    """Move each used atom in turn to its exact minimiser in the unit ball, given S' S + mu I and S' U + mu D_0."""
    for j in np.flatnonzero(usage.diagonal() > 0):
        atom = atoms[j] + (demand[j] - usage[j] @ atoms) / usage[j, j]
        atoms[j] = atom / max(1.0, float(np.linalg.norm(atom)))
