"""Fine-tunes the first layers of a small sentence encoder to label tokens."""

import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import BertForTokenClassification

from scrubgate.detector.models.small import LABELS, LOOKS, Encoder
from training.export import Weights
from training.windows import IGNORED, Window

LAYERS = 4
_SHARE_TOKENS = 1024  # What one core works on in a step.
_SHARES = 2  # Fixed, so that the result does not depend on the machine's cores.
_RATE, _RATE_OF_NEW_PARTS, _WARM_UP = 2.5e-4, 1e-3, 0.04


def fitted(base: Path, encoder: Encoder, passes: Sequence[list[Window]], seed: int) -> dict[str, Weights]:
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    network = _untrained(base)
    learned = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    is_new = {name: "classifier" in name or "token_type" in name for name in learned}
    optimiser = torch.optim.AdamW(
        [
            {"params": [learned[name] for name in learned if is_new[name] == new], "lr": rate}
            for new, rate in ((False, _RATE), (True, _RATE_OF_NEW_PARTS))
        ],
        fused=True,
    )
    chance = random.Random(seed)
    shares = [share for windows in passes for share in _shares(windows, chance)]
    steps = len(shares) // _SHARES
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
    )

    def gradients(share: list[Window]) -> tuple[torch.Tensor, ...]:
        loss = _loss(network, encoder, share)
        return loss.detach(), *torch.autograd.grad(loss, list(learned.values()))

    recent = 0.0
    with ThreadPoolExecutor(_SHARES) as pool:
        for step in range(steps):
            results = pool.map(gradients, shares[step * _SHARES : (step + 1) * _SHARES])
            loss, *sums = (first.add_(second) for first, second in zip(*results, strict=True))
            for weight, gradient in zip(learned.values(), sums, strict=True):
                weight.grad = gradient
            torch.nn.utils.clip_grad_norm_(learned.values(), 2.0)
            optimiser.step()
            schedule.step()
            recent += float(loss) / _SHARES
            if step % 100 == 99:
                print(f"step {step + 1} of {steps}: loss {recent / 100:.4f}", flush=True)
                recent = 0
    return {name: weight.numpy() for name, weight in network.state_dict().items()}


def _untrained(base: Path) -> Any:
    # With so few passes, dropout only costs time.
    network = BertForTokenClassification.from_pretrained(
        base,
        num_labels=len(LABELS),
        num_hidden_layers=LAYERS,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
        attn_implementation="eager",
    )
    embeddings = network.bert.embeddings
    # Left as they are, the words that training never shows stay comparable with those that it does.
    embeddings.word_embeddings.requires_grad_(False)
    plain = embeddings.token_type_embeddings.weight.data[0]
    embeddings.token_type_embeddings = torch.nn.Embedding.from_pretrained(
        plain.repeat(LOOKS, 1), freeze=False
    )  # type: ignore[no-untyped-call]
    return network


def _shares(windows: list[Window], chance: random.Random) -> list[list[Window]]:
    """Windows of like length, in random order."""
    ordered = sorted(windows, key=lambda window: (-len(window[0]), chance.random()))
    shares, start = [], 0
    while start < len(ordered):
        count = _SHARE_TOKENS // _padded(len(ordered[start][0]))
        shares.append(ordered[start : start + count])
        start += count
    chance.shuffle(shares)
    return shares


def _padded(tokens: int) -> int:
    """With the two marks around it, and rounded up: a kernel is compiled for each shape."""
    return -(-(tokens + 2) // 4) * 4


def _loss(network: Any, encoder: Encoder, share: list[Window]) -> torch.Tensor:
    shape = len(share), _padded(len(share[0][0]))
    ids, looks, labels = np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.full(shape, IGNORED)
    for row, (tokens, wanted) in enumerate(share):
        ids[row, : len(tokens) + 2], looks[row, : len(tokens) + 2] = encoder.inputs(tokens)
        labels[row, 1 : len(tokens) + 1] = wanted
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
        logits = network(
            input_ids=torch.from_numpy(ids),
            token_type_ids=torch.from_numpy(looks),
            attention_mask=torch.from_numpy(ids > 0),
        ).logits
    total = torch.nn.functional.cross_entropy(
        logits.float().flatten(0, 1), torch.from_numpy(labels).flatten(), reduction="sum"
    )
    return total / _SHARE_TOKENS
