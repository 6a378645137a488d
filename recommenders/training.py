"""Trains SASRec with a sampled softmax, and stops early on held-out likes."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..catalog import Rows
from .content import TextSpace
from .histories import Cases, Histories, gains, place_of
from .sasrec import HEADS, SASRec
from .scoring import LONGEST_HISTORY

WIDTH = 64
TEXT_WIDTH = 256
DROPOUT = 0.3
RATE = 2e-3
ITEM_RATE = 1e-3
NEGATIVES = 1024
BATCH_EVENTS = 2048
AVERAGING = 0.25
EPOCHS_A_CHECK = 2
PATIENCE = 3
MOST_EPOCHS = 60
FINAL_EPOCHS = 4
# Many events need few passes, so past this many in all, the epochs are fewer.
MOST_EVENTS_SEEN = 16_000_000

Weights = dict[str, Tensor]


class Network(nn.Module):
    """One causal attention block. An item is a projection of its text plus a free part."""

    def __init__(self, item_count: int, text_width: int) -> None:
        super().__init__()
        self.from_text = nn.Linear(text_width, WIDTH, bias=False)
        # Sparse updates keep the cost of a step independent of the catalog's size.
        self.free = nn.Embedding(item_count, WIDTH, sparse=True)
        nn.init.zeros_(self.free.weight)
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(3))
        self.attend = nn.Linear(WIDTH, 3 * WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.feed = nn.Sequential(
            nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH)
        )
        self.drop = nn.Dropout(DROPOUT)

    def forward(self, items: Tensor) -> Tensor:
        """Takes batch x length x width, padded on the right, where the causal mask hides it."""
        state = self.drop(self.norms[0](items))
        heads = self.attend(state).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        query, key, value = heads.unbind()
        mixed = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        state = self.norms[1](state + self.drop(self.merge(mixed.transpose(1, 2).flatten(2))))
        return self.norms[2](state + self.drop(self.feed(state)))


class Trainer:
    """What it gives out is a running average of the weights, which is steadier and ranks better."""

    def __init__(self, text_vectors: np.ndarray, ordered: bool, seed: int) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._ordered = ordered
        self._random = np.random.default_rng(seed)
        torch.manual_seed(seed)
        self._space = TextSpace.of(text_vectors, TEXT_WIDTH, evenness=0.35)
        self._text = torch.from_numpy(self._space.place(text_vectors)).to(self._device)
        self.network = Network(*self._text.shape).to(self._device)
        self._average = _copied(self.network.state_dict())
        dense = [
            weight for name, weight in self.network.named_parameters() if name != "free.weight"
        ]
        self._optimizers = (
            torch.optim.AdamW(dense, RATE),
            torch.optim.SparseAdam([self.network.free.weight], ITEM_RATE),
        )

    def fit(self, histories: Histories, cases: Cases, report: Callable[[str], None]) -> SASRec:
        """Train until `cases` stop improving, and go back to the best point."""
        best_quality, best_weights, waited = -1.0, self._average, 0
        for epoch in range(EPOCHS_A_CHECK, _most_epochs(histories) + 1, EPOCHS_A_CHECK):
            for _ in range(EPOCHS_A_CHECK):
                self._epoch(histories)
            quality = _quality(self.model(), cases)
            report(f"epoch {epoch}, validation NDCG@100 {quality:.4f}")
            waited += 1
            if quality > best_quality:
                best_quality, best_weights, waited = quality, _copied(self._average), 0
            if waited == PATIENCE:
                break
        self._average = best_weights
        self.network.load_state_dict(best_weights)
        return self.model()

    def finish(self, histories: Histories) -> SASRec:
        """Learn the likes that were held out too."""
        for _ in range(min(FINAL_EPOCHS, _most_epochs(histories) // 4)):
            self._epoch(histories)
        return self.model()

    def model(self) -> SASRec:
        weights = _copied(self._average)
        table = self._text @ weights["from_text.weight"].T + weights.pop("free.weight")
        arrays = {name: weight.cpu().numpy() for name, weight in weights.items()}
        return SASRec(arrays, table.cpu().numpy(), self._space)

    def _epoch(self, histories: Histories) -> None:
        if not self._ordered:
            histories = histories.shuffled(self._random)
        for rows, lengths in self._batches(histories):
            self.network.zero_grad()
            self._loss(rows, lengths, histories.item_count).backward()
            for optimizer in self._optimizers:
                optimizer.step()
        for name, weight in self.network.state_dict().items():
            self._average[name].lerp_(weight, AVERAGING)

    def _loss(self, rows: Rows, lengths: Rows, item_count: int) -> Tensor:
        negatives = self._random.choice(item_count, min(NEGATIVES, item_count), replace=False)
        arrays = np.unique(np.concatenate([rows.ravel(), negatives]), return_inverse=True)
        filled = np.arange(1, rows.shape[1]) < lengths[:, None]
        used, places, real = (torch.from_numpy(a).to(self._device) for a in (*arrays, filled))
        vectors = self.network.from_text(self._text[used]) + self.network.free(used)
        sequences, sampled = places[: rows.size].view(rows.shape), places[rows.size :]
        states = self.network(functional.embedding(sequences[:, :-1], vectors))[real]
        right = (states * functional.embedding(sequences[:, 1:][real], vectors)).sum(-1)
        wrong = torch.logsumexp(states @ functional.embedding(sampled, vectors).T, dim=-1)
        return functional.softplus(wrong - right).mean()

    def _batches(self, histories: Histories) -> Iterator[tuple[Rows, Rows]]:
        """Pieces of histories, grouped by length so that little of a batch is padding."""
        pieces = [
            histories.rows[max(start, end - LONGEST_HISTORY - 1) : end]
            for start, stop in zip(histories.starts[:-1], histories.starts[1:], strict=True)
            for end in range(stop, start + 1, -LONGEST_HISTORY)
        ]
        lengths = np.array([len(piece) for piece in pieces])
        order = np.argsort(lengths * self._random.uniform(1, 1.3, len(pieces)))
        # A small data set still gets some tens of steps in an epoch.
        size = int(np.clip(lengths.sum() // 60, 128, BATCH_EVENTS))
        batches = np.split(order, np.flatnonzero(np.diff(np.cumsum(lengths[order]) // size)) + 1)
        for index in self._random.permutation(len(batches)):
            own = lengths[batches[index]]
            rows = np.zeros((len(own), own.max()), np.int64)
            filled = np.arange(own.max()) < own[:, None]
            rows[filled] = np.concatenate([pieces[piece] for piece in batches[index]])
            yield rows, own


def _most_epochs(histories: Histories) -> int:
    return int(np.clip(MOST_EVENTS_SEEN // len(histories.rows), 6, MOST_EPOCHS))


def _copied(weights: Weights) -> Weights:
    return {name: weight.clone() for name, weight in weights.items()}


def _quality(model: SASRec, cases: Cases) -> float:
    # A deep cut is steadier than NDCG@10 on a few hundred cases.
    places = [place_of(target, model.table @ model.encode(seen), seen) for seen, target in cases]
    return float(gains(np.array(places), 100).mean())
