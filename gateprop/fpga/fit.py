"""Chooses the core that makes the most of a device, or says why there is none."""

from dataclasses import asdict, replace

from gateprop.errors import GatepropError
from gateprop.fpga.devices import DEVICES, Device
from gateprop.fpga.estimate import estimate
from gateprop.fpga.resources import RESOURCE_NAMES, Resources
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.lanes.config import MAX_LANES
from gateprop.golden.lanes.schedule import Schedule
from gateprop.hdl.lanes.inventory import inventory

# Logic is only estimated. A core of our choosing leaves room for that error and for routing; one
# of the user's gets the benefit of the doubt, and then the tools decide.
_CHOSEN_SHARE, _DOUBTFUL_SHARE = 0.9, 1.1
_NOTHING = Resources()


class DoesNotFitError(GatepropError):
    exit_status = 1


def fit(
    core: LaneArchitecture, device: Device, *, choose_lanes: bool, beside: Resources = _NOTHING
) -> LaneArchitecture:
    """`core` as it fits `device`, with room for what will stand `beside` it.

    `choose_lanes` replaces its lanes with the fastest count that fits. Its banks become
    single-port ones if block RAM is too small and the device has SPRAM.
    """
    if choose_lanes and (fastest := _fastest(core, device, beside, _CHOSEN_SHARE)):
        return fastest
    if choose_lanes:
        core = min(_all_counts(core), key=lambda other: _overflow(other, device, beside))
    core = _with_best_banks(core, device, beside)
    if shortages := _shortages(
        estimate(inventory(core), device.family) + beside, device, _DOUBTFUL_SHARE
    ):
        raise refusal(core, device, shortages, beside)
    return core


def shortages_in(used: Resources, device: Device) -> list[str]:
    """For a design that the tools have counted."""
    return _shortages(used, device, 1)


def refusal(
    core: LaneArchitecture, device: Device, shortages: list[str], beside: Resources = _NOTHING
) -> DoesNotFitError:
    """Says what `core` is short of, and what would fit instead."""

    def option(other: LaneArchitecture, on: Device, flags: str) -> list[str]:
        found = _fastest(other, on, beside, _CHOSEN_SHARE)
        return [f"{flags}--lanes {found.lanes}"] if found and (found, on) != (core, device) else []

    options = option(core, device, "")
    if not options and core.learning:
        options += option(replace(core, learning=False), device, "--inference-only ")
    larger = [other for other in DEVICES.values() if other.capacity.lut4 > device.capacity.lut4]
    options += [o for other in larger for o in option(core, other, f"--device {other.name} ")][:1]
    advice = " or ".join(options) or "a smaller network, or fewer --weight-bits,"
    return DoesNotFitError(
        f"{core.network} on {core.lanes} lane{'s' * (core.lanes > 1)} does not fit the "
        f"{device.name}: it needs {' and '.join(shortages)}; {advice} would fit"
    )


def dense_clocks(core: LaneArchitecture) -> int:
    """Clocks a sample without zeros: the lanes' work, or its beats if those take longer."""
    beats = core.network.inputs + core.network.outputs * core.learning
    return max(Schedule(core).sample_clocks(learning=core.learning), beats)


def _all_counts(core: LaneArchitecture) -> list[LaneArchitecture]:
    """Lanes beyond the widest layer would have no neuron to serve."""
    most = min(MAX_LANES, max(core.network.shape[1:]))
    return [replace(core, lanes=lanes) for lanes in range(1, most + 1)]


def _fastest(
    core: LaneArchitecture, device: Device, beside: Resources, share: float
) -> LaneArchitecture | None:
    cores = [_with_best_banks(other, device, beside) for other in _all_counts(core)]
    fitting = [
        c
        for c in cores
        if not _shortages(estimate(inventory(c), device.family) + beside, device, share)
    ]
    return min(fitting, key=dense_clocks, default=None)


def _with_best_banks(core: LaneArchitecture, device: Device, beside: Resources) -> LaneArchitecture:
    too_small = (estimate(inventory(core), device.family) + beside).ram > device.capacity.ram
    return replace(core, single_port=True) if too_small and device.capacity.spram else core


def _overflow(core: LaneArchitecture, device: Device, beside: Resources) -> float:
    """How many times over the core fills its scarcest resource."""
    needs = asdict(
        estimate(inventory(_with_best_banks(core, device, beside)), device.family) + beside
    )
    return max(needs[kind] / room for kind, room in asdict(device.capacity).items() if room)


def _shortages(needs: Resources, device: Device, logic_share: float) -> list[str]:
    found = []
    for kind, name in RESOURCE_NAMES.items():
        need, room = getattr(needs, kind), getattr(device.capacity, kind)
        estimated = kind in ("lut4", "ff") and logic_share != 1
        if need > room * (logic_share if estimated else 1):
            found.append(f"{'about ' * estimated}{need:,} {name} (there are {room:,})")
    return found
