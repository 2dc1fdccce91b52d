"""The catalogue of measures. Each lies in [0, 1] and is 0 when a value is missing."""

from dataclasses import dataclass, replace
from typing import Literal

from matching.problems import InputError, did_you_mean

Family = Literal[
    "edit",
    "value",
    "word",
    "trigram",
    "code",
    "digits",
    "word_search",
    "code_search",
    "near_code",
    "number",
    "date",
    "place",
    "own",
]
Group = Literal["basic", "edits", "rarity", "numbers", "rivals", "whole_record"]
RIVAL = "rival_"


@dataclass(frozen=True)
class Measure:
    """A named similarity. Measures of one family are computed together.

    A `sided` measure gives two figures, one seen from each record. A `rival` measure is the margin by which
    a pair leads each record's other candidates on the measure `base`.
    """

    name: str
    base: str
    family: Family
    group: Group
    sided: bool = False
    rival: bool = False


def _family(family: Family, group: Group, names: str, sided: str = "") -> dict[str, Measure]:
    return {name: Measure(name, name, family, group, name in sided.split()) for name in f"{names} {sided}".split()}


def _token_family(token: Family) -> dict[str, Measure]:
    return _family(token, "rarity", f"{token}_cosine rarest_shared_{token}", f"{token}_coverage no_rare_{token}_lost")


MEASURES = {
    **_family(
        "edit",
        "edits",
        "basic_ratio damerau_levenshtein hamming indel jaro jaro_winkler lcsseq levenshtein osa prefix postfix "
        "partial_ratio token_ratio token_set_ratio token_sort_ratio "
        "partial_token_ratio partial_token_set_ratio partial_token_sort_ratio",
    ),
    **_family("value", "basic", "discrete notmissing notzero value_rarity length_ratio", "found_elsewhere commonness"),
    **_token_family("word"),
    **_token_family("trigram"),
    **_token_family("code"),
    **_token_family("digits"),
    **_family(
        "word_search",
        "rarity",
        "",
        "words_found rarest_word_found rarest_number_found few_words_missed first_words_found",
    ),
    **_family("code_search", "rarity", "", "best_code_found codes_found"),
    **_family("near_code", "rarity", "no_near_code no_code_branched no_code_extended"),
    **_family("number", "numbers", "euclidean gaussian number_ratio relative_closeness number_order"),
    **_family("date", "numbers", "day_closeness date_order same_year same_day_of_year"),
    **_family("place", "numbers", "geo_closeness"),
}


def measure_named(name: str) -> Measure:
    """A measure of the catalogue, `rival_` and such a measure, or a user's own `module:function`."""
    if ":" in name:
        return Measure(name, name, "own", "basic")
    base = MEASURES.get(name.removeprefix(RIVAL))
    if base is None:
        raise InputError(f"{name!r} is not a measure. {did_you_mean(name, MEASURES)}")
    if not name.startswith(RIVAL):
        return base
    if base.sided:
        raise InputError(f"{name!r} is not a measure: {base.name!r} differs by side, so it cannot rank rivals.")
    return replace(base, name=name, group="rivals", sided=True, rival=True)
