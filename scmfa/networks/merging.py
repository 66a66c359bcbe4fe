"""Token merging (Bolya et al., "Token Merging: Your ViT But Faster", 2023)."""

import numpy as np

from scmfa.networks.graph import FLOAT, Graph


def merge_tokens(graph: Graph, x: str, sizes: str, keys: str, tokens: int, count: int) -> tuple[str, str]:
    """Average the `count` even tokens that are most like an odd token into that token.

    Parameters
    ----------
    x, sizes, keys : str
        The tokens (batch, tokens, width), how many patches each stands for (batch, tokens, 1), and the vectors
        (batch, tokens, k) whose cosines say how alike they are.
    tokens, count : int
        How many tokens there are, and how many go: at most half.

    Returns
    -------
    x, sizes : str
        The same for the `tokens - count` that are left.
    """

    def halves(values: str) -> list[str]:
        return [graph("Gather", values, np.arange(first, tokens, 2), axis=1) for first in (0, 1)]

    def pick(values: str, rows: str) -> str:
        return graph("GatherND", values, rows, batch_dims=1)

    # 1. Match each even token with its nearest odd one, and rank the matches.
    even, odd = halves(graph("Div", keys, graph("Max", graph("ReduceL2", keys, [-1]), 1e-20)))
    cosines = graph("MatMul", even, graph("Transpose", odd, perm=[0, 2, 1]))
    evens = (tokens + 1) // 2
    order = graph.several(2, "TopK", graph("ReduceMax", cosines, [-1]), [evens], axis=1)[1]
    merged, kept = graph.several(2, "Split", order, [count, evens - count], axis=1)
    targets = graph("Transpose", pick(graph("ArgMax", cosines, axis=-1), merged), perm=[0, 2, 1])
    # 2. Average by size. A product, unlike a scatter, adds in the same order on every run.
    moves = graph("Cast", graph("Equal", np.arange(tokens // 2)[:, None], targets), to=FLOAT)
    (even, odd), (even_sizes, odd_sizes) = halves(x), halves(sizes)
    moved_sizes = pick(even_sizes, merged)
    moved = graph("MatMul", moves, graph("Mul", pick(even, merged), moved_sizes))
    new_sizes = graph("Add", odd_sizes, graph("MatMul", moves, moved_sizes))
    odd = graph("Div", graph("Add", graph("Mul", odd, odd_sizes), moved), new_sizes)
    return graph("Concat", pick(even, kept), odd, axis=1), graph("Concat", pick(even_sizes, kept), new_sizes, axis=1)
