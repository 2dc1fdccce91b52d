"""The settings of a training run."""

from pydantic import Field

from matching.blocking.learning import BlockingSettings
from matching.decisions.decision import DecisionSettings
from matching.labels.splits import SplitSettings
from matching.labels.truth import Relation
from matching.network.recipe import Recipe
from matching.settings_base import Settings


class SearchSettings(Settings):
    trials: int = Field(default=20, ge=1)
    """Recipes to try. The first is always the default."""
    finalists: int = Field(default=2, ge=0)
    """The best trials, which are compared with the default on the validation split."""
    neural_symbolic: bool = False
    """Also search `satisfiability_weight`."""


class TrainingSettings(Settings):
    seed: int = Field(default=0, ge=0, lt=2**31)
    relation: Relation | None = None
    """How many partners a record can have. Read from the labels when left out."""
    splits: SplitSettings = SplitSettings()
    blocking: BlockingSettings = BlockingSettings()
    search: SearchSettings = SearchSettings()
    network: Recipe = Recipe()
    """The default recipe. What is set here is not searched."""
    decision: DecisionSettings = DecisionSettings()
