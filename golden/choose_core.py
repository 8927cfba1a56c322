"""The one place where the user's options become an `Architecture`."""

from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network.shape import Network

DEFAULT_LANES = 8


def choose_core(
    network: Network,
    lanes: int | None = None,
    *,
    inference_only: bool = False,
    skip_zeros: bool = True,
    single_port: bool = False,
    live: bool | None = None,
) -> Architecture:
    """By default it has 8 lanes, or as many as can be kept busy."""
    if lanes is None:
        lanes = min(DEFAULT_LANES, max(network.shape[1:]))
    live = network.is_for_signals if live is None else live
    return LaneArchitecture(network, lanes, not inference_only, skip_zeros, single_port, live)
