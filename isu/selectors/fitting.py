"""Fits a `Network` with PyTorch."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any, NamedTuple

from isu.errors import needed
from isu.selectors.network import Network, np, packed, unpacked

if TYPE_CHECKING:
    import torch
else:
    torch = needed("torch", "learning")

_WIDTH, _BATCH, _MOST_FEATURES = 64, 256, 100_000


class Case(NamedTuple):
    """What a network is asked: features that all rows share, and those of each."""

    shared: Sequence[str]
    rows: Sequence[Sequence[str]]


@contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """On one thread, since sums over several come out differently."""
    threads = torch.get_num_threads()
    with torch.random.fork_rng([]):
        torch.manual_seed(seed % 2**63)
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def saved_weights(module: Any) -> dict[str, Any]:
    return {name: packed(one.numpy()) for name, one in module.state_dict().items()}


def load_weights(module: Any, saved: Mapping[str, Any]) -> Any:
    """The module, ready for use."""
    try:
        module.load_state_dict({name: torch.tensor(unpacked(one)) for name, one in saved.items()})
    except RuntimeError:
        raise ValueError("its weights do not fit together") from None
    return module.eval()


class Bags:
    """Runs of numbers, from which any can be summed up as vectors."""

    def __init__(self, bags: Sequence[Sequence[int]]) -> None:
        self._numbers = torch.from_numpy(np.fromiter(chain.from_iterable(bags), np.int64))
        self._lengths = torch.tensor([len(bag) for bag in bags])
        self._starts = self._lengths.cumsum(0) - self._lengths

    def sums(self, vectors: Any, which: Any, kept: Any = None, dropout: float = 0) -> Any:
        """`kept` has a weight for each number."""
        lengths = self._lengths[which]
        offsets = lengths.cumsum(0) - lengths
        places = torch.arange(int(lengths.sum())) + (self._starts[which] - offsets).repeat_interleave(lengths)
        numbers = self._numbers[places]
        weights = None if kept is None else kept[numbers]
        if dropout:
            weights = torch.nn.functional.dropout(torch.ones(len(numbers)) if weights is None else weights, dropout)
        return vectors(numbers, offsets, weights)


class Learner:
    """Outputs come as a tensor by case, row and output. Rows that a case lacks are False in `present`."""

    def __init__(self, cases: Sequence[Case], outputs: int) -> None:
        counts = Counter(feature for case in cases for row in (case.shared, *case.rows) for feature in row)
        self._blank = Network({name: n for n, (name, _) in enumerate(counts.most_common(_MOST_FEATURES))}, ())
        self._shared = Bags([self._blank.numbers(case.shared) for case in cases])
        self._rows = Bags([self._blank.numbers(row) for case in cases for row in case.rows])
        self._firsts = torch.tensor([0, *accumulate(len(case.rows) for case in cases)])
        self.present = torch.arange(int(self._firsts.diff().max())) < self._firsts.diff()[:, None]
        self._vectors = torch.nn.EmbeddingBag(len(self._blank.vocabulary), _WIDTH, mode="sum")
        torch.nn.init.normal_(self._vectors.weight, std=0.02)
        self._bias = torch.nn.Parameter(torch.zeros(_WIDTH))
        layers = torch.nn.ReLU(), torch.nn.Linear(_WIDTH, _WIDTH), torch.nn.ReLU(), torch.nn.Linear(_WIDTH, outputs)
        self._layers = torch.nn.Sequential(*layers)
        self._parameters = [self._vectors.weight, self._bias, *self._layers.parameters()]
        self._optimiser = torch.optim.AdamW(self._parameters, weight_decay=0.1, fused=True)

    def _forward(self, which: Any) -> Any:
        case, row = self.present[which].nonzero(as_tuple=True)
        sums = self._shared.sums(self._vectors, which)[case] + self._rows.sums(
            self._vectors, self._firsts[which][case] + row
        )
        found = self._layers(sums + self._bias)
        return found.new_zeros(len(which), self.present.shape[1], found.shape[1]).index_put((case, row), found)

    def outputs(self, first: int) -> Any:
        """The first few outputs, for all cases."""
        with torch.no_grad():
            return torch.cat([self._forward(part)[..., :first] for part in torch.arange(len(self.present)).split(4096)])

    def epoch(self, loss: Callable[[Any, Any], Any], left: float) -> None:
        """`loss` gets a batch's outputs and its cases' numbers. The steps shrink with the share of training `left`."""
        self._optimiser.param_groups[0]["lr"] = 0.005 * left
        for which in torch.randperm(len(self.present)).split(min(_BATCH, len(self.present) // 8 + 1)):
            self._optimiser.zero_grad()
            loss(self._forward(which), which).backward()
            self._optimiser.step()

    def log_policy(self, outputs: Any, which: Any) -> Any:
        """The first output, as logarithms of a distribution over each case's rows."""
        return outputs[..., 0].masked_fill(~self.present[which], -1e9).log_softmax(1)

    def network(self) -> Network:
        return Network(self._blank.vocabulary, [one.detach().numpy().copy() for one in self._parameters])
