"""Dating works by painters that the model never saw, from exact years, from spans, and in small collections.

    python benchmarks/dating.py DATED WORKSPACE [PRESET...]

DATED holds labels.csv, in which no painter is in both parts of the split. Writes results/dating.md and its plot.
"""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from harness import RESULTS, publish, table

from scmfa import Collection, Config, Workspace, audit, evaluate, train
from scmfa.attribution.dating import date_scores
from scmfa.attribution.evaluate import plot_evaluation
from scmfa.attribution.fit import learner_on
from scmfa.attribution.fit_dates import period_names
from scmfa.dataset.careers import Careers
from scmfa.dataset.splits import members, number_labels
from scmfa.embedding.names import reading_block
from scmfa.embedding.vectors import Vectors
from scmfa.learning.blocks import Blocks, FeatureGroup
from scmfa.learning.dates import learn_dates, period_edges
from scmfa.learning.learner import Learner
from scmfa.pca import kernel_spectrum

SMALL = ((2, 5), (4, 5), (20, 1), (10, 6), (30, 6))  # painters, and works of each
DRAWS = 12
SHIFTS = (50, 75, 100, 200)
HEADER = "Mean error", "Median error", "One guess for all", "Coverage", "Interval's length"


def cells(scores: dict[str, Any]) -> list[str]:
    errors = [f"{scores[key]:.1f}" for key in ("mean_error", "median_error", "guess_error")]
    return [*errors, f"{scores['coverage']:.1%}", f"{scores['interval_width']:.0f}"]


def with_years(collection: Collection, years: dict[int, tuple[int, int]]) -> Collection:
    records = [replace(record, years=years.get(row, record.years)) for row, record in enumerate(collection.records)]
    return replace(collection, records=records)


def blurred(collection: Collection) -> Collection:
    """Of the training works, a quarter each is dated to its year, decade, quarter century and century."""
    lengths = np.random.default_rng(0).choice([1, 10, 25, 100], len(collection)).tolist()
    firsts = {row: collection.records[row].years[0] // lengths[row] * lengths[row] for row in collection.training}
    return with_years(collection, {row: (first, first + lengths[row] - 1) for row, first in firsts.items()})


def small_collections(vectors: Vectors, config: Config) -> list[list[str]]:
    """Drawn from the training part. Its kernel's coordinates stand in for the vectors, which changes no product."""
    rows, collection = vectors.dataset.training, vectors.dataset.collection
    whole, weights = learner_on(vectors, rows, config, "date"), np.array([g.weight for g in vectors.pipeline.groups])
    axes = kernel_spectrum(np.tensordot(weights, whole.grams(whole.data, whole.feature_groups), 1))
    points, spans = axes.vectors * np.sqrt(axes.values), np.array([collection.records[row].years for row in rows])
    painters = number_labels([collection.labels["artist"][row] for row in rows])[1]
    pooled = vectors.blocks(rows).read(reading_block(vectors.pipeline.embedders) or 0, rows)(slice(None), 1)
    rng, oeuvres, lines = np.random.default_rng(0), [own for own in members(painters) if len(own) == 8], []
    for count, each in SMALL:
        found = []
        for _ in range(DRAWS):
            chosen = rng.permuted(rng.permutation(oeuvres)[:count], axis=1)
            known, rest = chosen[:, :each].ravel(), chosen[:, each:].ravel()
            data, groups = Blocks.of([points[known]]), np.arange(len(known))
            learner = Learner(data, [FeatureGroup([0])], groups, config.settings, config.seed)
            edges = period_edges(spans[known])
            likeness = pooled @ period_names(vectors, edges).vectors.T if config.names else points[:, :0]
            fit = learn_dates(learner, spans[known], edges, groups // each, likeness[known]).fit
            embedding = points @ fit.coefficients(0) + fit.offset, fit.name_weight * (likeness - fit.name_means)
            dates = fit.head.dates(fit.head.probabilities(np.hstack(embedding)))
            parts = rest, np.setdiff1d(np.arange(len(rows)), chosen)
            scores = [date_scores(dates[part], spans[part], np.median(spans[known])) for part in parts]
            found.append([[own[key] for key in ("mean_error", "guess_error", "coverage")] for own in scores])
        means = (f"{error:.0f} ({guess:.0f}), {coverage:.0%}" for error, guess, coverage in np.mean(found, axis=0))
        lines.append([config.name, f"{count} x {each}", *means])
    return lines


def shifted_dates(collection: Collection) -> list[tuple[int, str]]:
    """How often `audit`, with no model, lists a date that is moved by so many years. One work of each painter is."""
    rng, painters, lines = np.random.default_rng(0), collection.labels["artist"], []
    rows = [int(rng.choice(own)) for own in members(number_labels(painters)[1]) if len(own) > 3]
    for shift in SHIFTS:
        moved = {row: (collection.records[row].years[0] + shift * int(rng.choice([-1, 1])),) * 2 for row in rows}
        careers = Careers(with_years(collection, moved))
        lines.append((shift, f"{np.mean([bool(careers.misdated(painters[row], row)) for row in rows]):.0%}"))
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dated", type=Path)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("presets", nargs="*", default=["default", "deep"])
    options = parser.parse_args()
    workspace, collection = Workspace(options.workspace), Collection.load(options.dated / "labels.csv")
    tested, crossed, small, doubted = [], [], [], []
    for config in map(Config.preset, options.presets):
        plain = [("years, without names", collection, config.model_copy(update={"names": False}))] * config.names
        for name, own, settings in (("spans", blurred(collection), config), *plain, ("years", collection, config)):
            training = train(workspace, own, ["date"], settings)
            (evaluation,) = evaluate(workspace, own, ["date"])
            tested.append([config.name, name, *cells(evaluation.scores["unseen_painters"])])
        scores = training.summary()["tasks"]["date"]["cross_validation"]
        crossed += [[config.name, "work", *cells(scores)], [config.name, "painter", *cells(scores["unseen_painters"])]]
        with workspace.writing():
            small += small_collections(Vectors(training.dataset, training.models[0].pipeline), config)
        doubted.append(f"{len(audit(workspace, collection, ['date']).misdated)} with `{config.name}`")
    shutil.copy(plot_evaluation(workspace, evaluation), RESULTS / "dating.png")
    publish(
        "dating",
        "Dating",
        f"dating.py DATED WORKSPACE {' '.join(options.presets)}",
        f"{len(collection.training):,} training works and {evaluation.scores['n_test']} test works from WikiArt.org, "
        "squashed to 224 pixels. No painter is in both parts. Errors and lengths are in years. Intervals aim at 90%.",
        "## Test works, by unseen painters",
        "For spans, a quarter each of the training works is dated to its year, decade, quarter century or century.",
        table(("Preset", "Learned from", *HEADER), tested),
        f"![Estimates of {options.presets[-1]}](dating.png)",
        "## Cross-validation on the training part",
        table(("Preset", "Left out", *HEADER), crossed),
        "## Small collections",
        f"Mean error (that of one guess for all) and coverage, over {DRAWS} draws from the training part.",
        table(("Preset", "Painters x works", "Their other works", "Other painters' works"), small),
        "## Audit",
        f"Of the {len(collection):,} dates as given, `audit` doubts {' and '.join(doubted)}. "
        "With no model, it finds these shares of dates that were moved, among painters of four works or more.",
        table(("Moved by, years", "Found"), shifted_dates(collection)),
    )


if __name__ == "__main__":
    main()
