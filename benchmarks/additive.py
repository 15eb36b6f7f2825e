"""Quality, size and time of `points` beside LightGBM, EBM, Cubist, OptBinning's scorecard and C5.0.

    python benchmarks/additive.py --classes FOLDER --numbers FOLDER --cache FOLDER --plot quality.png

A folder holds .csv or .csv.gz tables with the target in the last column; row i is held out in fold i % 5.
Classes are scored by accuracy, those of two classes also by AUC, and numbers by R². A learner is a peer, or
a method of rulegen with any options after colons. The size of a peer that has no rules is its number of
splits (LightGBM) or of bins (EBM, OptBinning); Cubist's is its conditions plus its coefficients. Every peer
has its default settings, except that EBM has no pairs and one bag. C5.0 needs R, as in peers.py. Predicting
is timed on 100,000 rows. To compare on one core, run under `taskset -c 0`.
"""

import argparse
import json
import re
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import peers
import polars as pl
from sklearn.metrics import r2_score, roc_auc_score

import rulegen

METRICS = {"accuracy": "Classes: accuracy (%)", "AUC": "Two classes: AUC (%)", "R²": "Numbers: R² (%)"}
COSTS = ["size", "fit ms", "predict ms"]
# rulegen's learners, with their names in the plot.
OURS = {
    "points:detail=low": "points, low",
    "points": "points",
    "points:detail=high": "points, high",
    "points:ramps=False:max_conditions=1": "paper scorecard",
    "cover": "cover",
    "cover:goal=probability": "cover",
}
PREDICTED_ROWS = 100_000


def fit_rulegen(learner, train, is_number):
    """Each fit returns a function that gives the size, labels, `predict` and `predict_proba`, untimed."""
    options = peers.options_of(learner) | ({"goal": "auto", "numeric": ["y"]} if is_number else {})
    learned = rulegen.learn(train, "y", **options)

    def finish():
        rules = rulegen.parse(str(learned))
        labels = None if is_number else rules.labels
        return learned.summary.conditions, labels, rules.predict, rules.predict_proba

    return finish


def from_estimator(model, size):
    labels = getattr(model, "classes_", None)
    return lambda: (size(), labels, model.predict, getattr(model, "predict_proba", None))


def fit_lightgbm(train, is_number):
    from lightgbm import LGBMClassifier, LGBMRegressor

    model = (LGBMRegressor if is_number else LGBMClassifier)(verbose=-1)
    model.fit(train.drop(columns="y"), train["y"])
    return from_estimator(model, lambda: model.booster_.feature_importance("split").sum())


def fit_ebm(train, is_number):
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingRegressor if is_number else ExplainableBoostingClassifier
    model = kind(interactions=0, outer_bags=1, n_jobs=1).fit(train.drop(columns="y"), train["y"])
    return from_estimator(model, lambda: sum(len(np.unique(each, axis=0)) - 1 for each in model.term_scores_))


def fit_cubist(train, is_number):
    from cubist import Cubist

    known = {name: set(train[name].dropna()) for name in train.select_dtypes("category")}

    def texts(rows):
        """Cubist refuses a value that it has not seen, so that gets the commonest."""
        usual = {
            name: rows[name].where(rows[name].isin(each), train[name].mode()[0])
            for name, each in known.items()
        }
        return rows.assign(**usual).astype(dict.fromkeys(known, object))

    model = Cubist(random_state=0).fit(texts(train.drop(columns="y")), train["y"])
    size = len(re.findall(r'^type="| att="[^"]*" coeff=', model.model_, re.MULTILINE))
    return lambda: (size, None, lambda rows: model.predict(texts(rows)), None)


def fit_optbinning(train, is_number):
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    columns, labels = train.drop(columns="y"), np.array(sorted(set(train["y"])))
    binning = BinningProcess(list(columns), categorical_variables=list(columns.select_dtypes("category")))
    model = Scorecard(binning, LogisticRegression()).fit(columns, (train["y"] == labels[1]).astype(int))
    size = int((model.table("detailed")["Count"] > 0).sum())
    return lambda: (size, labels, lambda rows: labels[model.predict(rows)], model.predict_proba)


PEERS = {
    "LightGBM": fit_lightgbm,
    "EBM": fit_ebm,
    "Cubist": fit_cubist,
    "OptBinning": fit_optbinning,
    "C5.0": None,
}
# The learners that are run for some metrics only.
ONLY = {
    "Cubist": {"R²"},
    "OptBinning": {"AUC"},
    "C5.0": {"accuracy"},
    "cover": {"accuracy", "R²"},
    "cover:goal=probability": {"AUC"},
}


def timed(clock, work, *arguments):
    start = clock()
    return work(*arguments), 1000 * (clock() - start)


def measure(learner, table, is_number, clock):
    """The means over the folds. Predicting is timed in the last, on its rows repeated to a fixed number."""
    if learner == "C5.0":
        found = peers.measure(learner, table, peers.FOLDS)
        return {"accuracy": found.accuracy, "size": found.conditions, "fit ms": 1000 * found.seconds}
    fit = PEERS.get(learner) or partial(fit_rulegen, learner)
    rows = peers.plain(table).with_columns(y=table[:, -1]) if is_number else peers.plain(table)
    if learner in PEERS:
        rows = rows.to_pandas()
        rows = rows.astype({name: "category" for name in rows.columns[:-1] if rows[name].dtype.kind == "O"})
    else:
        rows = table.rename({table.columns[-1]: "y"} | ({"y": "y_"} if "y" in table.columns[:-1] else {}))

    def take(chosen):
        return rows.iloc[chosen] if learner in PEERS else rows[chosen]

    def inputs(part):
        return part.drop(columns="y") if learner in PEERS else part.drop("y")

    folds = []
    for fold in range(peers.FOLDS):
        held = peers.held_out(table, fold)
        finish, fit_ms = timed(clock, fit, take(np.flatnonzero(~held)), is_number)
        size, labels, predict, probabilities = finish()
        test = take(np.flatnonzero(held))
        truth, predicted = test["y"].to_numpy(), np.asarray(predict(inputs(test)))
        found = {"size": max(size, 1), "fit ms": fit_ms}
        if is_number:
            found["R²"] = 100 * r2_score(truth, predicted)
        else:
            found["accuracy"] = 100 * np.mean(truth.astype(str) == predicted.astype(str))
        if not is_number and len(labels) == 2:
            found["AUC"] = 100 * roc_auc_score(truth == labels[1], probabilities(inputs(test))[:, 1])
        folds.append(found)
    many = inputs(take(np.resize(np.flatnonzero(held), PREDICTED_ROWS)))
    return pl.DataFrame(folds).mean().row(0, named=True) | {"predict ms": timed(clock, predict, many)[1]}


def results_on(path, is_number, given, warm):
    table = pl.read_csv(path, infer_schema_length=None)
    metrics = {"R²"} if is_number else {"accuracy", "AUC"} if table[:, -1].n_unique() == 2 else {"accuracy"}
    for learner in given.learners:
        if not (own := metrics & ONLY.get(learner, metrics)):
            continue
        cached = given.cache and learner in PEERS and given.cache / f"{learner}-{path.name}.json"
        if cached and cached.exists():
            found = json.loads(cached.read_text())
        else:
            # C5.0 warms up in its own process.
            if (learner, is_number) not in warm and learner != "C5.0":
                warm.add((learner, is_number))
                measure(learner, table.head(peers.WARM_UP_ROWS), is_number, given.clock)
            found = measure(learner, table, is_number, given.clock)
            if cached:
                cached.write_text(json.dumps(found))
        for metric in own:
            costs = {name: found.get(name) for name in COSTS}
            yield {"metric": metric, "learner": learner, "quality": found[metric], **costs}


def plot(means, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.9), layout="constrained")
    panels = [metric for metric in METRICS if metric in means["metric"]]
    for axes, metric in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        own = means.filter(metric=metric).select("learner", "size", "quality").rows()
        details = sorted(point for name, *point in own if re.fullmatch(r"points(:detail=\w+)?", name))
        axes.plot(*zip(*details, strict=True), color="#1d4ed8", linewidth=1)
        for learner, *point in own:
            colour = "#4b5563" if learner in PEERS else "#1d4ed8"
            axes.scatter(*point, color=colour, marker="s" if learner in PEERS else "o")
            name = OURS.get(learner, learner)
            place = {"xytext": (6, 2) if learner.endswith("low") else (6, -9), "ha": "left"}
            if learner in PEERS:
                place = {"xytext": (0, -13 if learner == "OptBinning" else 6), "ha": "center"}
            axes.annotate(name, point, textcoords="offset points", color=colour, size=9, **place)
        axes.set(xscale="log", xlabel="conditions, bins or splits (geometric mean)")
        axes.set_title(METRICS[metric], loc="left", size=11)
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.minorticks_off()
        axes.margins(0.14)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--classes", type=Path, help="a folder of tables whose targets are classes")
    parser.add_argument("--numbers", type=Path, help="a folder of tables whose targets are numbers")
    parser.add_argument("--learners", nargs="+", default=[*OURS, *PEERS])
    parser.add_argument("--cache", type=Path, help="keep the peers' figures in this folder, and reuse them")
    parser.add_argument(
        "--cpu-time", dest="clock", action="store_const", const=time.process_time, default=time.perf_counter
    )
    parser.add_argument("--plot", type=Path, help="draw quality against size, as .svg or .png")
    given = parser.parse_args()
    folders = [(given.classes, False), (given.numbers, True)]
    tables = [(path, kind) for folder, kind in folders if folder for path in sorted(folder.glob("*.csv*"))]
    if not tables:
        parser.error("give a folder of tables as --classes or --numbers")
    if given.cache:
        given.cache.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")  # the peers have much to say
    warm = set()
    results = pl.DataFrame([row for table in tables for row in results_on(*table, given, warm)])
    means = results.group_by("metric", "learner", maintain_order=True).agg(
        pl.col("quality").mean(), pl.col(COSTS).log().mean().exp()
    )
    for metric in METRICS:
        if rows := means.filter(metric=metric).drop("metric").rows():
            print(f"\n| learner | {metric} | {' | '.join(COSTS)} |\n|---|--:|--:|--:|--:|")
        for learner, quality, *costs in rows:
            print(f"| {learner} | {quality:.2f} |", *(f"{each:,.1f} |" if each else "|" for each in costs))
    if given.plot:
        plot(means, given.plot)


if __name__ == "__main__":
    main()
