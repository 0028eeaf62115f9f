"""A small network over named features. It runs on NumPy, so using a trained selector needs no PyTorch."""

from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from attrs import frozen

from isu.errors import needed

if TYPE_CHECKING:
    import numpy as np
else:
    np = needed("numpy", "learning")


@frozen(eq=False)
class Network:
    """The features' vectors are summed, and go through two rectified layers. `weights` are in that order."""

    vocabulary: Mapping[str, int]
    weights: Sequence[Any]

    def __call__(self, shared: Sequence[str], rows: Sequence[Sequence[str]]) -> Any:
        """The outputs for each row of features, together with the shared ones. Unknown features count for nothing."""
        vectors, bias, inner, inner_bias, outer, outer_bias = self.weights
        sums = np.array([vectors[self.numbers(row)].sum(0) for row in rows]) + vectors[self.numbers(shared)].sum(0)
        return np.maximum(np.maximum(sums + bias, 0) @ inner.T + inner_bias, 0) @ outer.T + outer_bias

    def numbers(self, features: Sequence[str]) -> list[int]:
        return [number for number in map(self.vocabulary.get, features) if number is not None]

    def to_json(self) -> dict[str, Any]:
        return {"features": [*self.vocabulary], "weights": [*map(packed, self.weights)]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any], outputs: int) -> Self:
        weights = [*map(unpacked, data["weights"])]
        network = cls({feature: number for number, feature in enumerate(data["features"])}, weights)
        if network(data["features"], [()]).shape != (1, outputs):
            raise ValueError("its weights do not fit together")
        return network


def softmax(values: Any) -> list[float]:
    powers = np.exp(values - values.max(), dtype=float)
    return [*map(float, powers / powers.sum())]


def packed(array: Any) -> dict[str, Any]:
    return {"shape": array.shape, "float32": b64encode(array.astype("<f4").tobytes()).decode()}


def unpacked(data: Mapping[str, Any]) -> Any:
    if not np.isfinite(array := np.frombuffer(b64decode(data["float32"]), "<f4").reshape(data["shape"])).all():
        raise ValueError("its weights are not numbers")
    return array
