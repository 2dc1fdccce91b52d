"""A trained network as plain arrays. Torch is imported only when it first runs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from matching.compute.threads import chunks
from matching.features.layout import Feature
from matching.network.recipe import Recipe

if TYPE_CHECKING:
    from matching.network.architecture import Network

# Pairs run in padded blocks, so that a pair's score is the same, bit for bit, in any batch.
_BLOCK, _PADDED_TO = 1024, 64


@dataclass(frozen=True)
class TrainedNetwork:
    layout: tuple[Feature, ...]
    recipe: Recipe
    weights: np.ndarray
    """Shaped [members, size]."""
    means: np.ndarray
    scales: np.ndarray

    @cached_property
    def network(self) -> "Network":
        from matching.network.architecture import Network

        return Network(self.layout, self.recipe)

    def members(self, which: slice) -> "TrainedNetwork":
        return replace(self, weights=self.weights[which])

    def logits(self, features: np.ndarray) -> np.ndarray:
        """The ensemble's logit for each row of [pairs, features]."""
        return self.member_logits(features).mean(axis=0)

    def member_logits(self, features: np.ndarray) -> np.ndarray:
        """Shaped [members, pairs]."""
        return self._run(features, fields=False)

    def field_logits(self, features: np.ndarray) -> np.ndarray:
        """The ensemble's field networks, shaped [fields, pairs]."""
        return self._run(features, fields=True).mean(axis=0)

    def _run(self, features: np.ndarray, *, fields: bool) -> np.ndarray:
        import torch

        from matching.network.architecture import one_thread

        standard = np.zeros((len(self.layout), (len(features) // _PADDED_TO + 1) * _PADDED_TO), np.float32)
        np.subtract(features.T, self.means[:, None], out=standard[:, : len(features)])
        standard /= self.scales[:, None]
        with torch.inference_mode(), one_thread():
            layers, inputs = self.network.unpack(torch.tensor(self.weights)), torch.from_numpy(standard)
            blocks = [self.network.forward(layers, inputs[:, at])[fields] for at in chunks(inputs.shape[1], _BLOCK)]
            return torch.cat(blocks, dim=-1).numpy()[..., : len(features)]
