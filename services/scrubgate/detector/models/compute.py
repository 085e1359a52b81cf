"""Where the networks run, in what precision, and how their weights get there."""

import os
import platform
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self, TypeVar

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional
from transformers.utils import logging

# torch sends fp32 products to MKL, which runs at half of oneDNN's speed on AMD processors.
_ONEDNN = platform.machine() == "x86_64" and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]


_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Compute:
    def __init__(self, device: str, dtype: torch.dtype) -> None:
        self.device = device
        self.dtype = dtype
        # The operations are small, so one item a core beats torch's threads inside each operation,
        # which also spin while they wait for a core that another service is using.
        torch.set_num_threads(1)
        self._pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)) if device == "cpu" else 1)

    @classmethod
    def best(cls) -> Self:
        if torch.cuda.is_available():
            device, has_bf16 = "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            device, has_bf16 = "cpu", torch.cpu._is_avx512_bf16_supported()
        return cls(device, torch.bfloat16 if has_bf16 else torch.float32)

    def map(self, work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
        """Results in the order of `items`, worked out side by side."""
        return self._pool.map(torch.inference_mode()(work), items)


def load_stock(architecture: Any, home: Path, compute: Compute, dtype: torch.dtype) -> Any:
    """Build the transformers model from the two pinned files; given the folder, it would read others too."""
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    config = architecture.config_class.from_json_file(home / "config.json")
    weights = load_file(home / "model.safetensors")
    # On a CPU, plain products are about twice as quick as torch's fused attention.
    model = architecture.from_pretrained(
        None, config=config, state_dict=weights, dtype=dtype, attn_implementation="eager"
    )
    return model.requires_grad_(False).to(compute.device)


def linear(rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`rows @ weight.T + bias`, in the precision of `rows`."""
    weight, bias = weight.to(rows.dtype), bias.to(rows.dtype)
    if _ONEDNN and rows.is_cpu:
        product: Tensor = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
        return product
    return functional.linear(rows, weight, bias)


class FastLinear(torch.nn.Module):
    """Stands in for a `torch.nn.Linear`, with the weights laid out once as the processor wants them."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.data
        self._weight = (
            torch.ops.mkldnn._reorder_linear_weight(weight, 1024) if _ONEDNN and weight.is_cpu else weight
        )
        self._bias = layer.bias.data

    def forward(self, rows: Tensor) -> Tensor:
        return linear(rows, self._weight, self._bias)
