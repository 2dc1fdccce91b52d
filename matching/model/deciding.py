"""The scores from which links and clusters are decided, on this machine or on a cluster."""

from matching.compute.spreading import shared_folder
from matching.model.matcher import Matcher
from matching.model.scoring import Scored, prepare_for, score_records
from matching.records.inputs import Inputs


def score_to_decide(matcher: Matcher, inputs: Inputs, threshold: float) -> Scored:
    """Unlike `score_tables`, this may leave out candidates that cannot change a decision at `threshold`."""
    records, folder = prepare_for(matcher, inputs), shared_folder()
    if folder is None:
        return score_records(matcher, records)
    from matching.model.sharded import score_in_shards

    return score_in_shards(matcher, records, threshold, folder)
