"""Everything that the page and the summary say about a run, gathered for their templates."""

import platform
from importlib import metadata
from typing import Any

import numpy as np
import yaml

from matching.decisions.decision import THRESHOLDS
from matching.evaluation.clusters import b_cubed
from matching.evaluation.curves import ScoreCounts
from matching.evaluation.errors import CAUSES, find_errors
from matching.evaluation.examination import Examination
from matching.explanation.charts import Chart, importance_chart
from matching.explanation.reliance import field_importance, telling_pairs
from matching.labels.splits import SPLIT_NAMES
from matching.report import charts
from matching.report.cases import notable_clusters, suspect_labels, worst_errors
from matching.report.choice import Choice
from matching.report.headline import find_worries, recommend
from matching.report.records import Display
from matching.report.run import Run
from matching.report.samples import Samples
from matching.report.slices import quality_by_slice
from matching.selection.refutation import Claim, refute_claim

_MOST_COLUMNS, _MOST_BARS = 60, 20
_LIBRARIES = ("samewise", "torch", "numpy", "pandas", "pyarrow", "rapidfuzz", "optuna", "scikit-learn")


def report_content(run: Run, samples: Samples) -> dict[str, Any]:
    tested, matcher, choice = samples.test.examination, run.fitted.matcher, Choice(run)
    display = Display(run.inputs, tested.scored.records, matcher.similarity_map.fields, run.private_columns)
    importance = field_importance(tested.scored, telling_pairs(tested.scored, run.truth.matches))
    ranked = [name for name, _ in importance if name in matcher.similarity_map.settings]
    errors, slices = find_errors(tested), quality_by_slice(tested, ranked)
    causes = dict(
        zip(CAUSES, np.bincount(errors.causes, tested.weights(errors.pairs), len(CAUSES)).tolist(), strict=True)
    )
    suspect_count, suspects = suspect_labels(run, samples.development, display, ranked)
    lost = causes["never_a_candidate"]
    worries = list(find_worries(run, samples, choice, slices=slices, lost_to_blocking=lost, suspects=suspect_count))
    explorer = _explorer(samples)
    return {
        "run": run,
        "samples": samples,
        "test": samples.test.figures,
        "recommendation": recommend(run, samples.test.figures, worries),
        "worries": worries,
        "tables": [_table(display, side) for side in range(len(run.inputs.tables))],
        "splits": _splits(run),
        "choice": choice,
        "causes": causes,
        "slices": slices,
        "errors": worst_errors(errors, tested, display),
        "suspect_count": suspect_count,
        "suspects": suspects,
        **({} if run.inputs.two_tables else _clusters(run, samples, display, ranked)),
        "leading_field": ranked[0],
        "refutations": [
            refute_claim(run.development, matcher.network.recipe, run.settings, Claim(field=field))
            for field in run.report.refute
        ],
        "settings": yaml.safe_dump(
            display.settings(run.provenance.model_dump(mode="json")["settings"]),
            sort_keys=False,
            allow_unicode=True,
            default_flow_style=None,
            width=110,
        ),
        "versions": {"Python": platform.python_version()} | {name: metadata.version(name) for name in _LIBRARIES},
        "embedded": {"explorer": explorer, "charts": _charts(choice, tested, explorer, importance)},
    }


def _explorer(samples: Samples) -> dict[str, Any]:
    own = samples.test.examination.threshold
    thresholds = np.union1d(THRESHOLDS, [own])
    return {
        "thresholds": thresholds.tolist(),
        "own": int(np.searchsorted(thresholds, own)),
        "test": samples.test.at_thresholds(thresholds),
        "development": samples.development.at_thresholds(thresholds),
    }


def _charts(
    choice: Choice, tested: Examination, explorer: dict[str, Any], importance: list[tuple[str, float]]
) -> dict[str, Chart]:
    candidates, total = tested.scored.candidates, sum(bits for _, bits in importance) or 1
    counts = ScoreCounts.of(tested.scored.log_odds, tested.truth.matches.holds(candidates), tested.weights(candidates))
    settings = {name.replace("_", " "): share for name, share in choice.run.search.importances.items()}
    return {
        "progress": charts.search_progress(choice),
        **(
            {"settings": importance_chart(dict(list(settings.items())[:8]), "Share of the differences")}
            if settings
            else {}
        ),
        "losses": charts.losses(choice.winner),
        "learning": charts.learning(choice),
        "precision-recall": charts.precision_recall(explorer["test"], explorer["development"], explorer["own"]),
        "by-threshold": charts.by_threshold(explorer["thresholds"], explorer["test"], explorer["own"]),
        "calibration": charts.calibration(counts),
        "scores": charts.score_distribution(counts, tested.threshold),
        "importance": importance_chart({name: bits / total for name, bits in importance[:_MOST_BARS]}),
    }


def _table(display: Display, side: int) -> dict[str, Any]:
    table, id_column = display.inputs.tables[side], display.inputs.id_columns[side]
    compared = {table.find(name): field for field in display.fields for name in field.sides[side]}
    columns = [
        {
            "name": name,
            "filled": 1 - table.column(name).null_count / len(table),
            "use": "id" if name == id_column else compared[name].kind if name in compared else "not compared",
            "private": display.hides_column(side, name) or (name in compared and display.hides(compared[name])),
        }
        for name in sorted(table.columns, key=lambda name: (name != id_column, name not in compared))[:_MOST_COLUMNS]
    ]
    return {"name": table.name, "records": len(table), "columns": columns, "more": len(table.columns) - len(columns)}


def _splits(run: Run) -> list[dict[str, Any]]:
    of_record, heads = run.splits.of_record, run.truth.entities() == np.arange(len(run.inputs))
    sizes = {"records": of_record, "entities": of_record[heads], "matches": of_record[run.truth.matches.left]}
    return [
        {"name": name, **{kind: int((members == split).sum()) for kind, members in sizes.items()}}
        for split, name in enumerate(SPLIT_NAMES)
    ]


def _clusters(run: Run, samples: Samples, display: Display, ranked: list[str]) -> dict[str, Any]:
    tested, (fields, clusters) = samples.test.examination, notable_clusters(run, samples.test, display, ranked)
    by_record = b_cubed(tested.found.components(len(run.inputs)), tested.truth, tested.held_out)
    return {"cluster_fields": fields, "clusters": clusters, "b_cubed": by_record}
