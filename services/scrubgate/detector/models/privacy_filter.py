"""The span model: transformers' weights under a forward pass that packs many texts into one sequence.

The stock pass builds a dense attention matrix and converts every expert to fp32 for each text. This one
computes attention only inside the model's band, and multiplies once per expert for the whole pack.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from transformers import OpenAIPrivacyFilterForTokenClassification

from scrubgate.detector.models.compute import Compute, linear, load_stock
from scrubgate.detector.models.model import StockNetwork
from scrubgate.detector.models.spans import Probabilities

_PACK_TOKENS = 24_576
_BLOCK = 64  # Queries that share one stretch of keys.
_CHUNK = 512  # Rows worked on at a time, so that intermediate results stay in the processor's cache.
_ROW_STEP = 16  # A kernel is compiled and kept for each shape, so an expert's row count is rounded up.


class PrivacyFilter(StockNetwork):
    window = 8192
    margin = 256

    def __init__(self, home: Path, compute: Compute) -> None:
        self.tokenizer = Tokenizer.from_file(str(home / "tokenizer.json"))
        self.tokenizer.encode_special_tokens = True  # A text that spells `<|endoftext|>` stays text.
        self._compute = compute
        # The weights stay mapped from the file as bf16 on the fp32 path too; each is widened as it is used.
        self._stock = load_stock(OpenAIPrivacyFilterForTokenClassification, home, compute, torch.bfloat16)
        self._config = self._stock.config
        self.labels: Sequence[str] = [label for _, label in sorted(self._config.id2label.items())]

    @torch.inference_mode()
    def classify(self, windows: Sequence[Sequence[int]]) -> list[Probabilities]:
        answers = []
        for pack in _packs(windows):
            ends = np.cumsum([len(window) for window in pack])
            answers += np.split(self._forward(pack).cpu().numpy(), ends)[:-1]
        return answers

    def _forward(self, pack: Sequence[Sequence[int]]) -> Tensor:
        body, head, device = self._stock.model, self._stock.score, self._compute.device
        # Filling the last block with one more window lets every block have the same shape.
        pack = [*pack, [self._config.pad_token_id] * (-sum(map(len, pack)) % _BLOCK)]
        ids = torch.tensor(list(chain.from_iterable(pack)), device=device)
        owners = torch.tensor([n for n, window in enumerate(pack) for _ in window], device=device)
        positions = torch.tensor([n for window in pack for n in range(len(window))], device=device)

        # The residual stream and the router are fp32: rounding there changes which experts are chosen.
        hidden = body.embed_tokens(ids).float()
        rotation = torch.complex(*body.rotary_emb(hidden, positions[None]))[0, :, None]
        band = _Band(owners, self._config.sliding_window, self._compute.dtype)
        for layer in body.layers:
            self._add_attention(hidden, layer, rotation, band)
            self._add_experts(hidden, layer)
        return linear(_normed(hidden, body.norm), head.weight, head.bias).softmax(-1)

    def _add_attention(self, hidden: Tensor, layer: Any, rotation: Tensor, band: "_Band") -> None:
        attention = layer.self_attn

        def project(chunk: slice) -> tuple[Tensor, Tensor, Tensor]:
            rows = _normed(hidden[chunk], layer.input_layernorm).to(self._compute.dtype)
            query, key, value = (
                linear(rows, part.weight, part.bias).view(len(rows), -1, attention.head_dim)
                for part in (attention.q_proj, attention.k_proj, attention.v_proj)
            )
            turn = rotation[chunk] * attention.scaling
            return _rotated(query, turn), _rotated(key, turn), value

        chunks = _chunks(len(hidden))
        queries, keys, values = zip(*self._compute.map(project, chunks), strict=True)
        zeros = torch.zeros_like(keys[0][:1])
        all_keys, all_values = torch.cat([*keys, zeros]), torch.cat([*values, zeros])

        def attend(n: int) -> Tensor:
            mixed = band.attend(chunks[n], queries[n], all_keys, all_values, attention.sinks)
            return linear(mixed, attention.o_proj.weight, attention.o_proj.bias)

        for chunk, output in zip(chunks, self._compute.map(attend, range(len(chunks))), strict=True):
            hidden[chunk] += output

    def _add_experts(self, hidden: Tensor, layer: Any) -> None:
        router, experts = layer.mlp.router, layer.mlp.experts
        inputs = torch.empty_like(hidden, dtype=self._compute.dtype)

        def route(chunk: slice) -> tuple[Tensor, Tensor]:
            inputs[chunk] = rows = _normed(hidden[chunk], layer.post_attention_layernorm)
            best, chosen = linear(rows, router.weight, router.bias).topk(router.top_k)
            return best.softmax(-1).flatten(), chosen.flatten()

        routes = self._compute.map(route, _chunks(len(hidden)))
        shares, chosen = map(torch.cat, zip(*routes, strict=True))
        by_expert = torch.split(chosen.argsort(stable=True), chosen.bincount().tolist())
        tasks = [(n, picks[chunk]) for n, picks in enumerate(by_expert) for chunk in _chunks(len(picks))]

        def consult(task: tuple[int, Tensor]) -> tuple[Tensor, Tensor]:
            expert, picks = task
            tokens = picks // router.top_k
            rows = inputs.index_select(0, functional.pad(tokens, (0, -len(tokens) % _ROW_STEP)))
            output = _expert_output(experts, expert, rows)[: len(tokens)]
            return tokens, output.float().mul_(shares[picks, None])

        # Added here, in a fixed order, so that the sums do not depend on which thread finishes first.
        for tokens, output in self._compute.map(consult, tasks):
            hidden.index_add_(0, tokens, output)


class _Band:
    """Attention in blocks: a token sees those of its own window within `reach`, and its head's sink."""

    def __init__(self, owners: Tensor, reach: int, dtype: torch.dtype) -> None:
        length = len(owners)
        queries = torch.arange(length, device=owners.device).view(-1, _BLOCK)
        # One key more than the block can reach: its place is the sink's.
        keys = queries[:, :1] + torch.arange(-reach, _BLOCK + reach + 1, device=owners.device)
        near = (queries[0, :, None] - keys[0]).abs() <= reach
        # Row `length` is all zeros and belongs to no window. It stands for the sink and for beyond each end.
        keys[(keys < 0) | (keys >= length)] = keys[:, -1] = length
        own = owners[queries][:, :, None] == functional.pad(owners, (0, 1), value=-1)[keys][:, None]
        self._keys = keys
        self._bias = torch.full_like(own, -torch.inf, dtype=dtype).masked_fill_(near & own, 0)

    def attend(self, chunk: slice, queries: Tensor, keys: Tensor, values: Tensor, sinks: Tensor) -> Tensor:
        blocks = slice(chunk.start // _BLOCK, chunk.stop // _BLOCK)
        stretch = self._keys[blocks]
        key_heads, width = keys.shape[1:]
        # Query heads that share a key head go through one product: block, key head, query, width.
        grouped = (
            torch.unflatten(queries, 0, (-1, _BLOCK))
            .transpose(1, 2)
            .reshape(len(stretch), key_heads, -1, width)
        )
        scores = grouped @ keys[stretch].permute(0, 2, 3, 1)
        by_head = scores.view(len(stretch), len(sinks), _BLOCK, -1)
        by_head += self._bias[blocks, None]
        by_head[..., -1] = sinks[:, None]
        mixed = scores.softmax(-1) @ values[stretch].transpose(1, 2)
        return mixed.view(len(stretch), -1, _BLOCK, width).transpose(1, 2).reshape(len(queries), -1)


def _chunks(length: int) -> list[slice]:
    return [slice(start, start + _CHUNK) for start in range(0, length, _CHUNK)]


def _packs(windows: Sequence[Sequence[int]]) -> Iterator[Sequence[Sequence[int]]]:
    first = size = 0
    for n, window in enumerate(windows):
        if size + len(window) > _PACK_TOKENS:
            yield windows[first:n]
            first, size = n, 0
        size += len(window)
    if size:
        yield windows[first:]


def _normed(rows: Tensor, norm: Any) -> Tensor:
    return functional.rms_norm(rows, norm.weight.shape, norm.weight.float(), norm.variance_epsilon)


def _rotated(heads: Tensor, rotation: Tensor) -> Tensor:
    """The rotary position embedding: neighbouring channels form a complex number, which is turned."""
    pairs = torch.view_as_complex(torch.unflatten(heads.float(), -1, (-1, 2)))
    return torch.view_as_real(pairs * rotation).flatten(-2).to(heads.dtype)


def _expert_output(experts: Any, expert: int, rows: Tensor) -> Tensor:
    gate, up = linear(rows, experts.gate_up_proj[expert].T, experts.gate_up_proj_bias[expert]).chunk(2, -1)
    gate = gate.clamp(max=experts.limit)
    gated = (gate * experts.alpha).sigmoid_().mul_(gate).mul_(up.clamp(-experts.limit, experts.limit).add_(1))
    return linear(gated, experts.down_proj[expert].T, experts.down_proj_bias[expert])
