"""Rules run as a Great Expectations suite, with results in our own words, which quote no record."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import great_expectations as gx
import numpy as np
import pandas as pd
from great_expectations.data_context.types.base import DataContextConfig, InMemoryStoreBackendDefaults
from great_expectations.expectations import Expectation, ExpectColumnValuesToBeBetween

from data_checks.findings import STAGES, Finding
from matching.problems import SHOWN
from matching.report.run import CheckResult
from matching.tables import Table


@dataclass(frozen=True)
class Breach:
    """The rows of the frame that broke a rule: how many, and the first few."""

    count: int
    first: np.ndarray

    def rows_of(self, table: Table) -> str:
        more = self.count - len(self.first)
        return table.describe_rows(self.first) + (f" and {more:,} more" if more else "")


@dataclass(frozen=True)
class Rule:
    topic: str
    name: str
    expectation: Expectation
    advice: str | Callable[[Breach], str]
    """What was found and what to do, if the rule is broken."""
    otherwise: Literal["warning", "failed"] = "failed"


def within(figure: str, low: float | None = None, high: float | None = None) -> Expectation:
    """For a frame of one row, whose columns are figures."""
    return ExpectColumnValuesToBeBetween(column=figure, min_value=low, max_value=high)


def run_suite(frame: pd.DataFrame, rules: Sequence[Rule]) -> list[Finding]:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars={"globally": False},  # type: ignore[arg-type]
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    asset = context.data_sources.add_pandas("samewise").add_dataframe_asset("frame")
    batch = asset.add_batch_definition_whole_dataframe("whole").get_batch({"dataframe": frame})
    suite = gx.ExpectationSuite("rules")
    # Set directly: `add_expectation` would drop a rule that expects the same as another.
    suite.expectations = [rule.expectation.copy(update={"meta": {"rule": at}}) for at, rule in enumerate(rules)]
    validation = batch.validate(suite, result_format={"result_format": "SUMMARY", "partial_unexpected_count": SHOWN})
    # Results come back in another order.
    results: dict[int, Any] = {result.expectation_config.meta["rule"]: result for result in validation.results}  # type: ignore[union-attr]
    return [_finding(rule, results[at]) for at, rule in enumerate(rules)]


def _finding(rule: Rule, result: Any) -> Finding:
    if result.success:
        return Finding(topic=rule.topic, result=CheckResult(stage=STAGES[rule.topic], name=rule.name, outcome="passed"))
    first = np.array(result.result.get("partial_unexpected_index_list", []), int)
    breach = Breach(result.result.get("unexpected_count", 0), first)
    detail = rule.advice if isinstance(rule.advice, str) else rule.advice(breach)
    checked = CheckResult(stage=STAGES[rule.topic], name=rule.name, outcome=rule.otherwise, detail=detail)
    return Finding(topic=rule.topic, result=checked)
