"""Sentences as vectors, from a small pretrained encoder. Its weights are fetched on first use, and never change."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from isu.errors import Error, clipped, needed
from isu.selectors.fitting import torch

MODEL, SIZE = "sentence-transformers/all-MiniLM-L6-v2", 384
_TOKENS, _BATCH = 48, 128


@cache
def _model() -> tuple[Any, Any]:
    transformers = needed("transformers", "reading")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.AutoTokenizer.from_pretrained(MODEL), transformers.AutoModel.from_pretrained(
            MODEL, use_safetensors=True
        )
    except OSError as error:
        raise Error(f"cannot load the encoder {MODEL}: {clipped(error)}", fix="go online once, to fetch it") from None


def encode(texts: Iterable[str], progress: Callable[[str], object] = id) -> dict[str, Any]:
    """A vector of length 1 for each text; for the empty one, zeros."""
    (tokenizer, model), found = _model(), {"": torch.zeros(SIZE)}
    alike: dict[tuple[int, ...], list[str]] = {}  # the encoder sees neither case nor spacing
    if new := [*dict.fromkeys(filter(None, texts))]:
        for text, tokens in zip(new, tokenizer(new, truncation=True, max_length=_TOKENS)["input_ids"], strict=True):
            alike.setdefault(tuple(tokens), []).append(text)
    for length in sorted(set(map(len, alike))):  # so that nothing is padded
        group = [tokens for tokens in alike if len(tokens) == length]
        for start in range(0, len(group), _BATCH):
            with torch.no_grad():
                states = model(torch.tensor(batch := group[start : start + _BATCH])).last_hidden_state
            for tokens, vector in zip(batch, torch.nn.functional.normalize(states.mean(1)), strict=True):
                found |= dict.fromkeys(alike[tokens], vector)
            progress(f"encoding {len(found):,} of {len(new):,} sentences")
    return found
