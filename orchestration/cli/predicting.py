"""Commands that apply a model: link, dedupe, score, index and suggest."""

from pathlib import Path

import click

from matching.problems import InputError
from orchestration.cli.options import (
    PATH,
    ModelFolder,
    Tables,
    check_out,
    cluster_options,
    model_options,
    out_option,
    table_options,
    threshold_option,
    write_out,
)


@click.command()
@model_options
@table_options("left", "right", required=True)
@out_option("The matches, as .csv, .parquet or .xlsx.")
@threshold_option
@cluster_options
def link(model: ModelFolder, tables: Tables, out: Path, threshold: float | None) -> None:
    """Find the matches between two tables."""
    from matching.model.deciding import score_to_decide
    from matching.model.results import link_table

    check_out(out, [model.path, *tables.paths])
    loaded = model.load()
    threshold, inputs = loaded.threshold_or(threshold), loaded.read(*tables.sources(), ids=tables.ids)
    links = link_table(inputs, score_to_decide(loaded.matcher, inputs, threshold), threshold)
    write_out(links, out)
    left, right = map(len, inputs.tables)
    click.echo(f"Wrote {len(links):,} links between {left:,} and {right:,} records to {out} (threshold {threshold:g}).")


@click.command()
@model_options
@table_options("table", required=True)
@out_option("A cluster for every record, as .csv, .parquet or .xlsx.")
@threshold_option
@click.option("--previous", type=PATH, help="An earlier output, whose cluster ids are kept.")
@click.option("--changes", type=PATH, help="Where to list the merges and splits since --previous.")
@cluster_options
def dedupe(
    model: ModelFolder, tables: Tables, out: Path, threshold: float | None, previous: Path | None, changes: Path | None
) -> None:
    """Group the records of one table by entity."""
    from matching.model.deciding import score_to_decide
    from matching.model.results import cluster_table
    from matching.tables import read_table

    if changes and not previous:
        raise InputError("--changes lists what has changed since an earlier output. Give that as --previous.")
    given = [model.path, *tables.paths, *filter(None, [previous])]
    check_out(out, given)
    if changes:
        check_out(changes, [*given, out])
    earlier = read_table(previous) if previous else None
    loaded = model.load()
    threshold, inputs = loaded.threshold_or(threshold), loaded.read(*tables.sources(), ids=tables.ids)
    if previous and inputs.id_columns[0] is None:
        raise InputError("--previous needs a table with ids, since row numbers change. Name the column with --id.")
    clusters = cluster_table(inputs, score_to_decide(loaded.matcher, inputs, threshold), threshold)
    if earlier is not None:
        from matching.upkeep.clusters import keep_cluster_ids

        kept = keep_cluster_ids(clusters, earlier)
        clusters = kept.clusters
        if changes:
            write_out(kept.changes, changes)
        click.echo(f"Kept the cluster ids of {previous}. Merges: {kept.merges:,}. Splits: {kept.splits:,}.")
    write_out(clusters, out)
    count = len(clusters["cluster_id"].unique())
    click.echo(f"Wrote {len(clusters):,} records in {count:,} clusters to {out} (threshold {threshold:g}).")


@click.command()
@model_options
@table_options()
@click.option("--pairs", type=PATH, required=True, help="The pairs to score: two columns of ids.")
@out_option("The pairs with their scores and is_match.")
@threshold_option
@cluster_options
def score(model: ModelFolder, tables: Tables, pairs: Path, out: Path, threshold: float | None) -> None:
    """Score given pairs, in the context of their whole tables."""
    check_out(out, [model.path, pairs, *tables.paths])
    scored = model.load().score(*tables.sources(), tables.source(pairs), threshold=threshold, ids=tables.ids)
    write_out(scored, out)
    click.echo(f"Wrote {len(scored):,} pairs, of which {scored['is_match'].sum():,} match, to {out}.")


@click.command()
@model_options
@table_options("right", required=True)
@out_option("The folder of the index.")
def index(model: ModelFolder, tables: Tables, out: Path) -> None:
    """Make a reference table ready for look-ups."""
    from matching.model.index import DESCRIPTION
    from matching.model.storage import refuse_to_replace
    from matching.tables.atomic import check_folder_of

    (right,) = tables.paths
    if right.resolve().is_relative_to(out.resolve()) or out.resolve().is_relative_to(model.path.resolve()):
        raise InputError(f"Writing {out} would change the model or the table. Choose another folder for the index.")
    refuse_to_replace(out, DESCRIPTION, "an index")
    check_folder_of(out.resolve())
    built = model.load().index(tables.source(right), ids=tables.id)
    built.save(out)
    click.echo(f"Indexed {len(built):,} records in {out}.")


@click.command()
@model_options
@table_options("left", "right")
@click.option("--index", "index_path", type=PATH, help="An index, in place of --right.")
@click.option("--count", type=click.IntRange(1), default=3, show_default=True, help="Candidates for each record.")
@out_option("The candidates, as .csv, .parquet or .xlsx. [CSV on standard output]", required=False)
@cluster_options
def suggest(model: ModelFolder, tables: Tables, index_path: Path | None, count: int, out: Path | None) -> None:
    """List each left record's best candidates."""
    if tables.left is None or (tables.right is None) == (index_path is None):
        raise InputError("Give the records as --left, and where to look as either --right or --index.")
    if out:
        check_out(out, [model.path, *tables.paths, *filter(None, [index_path])])
    right = tables.source(tables.right) if tables.right else None
    found = model.load().suggest(tables.source(tables.left), right, count, index=index_path, ids=tables.ids)
    if out is None:
        click.echo(found.to_csv(index=False, lineterminator="\n"), nl=False)
        return
    write_out(found, out)
    click.echo(f"Wrote {len(found):,} candidates for {found['unique_id_l'].nunique():,} records to {out}.")


COMMANDS = (link, dedupe, score, index, suggest)
