"""The steps that read, check and split the data. Great Expectations is imported only when they run."""

from dataclasses import dataclass

from data_checks.findings import DRIFT_TOPICS, SOURCE_TOPICS, SPLIT_TOPICS, Finding, failures
from matching.labels.splits import SPLIT_NAMES, Splits
from matching.labels.truth import Truth
from matching.records.inputs import Inputs
from matching.schema.similarity_map import SimilarityMap
from matching.upkeep.profile import Profile, TableProfile, profile_table
from orchestration.pipeline.assets import Outcome, Step
from orchestration.pipeline.session import Session
from orchestration.project.champion import whole_export
from orchestration.project.sources import Sources
from orchestration.project.splits import current_splits, store_splits


@dataclass(frozen=True)
class Checked:
    """The tables in id order, and the truth."""

    inputs: Inputs
    truth: Truth


def sources(session: Session) -> Outcome:
    """The tables and the labels, read afresh and checked."""
    from data_checks.sources import check_agreement, check_tables, check_values

    settings, tracked = session.project.settings, session.tracked
    read, similarity_map = session.read_sources(), settings.map()
    training = session.settings.model_dump(mode="json", exclude={"network"})
    tracked.log(parameters={"fingerprint": session.record.fingerprints, **training})
    findings = check_tables(read.inputs, similarity_map, settings.private)
    if champion := whole_export(session.project):
        findings += drift_findings(session, read.inputs, similarity_map, champion.profile)
    if not failures(findings):
        findings += _check_label_ids(read)
    if failures(findings):
        return Outcome(findings=findings)
    inputs, truth = read.labelled()
    findings += check_values(read.inputs, similarity_map) + check_agreement(inputs, truth, read.lists.get("labels"))
    counts = {f"rows of {table.name}": len(table) for table in inputs.tables}
    labels = {"matches": len(truth.matches), "non-matches": len(truth.non_matches), "reviewed": len(truth.reviewed)}
    return Outcome(Checked(inputs, truth), {**counts, **labels, "fingerprint": session.record.fingerprint}, findings)


def _check_label_ids(read: Sources) -> list[Finding]:
    from data_checks.sources import check_label_ids

    return [
        finding
        for role, listed in read.lists.items()
        for finding in check_label_ids(read.inputs, listed, pairs=role != "checked", binding=role != "reviewed")
    ]


def profile_tables(inputs: Inputs, similarity_map: SimilarityMap) -> tuple[TableProfile, ...]:
    return tuple(profile_table(table, similarity_map.columns(side)) for side, table in enumerate(inputs.tables))


def drift_findings(
    session: Session, inputs: Inputs, similarity_map: SimilarityMap, then: Profile, *, rows: bool = True
) -> list[Finding]:
    from data_checks.drift import check_drift

    settings, stops = session.project.settings.drift, not session.options.accept_drift
    compared = zip(inputs.tables, profile_tables(inputs, similarity_map), then.tables, strict=False)
    return [
        finding
        for table, now, before in compared
        for finding in check_drift(table.name, now, before, settings, rows=rows, stops=stops)
    ]


def splits(session: Session, sources: Checked) -> Outcome:
    """Whole entities in train, validation and test. Records keep the splits that earlier runs gave them."""
    from data_checks.splits import check_splits

    renewed = current_splits(session.project, sources.inputs, sources.truth)
    dealt: Splits = renewed.splits
    findings = check_splits(sources.inputs, sources.truth, dealt, session.settings.splits, renewed.trained_before)
    if not failures(findings):
        store_splits(session.project, renewed)
    sizes = {f"{name} records": int((dealt.of_record == split).sum()) for split, name in enumerate(SPLIT_NAMES)}
    return Outcome(dealt, sizes, findings)


STEPS = (
    Step(sources, "Checking the sources", SOURCE_TOPICS | DRIFT_TOPICS, judges_inputs=True),
    Step(splits, "Splitting by entity", SPLIT_TOPICS, judges_inputs=True),
)
