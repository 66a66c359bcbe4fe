"""The whole graphs: an image tower, and SigLIP's text tower."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from scmfa.networks.checkpoint import Checkpoint
from scmfa.networks.graph import FLOAT, Graph
from scmfa.networks.merging import merge_tokens
from scmfa.networks.transformer import Transformer

_COLOURS = {"dinov2": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)), "siglip": ((0.5,) * 3, (0.5,) * 3)}


def write_tower(path: Path, checkpoint: Checkpoint, tower: str, arithmetic: str, merge: int) -> None:
    """Write the graph of the "image" or "text" tower to `path`, and its weights beside it."""
    with path.with_suffix(".weights").open("wb") as weights:
        layers = Transformer(Graph(weights), checkpoint, checkpoint.towers[tower], arithmetic)
        if tower == "text":
            outputs = _siglip_text(layers)
        else:
            outputs = _dinov2(layers) if layers.architecture.kind == "dinov2" else _siglip_image(layers, merge)
        layers.graph.save(path, outputs)


def _dinov2(layers: Transformer) -> list[str]:
    """From pixels (batch, h, w, 3) to the pooled output (batch, width) and statistics (batch, layers, 3 * width)."""
    graph, shape, tensor = layers.graph, layers.architecture, layers.checkpoint.tensor
    grid = _patches(layers, "embeddings.patch_embeddings.projection", ["rows", "columns"])
    positions = tensor("embeddings.position_embeddings")[0]
    side = math.isqrt(len(positions) - 1)
    size = graph("Concat", [1, shape.width], graph("Shape", grid, start=2), axis=0)
    # Resize's defaults, half-pixel centres and a coefficient of -0.75, are those of torch's bicubic interpolation.
    resized = graph("Resize", positions[1:].T.reshape(1, -1, side, side), "", "", size, mode="cubic")
    one_each = graph("Concat", graph("Shape", grid, end=1), [1, 1], axis=0)
    first = graph("Expand", tensor("embeddings.cls_token") + positions[0], one_each)
    x = graph("Concat", first, _tokens(graph, graph("Add", grid, resized)), axis=1)
    statistics = []
    for layer in range(shape.layers):
        name = f"encoder.layer.{layer}"
        x = layers.feed_forward(layers.attend(x, name)[0], name)
        normalised = _normalised(layers, x)
        first, patches = (graph("Slice", normalised, [start], [end], [1]) for start, end in ((0, 1), (1, 2**31)))
        statistics.append(graph("Concat", first, *_moments(graph, patches, _ones(graph, patches)), axis=2))
    return [layers.norm(graph("Gather", x, 0, axis=1), "layernorm"), graph("Concat", *statistics, axis=1)]


def _siglip_image(layers: Transformer, merge: int) -> list[str]:
    """From pixels (batch, side, side, 3) to the pooled output (batch, width) and statistics (batch, layers, 2 * width).

    Each layer of the upper two thirds merges `merge` tokens into others. A token then counts, in attention and in the
    statistics, as often as the patches that it stands for. The same saving in the lower third, where tokens still
    differ by their brushwork, moves the vectors twice as far.
    """
    graph, shape = layers.graph, layers.architecture
    x = _tokens(graph, _patches(layers, "vision_model.embeddings.patch_embedding", [shape.side] * 2))
    x = graph("Add", x, layers.checkpoint.tensor("vision_model.embeddings.position_embedding.weight"))
    tokens, sizes, bias, statistics = (shape.side // shape.patch) ** 2, _ones(graph, x), "", []
    for layer in range(shape.layers):
        name = f"vision_model.encoder.layers.{layer}"
        x, keys = layers.attend(x, name, bias)
        if layer >= shape.layers // 3 and (count := min(merge, (tokens - 1) // 2)):
            keys = graph("ReduceSum", graph("Reshape", keys, [0, 0, shape.heads, -1]), [2], keepdims=0)
            x, sizes = merge_tokens(graph, x, sizes, keys, tokens, count)
            tokens -= count
            bias = graph("Expand", graph("Reshape", graph("Log", sizes), [0, 1, 1, -1]), [1, 1, tokens, 1])
        x = layers.feed_forward(x, name)
        statistics.append(graph("Concat", *_moments(graph, _normalised(layers, x), sizes), axis=2))
    pooled = _attention_pool(layers, layers.norm(x, "vision_model.post_layernorm"), sizes)
    return [pooled, graph("Concat", *statistics, axis=1)]


def _siglip_text(layers: Transformer) -> list[str]:
    """From rows of the token table (batch, length, width) to the texts' vectors (batch, width)."""
    graph, shape = layers.graph, layers.architecture
    x = graph.input("input", np.float32, ["batch", "length", shape.width])
    for layer in range(shape.layers):
        name = f"text_model.encoder.layers.{layer}"
        x = layers.feed_forward(layers.attend(x, name)[0], name)
    last = layers.norm(graph("Gather", x, -1, axis=1), "text_model.final_layer_norm")
    return [replace(layers, arithmetic="float32").linear(last, "text_model.head")]


def _patches(layers: Transformer, name: str, size: list[int | str]) -> str:
    """The graph's input, embedded as a grid (batch, width, rows, columns)."""
    graph, shape = layers.graph, layers.architecture
    mean, deviation = 255 * np.array(_COLOURS[shape.kind])[..., None, None]
    pixels = graph("Cast", graph.input("input", np.uint8, ["batch", *size, 3]), to=FLOAT)
    pixels = graph("Div", graph("Sub", graph("Transpose", pixels, perm=[0, 3, 1, 2]), mean), deviation)
    return graph("Conv", pixels, *layers.parameters(name), strides=[shape.patch] * 2)


def _attention_pool(layers: Transformer, x: str, sizes: str) -> str:
    """SigLIP's head. Its one query is a constant, so no token needs a key or a value of its own."""
    graph, shape, name = layers.graph, layers.architecture, "vision_model.head"
    tensor, exact = layers.checkpoint.tensor, replace(layers, arithmetic="float32")
    to_query, to_key, to_value = tensor(f"{name}.attention.in_proj_weight").reshape(3, shape.heads, -1, shape.width)
    query_bias, _, value_bias = tensor(f"{name}.attention.in_proj_bias").reshape(3, shape.heads, -1)
    query = to_query @ tensor(f"{name}.probe").ravel() + query_bias
    to_logits = np.einsum("hk,hkw->wh", query, to_key) / math.sqrt(query.shape[1])
    logits = graph("Add", graph("MatMul", x, to_logits), graph("Log", sizes))
    means = graph("MatMul", graph("Softmax", graph("Transpose", logits, perm=[0, 2, 1])), x)
    values = graph("MatMul", graph("Unsqueeze", means, [2]), to_value.transpose(0, 2, 1))
    x = exact.linear(graph("Add", graph("Flatten", values), value_bias.ravel()), f"{name}.attention.out_proj")
    return exact.feed_forward(x, name, norm="layernorm")


def _moments(graph: Graph, x: str, sizes: str) -> tuple[str, str]:
    """The weighted mean and deviation (batch, 1, width) of tokens."""
    shares = graph("Transpose", graph("Div", sizes, graph("ReduceSum", sizes, [1])), perm=[0, 2, 1])
    mean = graph("MatMul", shares, x)
    centred = graph("Sub", x, mean)
    return mean, graph("Sqrt", graph("MatMul", shares, graph("Mul", centred, centred)))


def _normalised(layers: Transformer, x: str) -> str:
    return layers.graph("LayerNormalization", x, np.ones(layers.architecture.width), epsilon=1e-5)


def _tokens(graph: Graph, grid: str) -> str:
    return graph("Transpose", graph("Reshape", grid, [0, 0, -1]), perm=[0, 2, 1])


def _ones(graph: Graph, x: str) -> str:
    return graph("Expand", 1.0, graph("Concat", graph("Shape", x, end=2), [1], axis=0))
