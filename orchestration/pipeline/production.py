"""The step that applies the champion to the project's production tables."""

import dagster as dg

from data_checks.findings import failures
from matching.model.deciding import score_to_decide
from matching.model.results import cluster_table, link_table
from matching.model.storage import model_id
from matching.problems import InputError
from matching.records.inputs import Inputs
from matching.tables import read_table
from matching.tables.writing import check_output, write_table
from matching.upkeep.clusters import keep_cluster_ids
from orchestration.pipeline.assets import Outcome, Step
from orchestration.pipeline.checking import drift_findings
from orchestration.pipeline.session import Session
from orchestration.project.champion import Export, live_export
from orchestration.project.folder import Project
from orchestration.project.sources import digest, input_files, read_tables, table_fingerprints


def predictions(session: Session) -> Outcome:
    """The champion's links or clusters for the production tables. Cluster ids stay as they were."""
    project, production = session.project, session.project.settings.production
    if production is None:
        raise InputError("samewise.yaml no longer has `production`. Reload the definitions.")
    if session.record.origin and not project.model.exists():
        return Outcome(metadata={"skipped": "There is no champion yet."})
    out, live = project.folder / production.out.expanduser(), live_export(project)
    check_output(out, [*input_files(project), project.model, project.store])
    inputs, matcher = read_tables(project, production), live.matcher
    findings = drift_findings(session, inputs, matcher.similarity_map, live.profile, rows=False)
    if failed := failures(findings) + [f"{table.name} has no records." for table in inputs.tables if not len(table)]:
        raise InputError("\n".join([*failed, f"{out.name} is left as it was."]))
    threshold = matcher.decision.threshold
    scored = score_to_decide(matcher, inputs, threshold)
    table = (link_table if inputs.two_tables else cluster_table)(inputs, scored, threshold)
    changes = {}
    if not inputs.two_tables and out.exists() and inputs.id_columns[0]:
        kept = keep_cluster_ids(table, read_table(out))
        table, changes = kept.clusters, {"merges": kept.merges, "splits": kept.splits}
    write_table(table, out)
    session.note(predicted=production_fingerprint(project, inputs, live))
    shifts = " ".join(finding.result.detail for finding in findings if finding.result.detail) or "none"
    metadata = {"file": dg.MetadataValue.path(out), "rows": len(table), "model": model_id(matcher), "drift": shifts}
    return Outcome(metadata=metadata | changes)


def production_fingerprint(project: Project, inputs: Inputs, live: Export) -> str:
    settings = project.settings.model_dump(mode="json", include={"production"})
    return digest(table_fingerprints(inputs), model_id(live.matcher), settings)


STEP = Step(predictions, "Applying the champion", after=("champion", "report"))
