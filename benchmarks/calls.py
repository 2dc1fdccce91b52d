"""The benchmarks' work in Python. Each function runs in a process of its own, and prints one figure."""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.request import Request, urlopen

import pandas as pd

import matching
from matching import examples

_LOOK_UPS = 50


def generate(kind: str, size: str, seed: str, folder: str) -> None:
    example = getattr(examples, kind)(int(size), seed=int(seed))
    tables = {**vars(example), "table": example.one_table()}
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(Path(folder, f"{name}.csv"), index=False)


def fit_models(data: str, work: str, trials: str) -> None:
    search = {"trials": int(trials)}
    matching.fit(*_read(data, "left", "right", "matches"), search=search).save(Path(work, "link"))
    matching.fit(*_read(data, "table"), labels_col="entity", search=search).save(Path(work, "dedupe"))


def function_seconds(name: str, work: str, trials: str) -> float:
    """One public function on DataFrames, after a first call on a few records has paid for its imports."""
    model = matching.load(Path(work, "dedupe" if name == "dedupe" else "link", "model"))
    if name == "dedupe":
        (table,) = _read(f"{work}/new", "table")
        model.dedupe(table[:50])
        return _seconds(lambda: model.dedupe(table))
    left, right, matches = _read(f"{work}/{'known' if name == 'fit' else 'new'}", "left", "right", "matches")
    model.link(left[:50], right[:50])
    functions: dict[str, Callable[[], object]] = {
        "fit": lambda: matching.fit(left, right, matches, search={"trials": int(trials)}),
        "link": lambda: model.link(left, right),
        "score": lambda: model.score(left, right, matches),
        "evaluate": lambda: model.evaluate(left, right, matches),
        "errors": lambda: model.errors(left, right, matches),
        "explain": lambda: model.explain(left, right, pair=tuple(matches.iloc[0])),
        "reliance": lambda: model.reliance(left, right, matches),
        "suggest": lambda: model.suggest(left, right),
        "index": lambda: model.index(right),
    }
    return _seconds(functions[name])


def look_up_seconds(work: str) -> float:
    """The median for one record against the saved index."""
    model, index = matching.load(Path(work, "link", "model")), matching.load_index(Path(work, "index"))
    return _median_look_up(work, lambda record: model.suggest(record, index))


def served_look_up_seconds(work: str) -> float:
    """The same over HTTP, from `mlflow models serve` on loopback."""
    from loopback import mlflow_command

    from orchestration.project.folder import open_project
    from orchestration.tracking.connection import tracking_uri

    serve = "models", "serve", "-m", "models:/link@champion", "--env-manager", "local"
    registry = tracking_uri(open_project(Path(work, "link")))
    with mlflow_command(*serve, MLFLOW_TRACKING_URI=registry, SAMEWISE_INDEX=f"{work}/index") as address:

        def ask(record: pd.DataFrame) -> bytes:
            body = f'{{"dataframe_records": {record.to_json(orient="records")}}}'.encode()
            with urlopen(Request(f"{address}/invocations", body, {"Content-Type": "application/json"})) as answer:
                return answer.read()

        return _median_look_up(work, ask)


def report_seconds(work: str) -> float:
    """The report's step in the project's latest run, as Dagster timed it."""
    import dagster as dg

    from orchestration.pipeline.launching import dagster_home
    from orchestration.project.folder import open_project

    with dg.DagsterInstance.from_config(str(dagster_home(open_project(Path(work, "link"))))) as instance:
        steps = instance.get_run_step_stats(instance.get_runs(limit=1)[0].run_id)
    (step,) = (step for step in steps if step.step_key.endswith("report"))
    return step.end_time - step.start_time


def f1(command: str, data: str, out: str) -> float:
    """Pairwise, of the file that `link` or `dedupe` wrote."""
    found, (matches,) = pd.read_csv(out, dtype=str), _read(data, "matches")
    if command == "link":
        said, hits = len(found), len(found.merge(matches.set_axis(found.columns[:2], axis="columns")))
    else:
        cluster, sizes = found.set_index("unique_id")["cluster_id"], found["cluster_id"].value_counts()
        said = (sizes * (sizes - 1) // 2).sum()
        hits = (matches["left_id"].map(cluster) == matches["right_id"].map(cluster)).sum()
    return 2 * hits / (said + len(matches))


def _median_look_up(work: str, look_up: Callable[[pd.DataFrame], object]) -> float:
    left = pd.read_csv(Path(work, "new", "left.csv"), dtype=str, nrows=_LOOK_UPS)
    return statistics.median(_seconds(partial(look_up, left[row : row + 1])) for row in range(len(left)))


def _read(folder: str, *names: str) -> list[pd.DataFrame]:
    return [pd.read_csv(Path(folder, f"{name}.csv"), dtype=str) for name in names]


def _seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
