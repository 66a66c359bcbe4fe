"""The paper's tables: its features, its stages beside two outside baselines, and the confusions between periods.

With --feature or --method it prints that one row, encodes only the feature's own blocks, and writes no page.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from grams import kernels_of
from harness import percent, publish, table
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KernelCenterer, Normalizer
from sklearn.svm import SVC

from scmfa import Config, MarginalFisherAnalysis, Workspace, evaluate
from scmfa.attribution.evaluate import stored_evaluation
from scmfa.attribution.scores import rate
from scmfa.cli.terminal import BAR
from scmfa.learning.learner import fit_chain
from scmfa.learning.regression import dual

TASKS = ("artist", "style")
PERIODS = ("Renaissance", "Post-renaissance", "Modern")
POST_RENAISSANCE = ("baroque", "neoclassical", "realism", "romanticism")
PAPER = Config.preset("paper")
RGB = {row.descriptor: number for number, row in enumerate(PAPER.blocks) if row.channels[0] == "rgb.r"}
FEATURES = {  # as rows of the preset
    "D-FV": [RGB["daisy"]],
    "WS-FV": [RGB["weber_sift"]],
    "SIFT-FV": [RGB["sift"]],
    "FFV": list(RGB.values()),
    "CFFV": list(range(len(PAPER.blocks))),
}


def chain(kernel, given, **changes):
    shared = given.y, given.groups, replace(PAPER.settings, **changes), PAPER.seed
    fit = fit_chain(dual(kernel[: len(given.y)], *shared), *shared)
    return fit.head.logits(kernel @ fit.coefficients(0) + fit.offset).argmax(axis=1)


def searched(estimator, grid, kernel, given):
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    return GridSearchCV(estimator, grid, cv=folds).fit(kernel[: len(given.y)], given.y).predict(kernel)


def kernel_ridge(kernel, given):
    """With an intercept, and the ridge chosen by leave-one-out accuracy."""
    y, train = given.y, slice(len(given.y))
    centred = KernelCenterer().fit(kernel[train]).transform(kernel)
    values, vectors = np.linalg.eigh(centred[train].astype(float))
    targets = np.eye(y.max() + 1)[y]
    projected = vectors.T @ targets

    def left_out(ridge):
        shares = values / (values + ridge)
        leverage = (vectors**2 @ shares + 1 / len(y))[:, None]
        fitted = vectors @ (shares[:, None] * projected) + targets.mean(axis=0)
        return np.mean((fitted - leverage * targets).argmax(axis=1) == y)

    ridge = max((0.01, 0.03, 0.1, 0.3, 1), key=left_out)
    return (centred @ (vectors @ (projected / (values + ridge)[:, None])) + targets.mean(axis=0)).argmax(axis=1)


MFA = make_pipeline(MarginalFisherAnalysis(kernel="precomputed"), Normalizer(), LinearDiscriminantAnalysis())
METHODS = {
    "MFA after PCA": partial(searched, MFA, {"marginalfisheranalysis__principal_components": [128, 256, 512]}),
    "Regular features only": partial(chain, features="regular", atoms_per_class=0),
    "Irregular features only": partial(chain, features="irregular", atoms_per_class=0),
    "Complete kernel MFA": partial(chain, atoms_per_class=0),
    "SCMFA": chain,
    "Linear SVM": partial(searched, OneVsRestClassifier(SVC(kernel="precomputed")), {"estimator__C": [1, 10]}),
    "Kernel ridge": kernel_ridge,
}


def judged(method, kernel, given):
    """Whether the method is correct on each test work."""
    return METHODS[method](kernel, given)[len(given.y) :] == given.truth


def study(given):
    """`judged` for each feature, and for each method."""
    kernels = {name: given.fused(rows, PAPER.settings) for name, rows in FEATURES.items()}
    by_feature = {name: judged("SCMFA", kernel, given) for name, kernel in kernels.items()}
    return by_feature, {name: judged(name, kernels["CFFV"], given) for name in METHODS}


def compared(title, studies, reference):
    def cells(correct, name):
        gap = 100 * (correct[name].astype(int) - correct[reference])
        paired = f"{gap.mean():+.1f} ± {1.96 * gap.std() / np.sqrt(len(gap)):.1f}"
        return percent(rate(correct[name])), "" if name == reference else paired

    lines = [(name, *(cell for correct in studies for cell in cells(correct, name))) for name in studies[0]]
    return table((title, "Artist", f"Against {reference}", "Style", f"Against {reference}"), lines)


def periods(evaluation):
    styles, confusion = [name.lower() for name in evaluation.classes], evaluation.confusion
    period = np.array([0 if name == "renaissance" else 1 if name in POST_RENAISSANCE else 2 for name in styles])
    errors, member = confusion * (1 - np.eye(len(styles), dtype=int)), np.eye(3, dtype=int)[period]
    between = member.T @ errors @ member
    chance = errors.sum(axis=1) @ (np.bincount(period)[period] - 1) / (len(styles) - 1) / errors.sum()
    both = np.triu(errors + errors.T)
    worst = zip(*np.unravel_index(np.argsort(-both, axis=None)[:5], both.shape), strict=True)
    rates = confusion.diagonal() / confusion.sum(axis=1)
    return (
        table(
            ("Errors: true period, named period", *PERIODS),
            [(p, *row) for p, row in zip(PERIODS, between, strict=True)],
        ),
        f"{between.trace() / errors.sum():.0%} of the errors stay within a period, where chance is {chance:.0%}. "
        "The pairs most confused: " + ", ".join(f"{styles[a]} and {styles[b]} ({both[a, b]})" for a, b in worst) + ".",
        "By style: " + ", ".join(f"{styles[n]} {rates[n]:.0%}" for n in np.argsort(-rates)) + ".",
        "![The 13-style confusion matrix](confusion-paper-style.png)",
    )


def one_row(workspace, collection, feature, method):
    config = PAPER.model_copy(update={"blocks": tuple(PAPER.blocks[row] for row in FEATURES[feature])})

    def cell(given):
        return percent(rate(judged(method, given.fused(range(len(given.grams)), PAPER.settings), given)))

    cells = workspace.runner.map(cell, kernels_of(workspace, collection, config, TASKS), "Fitting")
    print(table(("Feature", "Method", "Artist", "Style"), [(feature, method, *cells)]))


def all_tables(workspace, collection):
    studies = workspace.runner.map(study, kernels_of(workspace, collection, PAPER, TASKS), "Fitting")
    features, methods = zip(*studies, strict=True)
    evaluation = stored_evaluation(workspace, "style")  # as painting91.py leaves it
    if not evaluation or evaluation.scores["preset"] != "paper":
        (evaluation,) = evaluate(workspace, collection, ["style"], PAPER)
    publish(
        "paper",
        "The paper's tables",
        "paper.py DATA WORKSPACE",
        "The official split of Painting-91, less the test works that copy a training work: "
        f"{len(methods[0]['SCMFA']):,} for artist and {len(methods[1]['SCMFA']):,} for style. "
        "Intervals are 95%, and differences are paired, in points.",
        "## Features, each through SCMFA",
        "The first four are in RGB. CFFV fuses all eight colour spaces.",
        compared("Feature", features, "CFFV"),
        "## Methods, each on CFFV",
        "MFA's dimension, the SVM's C and the ridge are chosen by cross-validation on the training part. MFA is "
        "followed by linear discriminant analysis, and the other stages by SCMFA's own classifier.",
        compared("Method", methods, "SCMFA"),
        "## Styles and periods",
        f"Post-renaissance is {', '.join(POST_RENAISSANCE)}, and modern is every later style.",
        *periods(evaluation),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="Painting-91, or a table with artist, style and split")
    parser.add_argument("workspace", type=Path, help="a folder that keeps the features. It may be new")
    parser.add_argument("--feature", choices=FEATURES, help="default: CFFV")
    parser.add_argument("--method", choices=METHODS, help="default: SCMFA")
    arguments = parser.parse_args()
    workspace = Workspace(arguments.workspace, progress=BAR)
    collection = workspace.collection(arguments.data)
    if arguments.feature or arguments.method:
        one_row(workspace, collection, arguments.feature or "CFFV", arguments.method or "SCMFA")
    else:
        all_tables(workspace, collection)


if __name__ == "__main__":
    main()
