"""threatsift's training steps, written as a PyTorch user would. Each module maps padded ids to a loss."""

import time
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM, AutoModelForSequenceClassification

MASK, EPSILON = 4, 0.036


def any_labels(ids: Tensor) -> Tensor:
    return torch.arange(len(ids), device=ids.device) % 2


class Classifier(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model = AutoModelForSequenceClassification.from_pretrained(folder).train()

    def forward(self, ids: Tensor) -> Tensor:
        return self.model(ids, attention_mask=ids != 0, labels=any_labels(ids)).loss


class Pretrainer(nn.Module):
    """Only the masked tokens go through the decoder, as in threatsift."""

    def __init__(self, folder: Path, all_objectives: bool) -> None:
        super().__init__()
        self.model = AutoModelForMaskedLM.from_pretrained(folder).train()
        self.all_objectives = all_objectives

    def encode(self, ids: Tensor, perturbation: Tensor | float = 0.0) -> Tensor:
        embedded = self.model.bert.embeddings(ids) + perturbation
        return self.model.bert.encoder(
            embedded, attention_mask=(ids != 0)[:, None, None, :]
        ).last_hidden_state

    def forward(self, ids: Tensor) -> Tensor:
        chosen = (torch.rand(ids.shape, device=ids.device) < 0.15) & (ids > MASK)
        masked, width = ids.masked_fill(chosen, MASK), self.model.config.hidden_size

        def guess(perturbation: Tensor | float) -> Tensor:
            return self.model.cls(self.encode(masked, perturbation)[chosen]).float().log_softmax(-1)

        def divergence(perturbation: Tensor) -> Tensor:
            return F.kl_div(guess(perturbation), clean.detach(), log_target=True, reduction="batchmean")

        def nt_xent(perturbation: Tensor) -> Tensor:
            units = F.normalize(self.encode(masked.repeat(2, 1), perturbation)[:, 0])
            similarity = units @ units.T / 0.1 - 1e4 * torch.eye(len(units), device=ids.device)
            return F.cross_entropy(similarity, torch.arange(len(units), device=ids.device).roll(len(ids)))

        clean = guess(0.0)
        loss = F.nll_loss(clean, ids[chosen])
        if not self.all_objectives:
            return loss
        noise = (EPSILON * torch.randn(*ids.shape, width, device=ids.device).sign()).requires_grad_()
        ascent = EPSILON * width**0.5 * F.normalize(torch.autograd.grad(divergence(noise), noise)[0], dim=-1)
        still = torch.zeros(2 * len(ids), ids.shape[1], width, device=ids.device, requires_grad=True)
        fast_sign = EPSILON * torch.autograd.grad(nt_xent(still), still)[0].sign()
        return loss + 10 * divergence(ascent) + nt_xent(fast_sign)


class TextCnn(nn.Module):
    def __init__(self, pieces: int) -> None:
        super().__init__()
        self.embedding, self.classifier = nn.Embedding(pieces, 128), nn.Linear(300, 2)
        self.convolutions = nn.ModuleList(nn.Conv1d(128, 100, width) for width in (3, 4, 5))

    def forward(self, ids: Tensor) -> Tensor:
        tokens = self.embedding(F.pad(ids, (0, max(0, 5 - ids.shape[1])))).transpose(1, 2)
        pooled = torch.cat([convolution(tokens).max(2).values.relu() for convolution in self.convolutions], 1)
        return F.cross_entropy(self.classifier(F.dropout(pooled, 0.5)), any_labels(ids))


class BiLstm(nn.Module):
    def __init__(self, pieces: int) -> None:
        super().__init__()
        self.embedding, self.classifier = nn.Embedding(pieces, 128), nn.Linear(256, 2)
        self.lstm = nn.LSTM(128, 128, bidirectional=True)

    def forward(self, ids: Tensor) -> Tensor:
        lengths = (ids != 0).sum(1)
        packed = nn.utils.rnn.pack_padded_sequence(self.embedding(ids), lengths, True, enforce_sorted=False)
        final = torch.cat(list(self.lstm(packed)[1][0]), 1)
        return F.cross_entropy(self.classifier(F.dropout(final, 0.1)), any_labels(ids))


def seconds_to_train(peer: nn.Module, batches: list[Tensor], bf16: bool) -> float:
    """With fused AdamW and clipping, after one step that is not timed. Reading a weight waits for a GPU."""
    optimiser = torch.optim.AdamW(peer.parameters(), lr=1e-4, fused=True)

    def step(ids: Tensor) -> None:
        with torch.autocast(ids.device.type, torch.bfloat16, enabled=bf16):
            loss = peer(ids)
        loss.backward()
        nn.utils.clip_grad_norm_(peer.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()

    step(batches[0])
    next(peer.parameters()).sum().item()
    start = time.perf_counter()
    for ids in batches:
        step(ids)
    next(peer.parameters()).sum().item()
    return time.perf_counter() - start
