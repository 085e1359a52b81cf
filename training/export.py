"""Writes the trained encoder as an ONNX graph of 8-bit weights, which reads one window at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = NDArray[np.float32]

_RUNTIME = "com.microsoft"
# Seven bits: without VNNI, a processor adds two products of 8 bits in 16, which can overflow.
_PRODUCT_RANGE, _TABLE_RANGE = 63, 127
_EPSILON = 1e-12


def exported(weights: Mapping[str, Weights], layers: int, heads: int) -> bytes:
    """`weights` are those of a `BertForTokenClassification`."""
    graph = _Graph(weights)
    hidden = graph.embeddings()
    for layer in range(layers):
        name = f"bert.encoder.layer.{layer}"
        mixed = graph.product(
            graph.attention(hidden, f"{name}.attention.self", heads), f"{name}.attention.output.dense"
        )
        hidden = graph.add_and_norm(mixed, hidden, f"{name}.attention.output.LayerNorm")
        wide = graph.node("FastGelu", graph.product(hidden, f"{name}.intermediate.dense"), domain=_RUNTIME)
        hidden = graph.add_and_norm(
            graph.product(wide, f"{name}.output.dense"), hidden, f"{name}.output.LayerNorm"
        )
    logits = graph.node("MatMul", hidden, graph.constant(weights["classifier.weight"].T))
    output = graph.node("Softmax", graph.node("Add", logits, graph.constant(weights["classifier.bias"])))
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "small",
            [
                helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
                for name in ("ids", "looks", "places")
            ],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, "tokens", None])],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=8,
    )
    content: bytes = model.SerializeToString()
    return content


class _Graph:
    def __init__(self, weights: Mapping[str, Weights]) -> None:
        self._weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), f"w{len(self.constants)}"))
        return self.constants[-1].name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def embeddings(self) -> str:
        def table(name: str) -> Weights:
            return self._weights[f"bert.embeddings.{name}_embeddings.weight"]

        steps, scales = _rounded(table("word"), _TABLE_RANGE)
        rows = self.node("Cast", self.node("Gather", self.constant(steps), "ids"), to=TensorProto.FLOAT)
        words = self.node("Mul", rows, self.node("Gather", self.constant(scales[:, None]), "ids"))
        looks = self.node("Gather", self.constant(table("token_type")), "looks")
        places = self.node("Gather", self.constant(table("position")), "places")
        return self.add_and_norm(words, self.node("Add", looks, places), "bert.embeddings.LayerNorm")

    def attention(self, hidden: str, name: str, heads: int) -> str:
        parts = (self.product(hidden, f"{name}.{part}") for part in ("query", "key", "value"))
        return self.node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)

    def product(self, rows: str, name: str) -> str:
        steps, scales = _rounded(self._weights[f"{name}.weight"], _PRODUCT_RANGE)
        weight, scale, bias = (
            self.constant(steps.T),
            self.constant(scales),
            self.constant(self._weights[f"{name}.bias"]),
        )
        return self.node("DynamicQuantizeMatMul", rows, weight, scale, "", bias, domain=_RUNTIME)

    def add_and_norm(self, rows: str, residual: str, name: str) -> str:
        scale, shift = (self.constant(self._weights[f"{name}.{part}"]) for part in ("weight", "bias"))
        return self.node(
            "LayerNormalization", self.node("Add", rows, residual), scale, shift, epsilon=_EPSILON
        )


def _rounded(matrix: Weights, limit: int) -> tuple[NDArray[np.int8], Weights]:
    """Whole numbers, and a scale for each row."""
    scales = (np.abs(matrix).max(axis=1).clip(1e-8) / limit).astype(np.float32)
    return np.round(matrix / scales[:, None]).astype(np.int8), scales
