"""Everything that is chosen before training: what the search searches."""

from typing import Annotated, Literal

from pydantic import Field

from matching.schema.measures import Group
from matching.settings_base import Settings

Loss = Literal["bce", "focal", "soft_f1", "combined"]
Schedule = Literal["cosine", "constant", "exponential", "staircase"]
Width = Annotated[float, Field(gt=0, le=16)]
Depth = Annotated[int, Field(ge=0, le=8)]


class Recipe(Settings):
    without: tuple[Group, ...] = ()
    """Groups of measures to leave out of the similarity map."""

    field_width: Width | dict[str, Width] = 1.0
    """Hidden units of a field's network, in multiples of 16: one scale for all fields, or one by field."""
    field_depth: Depth | dict[str, Depth] = 1
    """Hidden layers of a field's network: one depth for all fields, or one by field."""
    record_width: Width = 1.0
    """Hidden units of the record network, in multiples of 32."""
    record_depth: Depth = 2
    ensemble: int = Field(default=6, ge=1, le=32)
    """Networks that are trained side by side and averaged."""

    loss: Loss = "bce"
    focal_alpha: Annotated[float, Field(gt=0, lt=1)] | Literal["balanced"] = "balanced"
    focal_gamma: float = Field(default=2.0, ge=0)
    soft_f1_weight: float = Field(default=0.5, ge=0, le=1)
    """The share of soft F1 in the combined loss; the rest is focal."""
    soft_f1_epsilon: float = Field(default=1.0, gt=0)
    satisfiability_weight: float = Field(default=0.0, ge=0, le=1)
    """Above 0, training is neural-symbolic: this share of the loss is the axioms' failure."""

    learning_rate: float = Field(default=0.01, gt=0)
    schedule: Schedule = "cosine"
    decay_rate: float = Field(default=0.5, gt=0, le=1)
    decay_epochs: int = Field(default=5, ge=1)
    """The exponential and staircase schedules multiply the rate by `decay_rate` in this many epochs."""
    weight_decay: float = Field(default=0.1, ge=0)
    input_noise: float = Field(default=0.25, ge=0)
    """Noise added to the standardised features in training, against overfitting."""
    clip_norm: float = Field(default=1.0, gt=0)
    epochs: int = Field(default=32, ge=1)
    patience: int = Field(default=12, ge=1)
    """Training stops after this many epochs with no better held-out loss, and keeps the best."""
    batch_size: int = Field(default=256, ge=2)
    mismatch_share: float = Field(default=1.0, gt=0, le=1)
    """The share of the non-matches that is drawn afresh for each epoch."""
