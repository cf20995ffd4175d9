"""The encoder: a Hugging Face transformer that turns passages into token vectors."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
import torch
from spacy.tokens import Span
from thinc.api import Model

from ..errors import C2FError
from .alignment import TokenVectors, pool_tokens
from .folders import located
from .hub import fingerprint_weights
from .name_table.knowledge import Knowledge
from .network_store import NetworkStore
from .runtimes.choice import Runtime, check_choice, frozen_runtime
from .runtimes.frozen_cache import FrozenCache
from .runtimes.host import limit_threads_after_fork
from .runtimes.hugging_face import layer_stack, middle_layer, run_torch
from .runtimes.packed import PackedRuntime
from .runtimes.precision import compute_dtype
from .type_model import folder_of, is_type_model
from .windows import PACKED_PASS_COST, PASS_COST, batch_by_length, cut_windows
from .wordpieces import Pieces


@dataclass(frozen=True)
class EncoderSettings:
    window: int = 128
    overlap: int = 16
    batch_pieces: int = 2048
    precision: str = "fastest"
    trainable_layers: int | None = None
    cache_megabytes: int = 2000
    runtime: str = "auto"

    def __post_init__(self) -> None:
        check_choice(self.precision, self.runtime)
        if not 0 <= self.overlap <= self.window // 2 or self.window < 8:
            raise C2FError(
                f"window is {self.window} and overlap is {self.overlap}. "
                "Use a window of at least 8, and an overlap of at most half of it."
            )


class SavedEncoder(NamedTuple):
    source: str | None
    fingerprint: str
    about: bytes
    weights: bytes
    knowledge: bytes | None


class Encoder(Model[Sequence[Span], list[TokenVectors]]):
    """Holds no weights until `pretrained` or `restore`. `source` is a model's name or folder."""

    def __init__(self, source: str | None, settings: EncoderSettings) -> None:
        super().__init__("transformer_encoder", partial(inference_only, "encode"))
        limit_threads_after_fork()
        self.source, self.settings = source and located(source), settings
        self.knowledge: Knowledge | None = None
        """A frozen type model's name table, if it has one."""
        self._store: NetworkStore | None = None
        self._cache: FrozenCache | None = None
        self._fingerprint: str | None = None
        self._runtime: Runtime | None = None
        self._trained: list[torch.nn.Module] | None = None

    @property
    def is_loaded(self) -> bool:
        return self._store is not None

    @property
    def width(self) -> int:
        return self._held.width

    @property
    def fingerprint(self) -> str:
        """A hash of the weights. Vectors can be compared only if their encoders share it."""
        if self._fingerprint is None:
            self._fingerprint = self._held.fingerprint()
        return self._fingerprint

    @property
    def _held(self) -> NetworkStore:
        assert self._store
        return self._store

    @property
    def network(self) -> Any:
        return self._held.network()

    def pretrained(self, source: str, frozen: bool = False) -> Self:
        """A new encoder with these settings and the weights of `source`.

        A `frozen` one is rounded to 16 bits at once, so that saving it changes no answer. It
        keeps the fingerprint of `source`, which covers its name table too.
        """
        source = located(source)
        encoder = type(self)(source, self.settings)
        encoder._prepare(source, NetworkStore.pretrained(source))
        if frozen:
            encoder._fingerprint = fingerprint_weights(encoder.network)
            if is_type_model(source) and (knowledge := Knowledge.find(folder_of(source))):
                encoder.knowledge = knowledge
                encoder._fingerprint += knowledge.fingerprint
            for weights in encoder.network.parameters():
                weights.data = weights.data.half().float()
        return encoder

    def configure(self, **changes: Any) -> None:
        """Change the precision or the runtime. Raises if this machine cannot run the result."""
        settings = replace(self.settings, **changes)
        asks_int8 = changes.get("precision") == "int8" and self.is_loaded
        if asks_int8 and (obstacle := self._held.weights().obstacle):
            raise C2FError(f"int8 {obstacle} Or choose another precision.")
        self.settings, self._runtime = settings, None

    def dump(self) -> SavedEncoder | None:
        if self._store is None:
            return None
        knowledge = self.knowledge.to_bytes() if self.knowledge else None
        return SavedEncoder(self.source, self.fingerprint, *self._store.write(), knowledge)

    def restore(self, saved: SavedEncoder | None) -> None:
        self._store = self.knowledge = None
        if saved:
            self._prepare(saved.source, NetworkStore.read(saved.about, saved.weights))
            self._fingerprint = saved.fingerprint
            self.knowledge = Knowledge.from_bytes(saved.knowledge) if saved.knowledge else None

    def __reduce__(self) -> tuple[Any, ...]:
        # For nlp.pipe(n_process=2). A network that has run holds hooks that cannot be pickled.
        return type(self), (self.source, self.settings), self.dump()

    def __setstate__(self, saved: SavedEncoder) -> None:
        self.restore(saved)

    def _prepare(self, source: str | None, store: NetworkStore) -> None:
        self.source = source and located(source)
        self._store, self.wordpiecer = store, store.wordpiecer
        self._fingerprint = self._cache = self._trained = self._runtime = None
        if self.settings.window > store.most_pieces:
            raise C2FError(
                f"window is {self.settings.window}, but '{source}' reads at most "
                f"{store.most_pieces} wordpieces. Lower the encoder's window setting."
            )

    def start_training(self) -> list[torch.nn.Parameter]:
        """Unfreeze the layers to train, and return their weights."""
        network, count = self.network, self.settings.trainable_layers
        depth = network.config.num_hidden_layers
        # The table's vectors fit only the weights that it was built with.
        self._trained, self._runtime, self.knowledge = [network], None, None
        if count is not None and count < depth:
            if (layers := layer_stack(network)) is None:
                raise C2FError(
                    f"'{self.source}' has no separate layers to freeze. "
                    "Set trainable_layers = null."
                )
            frozen = depth - max(count, 0)
            self._trained = layers[frozen:]
            # The cache keeps only its top layer's output, so it must stop at the middle layer.
            cached = layers[: min(frozen, middle_layer(network))]
            dtype = compute_dtype(self.settings.precision, network.device)
            if self.settings.runtime == "auto":
                self._cache = FrozenCache(cached, self.settings.cache_megabytes, dtype)
        for module in self._trained:
            module.requires_grad_(True)
        return [weights for weights in network.parameters() if weights.requires_grad]

    def stop_training(self) -> None:
        self._cache = self._trained = self._runtime = None
        self.network.eval().requires_grad_(False)

    def weights_changed(self) -> None:
        self._fingerprint = None

    def encode(self, passages: Sequence[Span], dropout: float | None = None) -> list[TokenVectors]:
        """With a `dropout` rate, even 0, the vectors carry gradients."""
        pieces = [self.wordpiecer.split_passage(passage) for passage in passages]
        if dropout is None:
            with torch.no_grad():
                return self._encode(pieces)
        for trained in self._trained or []:
            for module in trained.train().modules():
                if isinstance(module, torch.nn.Dropout):
                    module.p = dropout
        try:
            return self._encode(pieces)
        finally:
            self.network.eval()

    def _encode(self, passages: list[Pieces]) -> list[TokenVectors]:
        if self._trained is None and self._runtime is None:
            choice = self.settings.precision, self.settings.runtime
            self._runtime = frozen_runtime(self._held.weights(), self._held.network, *choice)
        lead = len(self.wordpiecer.prefix)
        specials = lead + len(self.wordpiecer.suffix)
        size = self.settings.window - specials
        windows = [
            (owner, window)
            for owner, pieces in enumerate(passages)
            for window in cut_windows(len(pieces.ids), size, self.settings.overlap)
        ]
        rows = [passages[owner].ids[window.start : window.end] for owner, window in windows]
        places = [np.zeros(len(pieces.ids), dtype=np.int64) for pieces in passages]
        states, used = [torch.zeros(0, 2, self.width, device=self._held.device)], 0
        for batch in self._batches(rows, specials):
            output = self._run([rows[index] for index in batch])
            for index in batch:
                owner, (start, _, keep_start, keep_end) = windows[index]
                kept = np.arange(keep_start, keep_end)
                places[owner][kept] = used + lead + kept - start
                used += output.shape[1]
            states.append(output.flatten(0, 1))
        return pool_tokens(torch.cat(states), places, passages)

    def _batches(self, rows: list[np.ndarray], specials: int) -> Iterator[list[int]]:
        """Batch cached rows apart from new ones. One new row makes a batch miss the cache."""
        known = np.array([bool(self._cache and self._cache.knows(r)) for r in rows], dtype=bool)
        cost = PACKED_PASS_COST if isinstance(self._runtime, PackedRuntime) else PASS_COST
        for indices in (np.flatnonzero(known), np.flatnonzero(~known)):
            lengths = [len(rows[index]) + specials for index in indices]
            for batch in batch_by_length(lengths, self.settings.batch_pieces, cost):
                yield indices[batch].tolist()

    def _run(self, rows: list[np.ndarray]) -> torch.Tensor:
        """One forward pass: (rows, length, 2, width), for the middle and last layers."""
        ids, mask = self.wordpiecer.pad(rows)
        if self._runtime:
            return torch.stack(list(self._runtime(ids, mask)), dim=2)
        with self._cache.serving(rows, mask.sum(axis=1).tolist()) if self._cache else nullcontext():
            return torch.stack(run_torch(self.network, self.settings.precision, ids, mask), dim=2)


def inference_only(method: str, model: Model, inputs: Any, is_train: bool) -> tuple[Any, Callable]:
    """The forward function that thinc needs of a Model. It calls the model's `method`."""

    def no_backprop(_: Any) -> NoReturn:
        raise NotImplementedError("This network trains in torch: use the component's update().")

    return getattr(model, method)(inputs), no_backprop
