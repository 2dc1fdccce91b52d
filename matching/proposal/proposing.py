"""The proposal: paired and typed columns, the measures that suit each, and what was left out and why."""

from collections.abc import Collection
from dataclasses import dataclass

from matching.labels.relation import infer_relation
from matching.labels.truth import Relation, Truth
from matching.problems import InputError
from matching.proposal.giveaways import gives_the_answer, is_row_number
from matching.proposal.pairing import Pairing, pair_columns
from matching.proposal.profiles import Profile, profile_columns
from matching.records.inputs import Inputs
from matching.schema.similarity_map import WHOLE_RECORD, FieldSettings, Kind, SimilarityMap

_BY_KIND: dict[Kind, str] = {
    "category": "discrete value_rarity levenshtein",
    "name": "discrete value_rarity commonness jaro_winkler levenshtein found_elsewhere",
    "text": "value_rarity length_ratio",
    "code": "discrete value_rarity commonness levenshtein jaro_winkler best_code_found",
    "number": "discrete value_rarity levenshtein euclidean relative_closeness number_order",
    "money": "discrete value_rarity number_ratio relative_closeness number_order",
    "date": "discrete value_rarity levenshtein day_closeness date_order same_year",
    "coordinates": "geo_closeness value_rarity",
}
_OF_WORDS = "word_cosine word_coverage rarest_shared_word no_rare_word_lost trigram_cosine trigram_coverage"
_OF_SHORT_TEXT = "jaro_winkler levenshtein token_set_ratio prefix rival_trigram_cosine"
_OF_FINDING = "words_found rarest_word_found few_words_missed first_words_found"
_OF_DIGITS = (
    "digits_cosine digits_coverage no_rare_digits_lost code_cosine best_code_found codes_found rarest_number_found"
)
_OF_RECORD = f"{_OF_WORDS} rival_word_cosine rival_trigram_cosine"
_OF_RECORD_DIGITS = "digits_cosine digits_coverage code_cosine rarest_shared_code"
_OF_NEAR_CODES = "no_near_code no_code_branched no_code_extended"
_LONG_TEXT = 120


@dataclass(frozen=True)
class Proposal:
    similarity_map: SimilarityMap
    relation: Relation
    left_out: dict[str, str]
    """Columns that are not compared, each with the reason."""


def propose(inputs: Inputs, truth: Truth, *, ignore: Collection[str] = ()) -> Proposal:
    """`inputs` is in id order, and `truth` holds development labels only. `ignore` names the entity column."""
    left_out: dict[str, str] = {}
    profiles = [_usable_columns(inputs, side, ignore, left_out) for side in range(len(inputs.tables))]
    pairings = pair_columns(inputs, profiles[0], profiles[-1], truth.matches)
    paired = {profile for pairing in pairings for profile in (pairing.left, pairing.right)}
    for profile in (profile for side in profiles for profile in side if profile not in paired):
        left_out[profile.name] = "no column of the other table has its name or its contents"
    for pairing in [pairing for pairing in pairings if gives_the_answer(inputs, pairing, truth)]:
        left_out[pairing.key] = "it is equal exactly where the labels say match, like a copy of the entity id"
        pairings.remove(pairing)
    if not pairings:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in left_out.items()) or "there are only ids"
        raise InputError(f"No column can be compared ({reasons}). Give tables with some attributes in common.")
    measures = {pairing.key: _measures(pairing) for pairing in pairings}
    digits = any("best_code_found" in names for names in measures.values())
    if len(pairings) > 1:
        measures[WHOLE_RECORD] = f"{_OF_RECORD} {_OF_RECORD_DIGITS * digits}".split()
    if digits:
        measures[WHOLE_RECORD if len(pairings) > 1 else pairings[0].key] += _OF_NEAR_CODES.split()
    fields = {pairing.key: FieldSettings(type=pairing.kind) for pairing in pairings}
    relation = infer_relation(truth.matches) if inputs.two_tables else "many_to_many"
    return Proposal(SimilarityMap(measures, fields=fields), relation, left_out)


def _usable_columns(inputs: Inputs, side: int, ignore: Collection[str], left_out: dict[str, str]) -> list[Profile]:
    table, usable = inputs.tables[side], []
    skipped = {inputs.id_columns[side], *(table.find(name) for name in ignore)}
    names = [name for name in table.columns if name not in skipped]
    for name in [name for name in names if "~" in name or " + " in name or name == WHOLE_RECORD]:
        left_out[name] = "a similarity map gives '~', ' + ' and '*' their own meanings; rename it to use it"
        names.remove(name)
    for profile in profile_columns(table, names):
        if profile.distinct < 2:
            left_out[profile.name] = "it is empty" if not profile.filled else "it holds one value only"
        elif profile.kind != "coordinates" and is_row_number(table.column(profile.name)):
            left_out[profile.name] = "it is a row number"
        else:
            usable.append(profile)
    return usable


def _measures(pairing: Pairing) -> list[str]:
    sides, names = (pairing.left, pairing.right), [_BY_KIND[pairing.kind]]
    worded = max(side.mean_words for side in sides) > 1.5 or max(side.mean_length for side in sides) > 14
    if pairing.kind == "text" or (pairing.kind == "name" and worded):
        names.append(_OF_WORDS)
        if max(side.mean_length for side in sides) < _LONG_TEXT:
            names += [_OF_SHORT_TEXT, _OF_FINDING]
        if max(side.digit_share for side in sides) > 0.1:
            names.append(_OF_DIGITS)
    elif pairing.kind in ("name", "code"):
        names.append("words_found")
    return list(dict.fromkeys(" ".join(names).split()))
