"""What is checked, and what a check finds. Importing this does not import Great Expectations."""

from collections.abc import Iterable
from typing import Literal

from matching.report.run import CheckResult
from matching.settings_base import Settings

SOURCE_TOPICS = {
    "usable": "The sources and labels can be read and learned from.",
    "rows": "Every table has records.",
    "ids": "Ids are present and unique.",
    "columns": "The compared columns exist, are filled, and can be read as their types.",
    "label_ids": "Labels name real ids.",
    "label_agreement": "At most 2% of the labelled pairs are labelled both ways.",
}
SPLIT_TOPICS = {
    "disjoint": "No entity is in two splits, and no test record was ever trained on.",
    "complete": "Every record is in a split.",
    "enough_matches": "Each split has enough matches.",
}
DRIFT_TOPICS = {"drift": "Rows, missing values, lengths and types are as in the champion's training data."}
SCORE_TOPICS = {"score_drift": "The champion scores these tables as it scored its training data."}
STAGES: dict[str, Literal["sources", "splits", "drift"]] = {
    **dict.fromkeys(SOURCE_TOPICS, "sources"),
    **dict.fromkeys(SPLIT_TOPICS, "splits"),
    **dict.fromkeys(DRIFT_TOPICS | SCORE_TOPICS, "drift"),
}


class Finding(Settings):
    topic: str
    result: CheckResult


def failures(findings: Iterable[Finding]) -> list[str]:
    return [finding.result.detail for finding in findings if finding.result.outcome == "failed"]


def unusable(reason: str) -> Finding:
    """For a mistake that stops a run before any suite can find it."""
    result = CheckResult(stage="sources", name=SOURCE_TOPICS["usable"].rstrip("."), outcome="failed", detail=reason)
    return Finding(topic="usable", result=result)
