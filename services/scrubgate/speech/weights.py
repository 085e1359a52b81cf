"""Whisper's published weights, as the int8 files that CTranslate2 loads.

CTranslate2's own converter needs torch. Its file format is versioned, and newer releases read older versions.
"""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

_FORMAT_VERSION, _WHISPER_REVISION, _GELU = 6, 3, 3
_TYPES = ("float32", "int8", "int16")

Variable = tuple[str, NDArray[Any] | np.generic]


def converted(home: Path) -> dict[str, bytes]:
    """The files, by name."""
    shape = json.loads((home / "config.json").read_bytes())
    generation = json.loads((home / "generation_config.json").read_bytes())
    tokenizer = (home / "tokenizer.json").read_bytes()
    tokens = Tokenizer.from_buffer(tokenizer).get_vocab()
    config = {
        "suppress_ids": generation["suppress_tokens"],
        "suppress_ids_begin": generation["begin_suppress_tokens"],
        "alignment_heads": generation["alignment_heads"],
        "lang_ids": sorted(generation["lang_to_id"].values()),
    }
    return {
        "model.bin": _serialized(list(_Weights(home).variables(shape))),
        "config.json": json.dumps(config).encode(),
        "vocabulary.json": json.dumps(sorted(tokens, key=tokens.__getitem__)).encode(),
        "tokenizer.json": tokenizer,
    }


class _Weights:
    def __init__(self, home: Path) -> None:
        self._file: Any = safe_open(home / "model.safetensors", "numpy")

    def _tensor(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._file.get_tensor(f"model.{name}"))

    def variables(self, shape: dict[str, int]) -> Iterator[Variable]:
        for side in ("encoder", "decoder"):
            yield f"{side}/num_heads", np.int16(shape[f"{side}_attention_heads"])
            yield f"{side}/position_encodings/encodings", self._tensor(f"{side}.embed_positions.weight")
            yield from self._norm(f"{side}/layer_norm", f"{side}.layer_norm")
            for number in range(shape[f"{side}_layers"]):
                yield from self._layer(f"{side}/layer_{number}", f"{side}.layers.{number}")
        for name in ("conv1", "conv2"):
            yield from (
                (f"encoder/{name}/{part}", self._tensor(f"encoder.{name}.{part}"))
                for part in ("weight", "bias")
            )
        yield "decoder/activation", np.int8(_GELU)
        yield "decoder/pre_norm", np.int8(True)
        yield "decoder/scale_embeddings", np.int8(False)
        for part, tensor in _quantized(self._tensor("decoder.embed_tokens.weight")):
            yield f"decoder/embeddings/{part}", tensor
            yield f"decoder/projection/{part}", tensor

    def _layer(self, ours: str, theirs: str) -> Iterator[Variable]:
        blocks = [
            ("self_attention", "self_attn_layer_norm", "self_attn.", ["q_proj k_proj v_proj", "out_proj"]),
            ("ffn", "final_layer_norm", "", ["fc1", "fc2"]),
            (
                "attention",
                "encoder_attn_layer_norm",
                "encoder_attn.",
                ["q_proj", "k_proj v_proj", "out_proj"],
            ),
        ]
        for block, norm, prefix, linears in blocks if ours.startswith("decoder") else blocks[:2]:
            yield from self._norm(f"{ours}/{block}/layer_norm", f"{theirs}.{norm}")
            for number, fused in enumerate(linears):
                parts = [f"{theirs}.{prefix}{name}" for name in fused.split()]
                yield from self._linear(f"{ours}/{block}/linear_{number}", parts)

    def _norm(self, ours: str, theirs: str) -> Iterator[Variable]:
        yield f"{ours}/gamma", self._tensor(f"{theirs}.weight")
        yield f"{ours}/beta", self._tensor(f"{theirs}.bias")

    def _linear(self, ours: str, parts: list[str]) -> Iterator[Variable]:
        weights = [self._tensor(f"{part}.weight") for part in parts]
        no_bias = np.zeros(len(weights[0]), np.float32)
        yield from ((f"{ours}/{part}", tensor) for part, tensor in _quantized(np.concatenate(weights)))
        yield (
            f"{ours}/bias",
            np.concatenate([no_bias if "k_proj" in part else self._tensor(f"{part}.bias") for part in parts]),
        )


def _quantized(weight: NDArray[np.float32]) -> list[Variable]:
    scale = 127 / np.maximum(weight.max(axis=1), -weight.min(axis=1)).clip(1e-12)
    weight *= scale[:, None]
    return [("weight", np.rint(weight, out=weight).astype(np.int8)), ("weight_scale", scale)]


def _serialized(variables: list[Variable]) -> bytes:
    parts: list[bytes | memoryview] = [struct.pack("I", _FORMAT_VERSION), _string("WhisperSpec")]
    parts.append(struct.pack("II", _WHISPER_REVISION, len(variables)))
    for name, value in variables:
        kind = _TYPES.index(value.dtype.name)
        header = struct.pack(f"=B{value.ndim}IBI", value.ndim, *value.shape, kind, value.nbytes)
        parts += [_string(name), header, np.ascontiguousarray(value).data]
    return b"".join([*parts, struct.pack("I", 0)])  # No aliases.


def _string(text: str) -> bytes:
    return struct.pack("H", len(text) + 1) + text.encode() + b"\0"
