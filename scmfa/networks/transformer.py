"""The layers that DINOv2 and both of SigLIP's towers are made of."""

from dataclasses import dataclass

import numpy as np

from scmfa.networks.architecture import Architecture
from scmfa.networks.checkpoint import Checkpoint
from scmfa.networks.graph import Graph
from scmfa.networks.products import product

# A layer's norm, its query, key and value, its attention's output, and its second norm, as each publisher names them.
_NAMES = {
    "dinov2": ("norm1", "attention.attention.", ("query", "key", "value"), "attention.output.dense", "norm2"),
    "siglip": ("layer_norm1", "self_attn.", ("q_proj", "k_proj", "v_proj"), "self_attn.out_proj", "layer_norm2"),
}


@dataclass
class Transformer:
    """Adds a checkpoint's layers to a graph. Each `x` names tokens (batch, n, width), and `name` prefixes keys."""

    graph: Graph
    checkpoint: Checkpoint
    architecture: Architecture
    arithmetic: str

    def norm(self, x: str, name: str) -> str:
        """Layer normalisation."""
        gain, bias = self.parameters(name)
        return self.graph("LayerNormalization", x, gain, bias, epsilon=self.architecture.epsilon)

    def linear(self, x: str, name: str, scale: np.ndarray | float = 1.0) -> str:
        """A linear layer, with each output multiplied by `scale`."""
        weight, bias = self.parameters(name)
        return self.graph("Add", product(self.graph, x, weight.T * scale, self.arithmetic), bias * scale)

    def attend(self, x: str, name: str, bias: str = "") -> tuple[str, str]:
        """The first half of a layer, and its keys. `bias` (batch, 1, n, n) is added to the attention's logits."""
        graph, shape = self.graph, self.architecture
        norm, prefix, parts, output, _ = _NAMES[shape.kind]
        names = [f"{name}.{prefix}{part}" for part in parts]
        weight = np.concatenate([self.checkpoint.tensor(f"{part}.weight") for part in names])
        joined = product(graph, self.norm(x, f"{name}.{norm}"), weight.T, self.arithmetic)
        if shape.qkv_bias:
            joined = graph("Add", joined, np.concatenate([self.checkpoint.tensor(f"{part}.bias") for part in names]))
        queries, keys, values = graph.several(3, "Split", joined, axis=-1, num_outputs=3)
        mixed = graph("MultiHeadAttention", queries, keys, values, "", "", bias, num_heads=shape.heads)
        return graph("Add", x, self.linear(mixed, f"{name}.{output}", self._layer_scale(name, 1))), keys

    def feed_forward(self, x: str, name: str, norm: str = "") -> str:
        """The second half of a layer."""
        graph, shape = self.graph, self.architecture
        hidden = self.norm(x, f"{name}.{norm or _NAMES[shape.kind][-1]}")
        if shape.swiglu:
            both = self.linear(hidden, f"{name}.mlp.weights_in")
            gate, value = graph.several(2, "Split", both, axis=-1, num_outputs=2)
            hidden, output = graph("Mul", graph("Mul", gate, graph("Sigmoid", gate)), value), "weights_out"
        else:
            weight, bias = self.parameters(f"{name}.mlp.fc1")
            hidden = product(graph, hidden, weight.T, self.arithmetic)
            hidden, output = graph("BiasGelu" if shape.exact_gelu else "FastGelu", hidden, bias), "fc2"
        return graph("Add", x, self.linear(hidden, f"{name}.mlp.{output}", self._layer_scale(name, 2)))

    def parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.checkpoint.tensor(f"{name}.weight"), self.checkpoint.tensor(f"{name}.bias")

    def _layer_scale(self, name: str, half: int) -> np.ndarray | float:
        is_dino = self.architecture.kind == "dinov2"
        return self.checkpoint.tensor(f"{name}.layer_scale{half}.lambda1") if is_dino else 1.0
