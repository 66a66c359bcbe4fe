"""The paper's tables: its features, its stages beside two outside baselines, and the confusions between periods."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from grams import Kernels
from harness import percent, publish, table
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KernelCenterer, Normalizer
from sklearn.svm import SVC

from scmfa import MarginalFisherAnalysis
from scmfa.attribution.evaluate import stored_evaluation
from scmfa.attribution.scores import rate

PERIODS = ("Renaissance", "Post-renaissance", "Modern")
POST_RENAISSANCE = ("baroque", "neoclassical", "realism", "romanticism")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("workspace", type=Path, help="from painting91.py --preset paper")
kernels = Kernels(parser.parse_args().workspace)
settings, rows = kernels.config.settings, kernels.config.blocks
rgb = {row.descriptor: number for number, row in enumerate(rows) if row.channels[0] == "rgb.r"}
FEATURES = {
    "D-FV": [rgb["daisy"]],
    "WS-FV": [rgb["weber_sift"]],
    "SIFT-FV": [rgb["sift"]],
    "FFV": list(rgb.values()),
    "CFFV": list(range(len(rows))),
}
STAGES = {
    "Regular features only": replace(settings, features="regular", atoms_per_class=0),
    "Irregular features only": replace(settings, features="irregular", atoms_per_class=0),
    "Complete kernel MFA": replace(settings, atoms_per_class=0),
    "SCMFA": settings,
}


def chain(kernel, train, y, own=settings):
    fit, embedding = kernels.fit(kernel, train, y, own)
    return fit.head.logits(embedding).argmax(axis=1)


def searched(estimator, grid, kernel, train, y):
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    return GridSearchCV(estimator, grid, cv=folds).fit(kernel[train], y).predict(kernel)


def kernel_ridge(kernel, train, y):
    """With an intercept, and the ridge chosen by leave-one-out accuracy."""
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


def study(task):
    """Whether each variant is correct on each test work: by feature, and by method."""
    train, test, y, _ = kernels.task(task)
    test, labels = kernels.unduplicated(train, test), y[train]
    by_feature = {}
    for name, chosen in FEATURES.items():
        kernel = kernels.fused(chosen, train, labels)
        by_feature[name] = chain(kernel, train, labels)
    mfa = make_pipeline(MarginalFisherAnalysis(kernel="precomputed"), Normalizer(), LinearDiscriminantAnalysis())
    grid = {"marginalfisheranalysis__principal_components": [128, 256, 512]}
    by_method = {"MFA after PCA": searched(mfa, grid, kernel, train, labels)}
    by_method |= {name: chain(kernel, train, labels, own) for name, own in STAGES.items()}
    svm = OneVsRestClassifier(SVC(kernel="precomputed"))
    by_method["Linear SVM"] = searched(svm, {"estimator__C": [1, 10]}, kernel, train, labels)
    by_method["Kernel ridge"] = kernel_ridge(kernel, train, labels)
    return [{name: found[test] == y[test] for name, found in each.items()} for each in (by_feature, by_method)]


def compared(title, studies, reference):
    def cells(correct, name):
        gap = 100 * (correct[name].astype(int) - correct[reference])
        paired = f"{gap.mean():+.1f} ± {1.96 * gap.std() / np.sqrt(len(gap)):.1f}"
        return percent(rate(correct[name])), "" if name == reference else paired

    lines = [(name, *(cell for correct in studies for cell in cells(correct, name))) for name in studies[0]]
    return table((title, "Artist", f"Against {reference}", "Style", f"Against {reference}"), lines)


def periods():
    evaluation = stored_evaluation(kernels.workspace, "style")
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


features, methods = zip(*kernels.workspace.runner.map(study, ["artist", "style"], "Refitting"), strict=True)
publish(
    "paper",
    "The paper's tables",
    "paper.py WORKSPACE",
    f"The official split of Painting-91, less the test works that copy a training work: {len(methods[0]['SCMFA']):,} "
    f"for artist and {len(methods[1]['SCMFA']):,} for style. Intervals are 95%, and differences are paired, in points.",
    "## Features, each through SCMFA",
    "The first four are in RGB. CFFV fuses all eight colour spaces.",
    compared("Feature", features, "CFFV"),
    "## Methods, each on CFFV",
    "MFA's dimension, the SVM's C and the ridge are chosen by cross-validation on the training part. MFA is followed "
    "by linear discriminant analysis, and the other stages by SCMFA's own classifier.",
    compared("Method", methods, "SCMFA"),
    "## Styles and periods",
    f"Post-renaissance is {', '.join(POST_RENAISSANCE)}, and modern is every later style.",
    *periods(),
)
