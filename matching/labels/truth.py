"""The known matches and non-matches, whichever way the user gave them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from matching.records.pairs import Pairs

Relation = Literal["one_to_one", "many_to_one", "one_to_many", "many_to_many"]
TruthKind = Literal["matches", "labels", "entities", "checked"]
MATCH, NON_MATCH, UNKNOWN = 1, 0, -1


def exclusive_sides(relation: Relation) -> tuple[bool, bool]:
    """Whether a left record, and whether a right record, has at most one partner."""
    return relation.endswith("to_one"), relation.startswith("one_to")


@dataclass(frozen=True, kw_only=True)
class Truth:
    """Labels over record positions. All lists of pairs are distinct and in order.

    An unlisted pair is a non-match when the user said so: always (`matches`), when both records have an entity
    (`entities`), or when either record was checked (`checked`). With `labels` it is unknown. `covered` marks
    the records that have an entity or were checked.
    """

    kind: TruthKind
    matches: Pairs
    non_matches: Pairs
    covered: np.ndarray
    reviewed: Pairs = field(default_factory=Pairs.none)
    """Labelled because a model picked them, so they are trained on but never counted in an estimate."""
    reviewed_labels: np.ndarray = field(default_factory=lambda: np.empty(0, np.int8))
    contradictions: Pairs = field(default_factory=Pairs.none)
    """Labelled both ways, and therefore unknown."""
    repeats: int = 0

    def label(self, pairs: Pairs) -> np.ndarray:
        """`MATCH`, `NON_MATCH` or `UNKNOWN` for each pair, for training: a review has the last word."""
        labels, at = self.fair_label(pairs), self.reviewed.find(pairs)
        labels[at >= 0] = self.reviewed_labels[at[at >= 0]]
        return labels

    def fair_label(self, pairs: Pairs) -> np.ndarray:
        """The labels that an estimate may use."""
        closed = pairs.either(self.covered) if self.kind == "checked" else pairs.both(self.covered)
        labels = np.where(closed | self.non_matches.holds(pairs), NON_MATCH, UNKNOWN).astype(np.int8)
        labels[self.matches.holds(pairs)] = MATCH
        labels[self.contradictions.holds(pairs)] = UNKNOWN
        return labels

    def weight(self, pairs: Pairs, held_out: np.ndarray) -> np.ndarray:
        """How much each pair counts in an estimate over some records: one half for each of them that it holds."""
        counted = self.counted(held_out)
        return 0.5 * counted[pairs.left] + 0.5 * counted[pairs.right]

    def counted(self, held_out: np.ndarray) -> np.ndarray:
        """Where only some records were checked, they alone are the sample."""
        return held_out & self.covered if self.kind == "checked" else held_out

    @property
    def all_matches(self) -> Pairs:
        """The matches, with those that reviews added and without those that they overruled."""
        listed = Pairs.union(self.matches, self.reviewed)
        return listed[self.label(listed) == MATCH]

    def entities(self) -> np.ndarray:
        """A number for each record, shared by records that matches connect."""
        return self._entities

    @cached_property
    def _entities(self) -> np.ndarray:
        return Pairs.union(self.matches, self.all_matches).components(len(self.covered))

    def seen_from(self, visible: np.ndarray) -> "Truth":
        """The truth without any label among hidden records. Their pairs with visible records stay labelled."""
        reviewed = self.reviewed.both(visible)
        return replace(
            self,
            matches=self.matches[self.matches.both(visible)],
            non_matches=self.non_matches[self.non_matches.either(visible)],
            contradictions=self.contradictions[self.contradictions.either(visible)],
            reviewed=self.reviewed[reviewed],
            reviewed_labels=self.reviewed_labels[reviewed],
        )

    def take(self, rows: np.ndarray) -> "Truth":
        """The truth among some records, whose positions must be in order, renumbered from 0."""
        kept = np.zeros(len(self.covered), bool)
        kept[rows] = True
        position = np.cumsum(kept) - 1

        def among(pairs: Pairs) -> Pairs:
            inside = pairs[pairs.both(kept)]
            return Pairs.of(position[inside.left], position[inside.right])

        lists = {name: among(value) for name, value in vars(self).items() if isinstance(value, Pairs)}
        answers = self.reviewed_labels[self.reviewed.both(kept)]
        return replace(self, covered=self.covered[rows], reviewed_labels=answers, **lists)  # type: ignore[arg-type]
