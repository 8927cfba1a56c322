"""The arrays in which the bit-exact model works."""

from typing import NamedTuple

import numpy as np

from gateprop.golden.network.packing import pack, product_type
from gateprop.golden.network.shape import Network
from gateprop.golden.numbers.dither import mirrored_rows

SATURATION_KINDS = ("output", "delta", "weight")
OUTPUT, DELTA, WEIGHT = range(len(SATURATION_KINDS))
NO_UPDATE = -1  # In place of a dither's key, for a sample that changes no weight.


class Workspace(NamedTuple):
    """All that one sample touches. Arrays of nodes are laid out as `packing.Packed` says."""

    layers: np.ndarray
    matrices: np.ndarray  # The layers, and then any linear path.
    tables: np.ndarray
    levels: np.ndarray  # `Network.level_words`.
    weights: np.ndarray
    values: np.ndarray  # Per node: an input, a bias input or an output.
    sums: np.ndarray  # Per node.
    errors: np.ndarray  # Per node, before saturation.
    deltas: np.ndarray  # Per node. Like `values`, in the type that products are worked out in.
    live_rows: np.ndarray  # Per layer, from `inputs_at`: the rows whose input is not zero.
    live_counts: np.ndarray  # Per matrix.
    mirrored_rows: np.ndarray  # For the dither.
    waiting: np.ndarray  # A ring of the updates that have not landed: values and deltas.
    waiting_keys: np.ndarray  # Their keys, and last the ring's place of the oldest.
    saturations: np.ndarray  # Per matrix and kind.


def workspace(network: Network, weights: np.ndarray) -> Workspace:
    """A workspace that learns in the flat array `weights`."""
    matrices, tables, nodes = pack(network)
    narrow = product_type(network)
    values = np.zeros(nodes, narrow)
    values[matrices["inputs_at"]] = matrices["bias_input"]
    return Workspace(
        layers=matrices[: len(network.layers)],
        matrices=matrices,
        tables=tables,
        levels=network.level_words,
        weights=weights,
        values=values,
        sums=np.zeros(nodes, np.int64),
        errors=np.zeros(nodes, np.int64),
        deltas=np.zeros(nodes, narrow),
        live_rows=np.zeros(nodes, np.int64),
        live_counts=np.zeros(len(matrices), np.int64),
        mirrored_rows=mirrored_rows(max(network.shape) + 1),
        waiting=np.zeros((network.update_delay, 2, nodes), narrow),
        waiting_keys=np.array([NO_UPDATE] * network.update_delay + [0], np.int64),
        saturations=np.zeros((len(matrices), len(SATURATION_KINDS)), np.int64),
    )


def borrowed(work: Workspace, weights: np.ndarray) -> Workspace:
    """A workspace for forward passes that leave `work` as it is, so that threads can share it."""
    written = ("values", "sums", "live_rows", "live_counts", "saturations")
    return work._replace(weights=weights, **{name: getattr(work, name).copy() for name in written})
