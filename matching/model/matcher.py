"""Everything from raw record to decision. It holds no record's values."""

from dataclasses import dataclass

from matching.blocking.plan import Blocking
from matching.decisions.decision import Decision
from matching.features.layout import Feature
from matching.labels.truth import Relation
from matching.network.trained import TrainedNetwork
from matching.schema.similarity_map import SimilarityMap


@dataclass(frozen=True, kw_only=True)
class Matcher:
    similarity_map: SimilarityMap
    two_tables: bool
    """Whether it was trained to link two tables, or to de-duplicate one."""
    id_columns: tuple[str | None, ...]
    training_record_count: int
    blocking: Blocking
    network: TrainedNetwork
    decision: Decision
    diagnostic: bool = False
    """Trained to refute a claim, so it can be evaluated but must never go live."""

    @property
    def layout(self) -> tuple[Feature, ...]:
        return self.network.layout

    @property
    def relation(self) -> Relation | None:
        return self.decision.relation if self.two_tables else None
