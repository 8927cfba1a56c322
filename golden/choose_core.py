"""The one place where the user's options become an `Architecture`."""

from collections.abc import Sequence
from dataclasses import replace

from gateprop.errors import InputError
from gateprop.golden.bench.address_map import Constants
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import Weights
from gateprop.golden.pipelined.architecture import PipelinedArchitecture

DEFAULT_LANES = 8


def choose_core(
    network: Network,
    lanes: int | None = None,
    *,
    core: str | None = None,
    interval: int | None = None,
    update_delay: int | None = None,
    deltas: str | None = None,
    constant_weights: bool = False,
    multiplied_layers: Sequence[int] | int | None = None,
    inference_only: bool = False,
    skip_zeros: bool = True,
    single_port: bool = False,
    live: bool | None = None,
    values_per_beat: int = 1,
    weights: Weights = (),
) -> Architecture:
    """The core's own `network` may differ from the model's, in its update delay and its deltas.

    By default it is the lane core, with 8 lanes or as many as can be kept busy. The model's
    `weights` are needed only for `constant_weights`.
    """
    multiplied = [multiplied_layers] if isinstance(multiplied_layers, int) else multiplied_layers
    if multiplied and not constant_weights:
        raise InputError("--multiplied-layers names exceptions to --constant-weights")
    wants_pipeline = interval is not None or bool(update_delay) or constant_weights
    core = core or ("pipelined" if wants_pipeline else "lanes")
    live = network.is_for_signals if live is None else live
    # A model that was trained with a delay has had its deltas chosen for a pipeline already.
    saves_multipliers = core == "pipelined" and update_delay != 0 and not network.update_delay
    powers = (
        deltas == "power-of-two" if deltas else saves_multipliers or network.power_of_two_deltas
    )
    network = replace(network, power_of_two_deltas=powers, update_delay=0)

    if core == "pipelined":
        if lanes is not None:
            raise InputError("the pipelined core has no lanes: its size is set by the interval")
        if single_port:
            raise InputError("only the lane core has single-port banks")
        if values_per_beat != 1:
            raise InputError("the pipelined core always takes a whole sample in one beat")
        interval = 1 if interval is None else interval
        constants: Constants = ()
        if constant_weights:
            constants = _constants(network, weights, inference_only, multiplied or ())
        pipeline = PipelinedArchitecture(network, interval, not inference_only, live, constants)
        return pipeline.with_delay(0 if inference_only else update_delay)
    if core != "lanes":
        raise InputError(f"the core is one of lanes, pipelined, not {core!r}")
    if constant_weights:
        raise InputError("only the pipelined core has constant weights")
    if wants_pipeline:
        raise InputError("only the pipelined core has an interval and an update delay")
    if lanes is None:
        lanes = min(DEFAULT_LANES, max(network.shape[1:]))
    learning = not inference_only
    return LaneArchitecture(
        network, lanes, learning, skip_zeros, single_port, live, values_per_beat
    )


def _constants(
    network: Network, weights: Weights, inference_only: bool, multiplied: Sequence[int]
) -> Constants:
    """The matrices that the core would never change, but for the `multiplied` ones."""
    if not (inference_only or network.frozen):
        raise InputError(
            "constant weights are for layers that do not learn: add --inference-only, "
            "or give the model frozen layers with --freeze"
        )
    assert len(weights) == len(network.matrices)
    kept = weights if inference_only else weights[: network.frozen]
    if not set(multiplied) < set(range(len(kept))):
        raise InputError(
            f"--multiplied-layers takes some of the layers 0 to {len(kept) - 1}, not all"
        )
    return tuple(
        () if index in multiplied else tuple(map(tuple, matrix.tolist()))
        for index, matrix in enumerate(kept)
    )
