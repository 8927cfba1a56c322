"""Joins the heads of a network, each read as a network of its own, into one stack of layers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.network.activations import Activation
from gateprop.importing.original import Dense, Original, Scaling, check_size


def join_heads(heads: Sequence[Original]) -> Original:
    """The outputs stand side by side. A layer that heads share is kept once."""
    first = heads[0]
    if len(heads) == 1:
        return first
    if any(head.softmax for head in heads):
        raise InputError(f"{first.name} has a softmax on one of several heads: import each alone")
    probe = np.outer([0, 1], np.ones(first.inputs))
    if any((h.input_scaling.apply(probe) != first.input_scaling.apply(probe)).any() for h in heads):
        raise InputError(f"the heads of {first.name} scale its inputs differently")

    deepest = max(heads, key=lambda head: len(head.layers)).layers
    stacks = [_deepened(head.layers, deepest) for head in heads]
    layers: list[Dense] = []
    firsts, width = [0] * len(heads), first.inputs  # Where each head's values start, among all.
    for level, parts in enumerate(zip(*stacks, strict=True)):
        if kinds := {_kind(part) for part in parts} - {_kind(parts[0])}:
            raise InputError(
                f"the heads of {first.name} have {_kind(parts[0])} and {min(kinds)} units side by "
                "side, but a layer has one activation: import each head alone"
            )
        # Heads share a layer if it does the same to the same values. Outputs are never shared.
        is_last = level == len(deepest) - 1
        keys = [(firsts[at], p.weights.tobytes(), is_last and at) for at, p in enumerate(parts)]
        blocks = dict(zip(keys, parts, strict=True))
        sizes = [block.weights.shape[1] for block in blocks.values()]
        starts = dict(zip(blocks, np.cumsum([0, *sizes]).tolist(), strict=False))
        weight_count = sum(each.weights.size for each in layers) + (1 + width) * sum(sizes)
        check_size(first.name, weight_count, len(deepest))
        weights = np.zeros((1 + width, sum(sizes)))
        for key, block in blocks.items():
            columns = slice(starts[key], starts[key] + block.weights.shape[1])
            weights[0, columns] = block.weights[0]
            weights[1 + key[0] : key[0] + len(block.weights), columns] = block.weights[1:]
        grid = parts[0].grid if len({part.grid for part in parts}) == 1 else None
        layers.append(replace(parts[0], weights=weights, grid=grid))
        firsts, width = [starts[key] for key in keys], sum(sizes)

    offset, scale = (
        np.concatenate([np.full(h.outputs, getattr(h.target_scaling, name)) for h in heads])
        for name in ("offset", "scale")
    )
    return replace(first, layers=tuple(layers), target_scaling=Scaling(offset, scale))


def _deepened(layers: Sequence[Dense], deepest: Sequence[Dense]) -> list[Dense]:
    """With layers added that only pass values on, as a ReLU passes on a ReLU's outputs."""
    if len(layers) == len(deepest):
        return list(layers)
    *body, last = layers
    if _kind(last) != _kind(deepest[-1]):  # A hidden layer that is an output too.
        body, last = list(layers), _identity(last.weights.shape[1])
    while len(body) < len(deepest) - 1:
        passing = _identity(len(last.weights) - 1)
        if body and not body[-1].activation.is_bounded and body[-1].traits.leak == 0:
            passing = replace(body[-1], weights=passing.weights)
        body.append(passing)
    return [*body, last]


def _identity(size: int) -> Dense:
    return Dense(np.eye(1 + size, size, -1), Activation.LINEAR)


def _kind(layer: Dense) -> str:
    return layer.activation + ("" if layer.parameter is None else f" ({layer.parameter:g})")
