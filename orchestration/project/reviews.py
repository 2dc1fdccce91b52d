"""A project's review loop: a sheet out, and its answers into reviewed.csv."""

from pathlib import Path

import pandas as pd

from matching.model.scoring import score_tables
from matching.problems import InputError
from matching.tables import read_table
from matching.tables.writing import check_output, write_table
from matching.upkeep.review import IDS, choose_for_review, read_answers, review_sheet
from orchestration.project.champion import live_export
from orchestration.project.folder import Project
from orchestration.project.sources import input_files, read_sources
from orchestration.project.splits import current_splits, store_splits


def write_review(project: Project, out: Path, count: int) -> int:
    """Returns the number of pairs in the sheet."""
    check_output(out, [*input_files(project), project.model, project.store])
    matcher, (inputs, truth) = live_export(project).matcher, read_sources(project).labelled()
    if out.exists() and len(_not_yet_taken(project, read_answers(inputs, read_table(out, from_people=True)))):
        raise InputError(f"{out} holds answers that were not taken back. Use --take first, or give another --out.")
    renewed, scored = current_splits(project, inputs, truth), score_tables(matcher, inputs)
    # Stored now, so that a new record in the sheet cannot be dealt into the test split later.
    store_splits(project, renewed)
    sheet = review_sheet(inputs, scored, choose_for_review(scored, truth, renewed.splits.development, count))
    write_table(sheet, out, for_people=True)
    return len(sheet)


def take_review(project: Project, sheet: Path) -> pd.DataFrame:
    """Returns the answers. A new answer about a pair replaces an earlier one."""
    answers = read_answers(read_sources(project).inputs.in_id_order(), read_table(sheet, from_people=True))
    if not len(answers):
        raise InputError(f"{sheet} has no answers. Write 1 or 0 (or yes or no) under is_match, and save it.")
    write_table(
        pd.concat([_taken(project), answers]).drop_duplicates(IDS, keep="last"), project.reviewed, for_people=True
    )
    return answers


def _taken(project: Project) -> pd.DataFrame:
    if not project.reviewed.exists():
        return pd.DataFrame(columns=[*IDS, "is_match"], dtype="str")
    return read_table(project.reviewed, from_people=True).to_pandas()


def _not_yet_taken(project: Project, answers: pd.DataFrame) -> pd.DataFrame:
    return answers.merge(_taken(project), how="left", indicator=True).query("_merge == 'left_only'")
