"""Chooses the core that makes the most of a device, or says why there is none."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from gateprop.errors import DoesNotFitError, InputError
from gateprop.fpga.devices import DEVICES, Device
from gateprop.fpga.estimate import estimate
from gateprop.fpga.resources import RESOURCE_NAMES, Resources
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.choose_core import choose_core
from gateprop.golden.network.shape import Network
from gateprop.golden.network.state import Weights
from gateprop.hdl.build_core import inventory_of
from gateprop.options import CoreKindOptions

# Logic is only estimated. A size that we choose leaves room for that error and for routing. A size
# that the user chose is refused only if it is clearly too large; otherwise the tools decide.
_CHOSEN_SHARE, _DOUBTFUL_SHARE = 0.9, 1.1

Options = Mapping[str, Any]


def _device_choices() -> dict[str, Device]:
    return {f"--device {name}": device for name, device in DEVICES.items()}


@dataclass(frozen=True)
class Fitter:
    """Finds room on a `device` for a network's core, and for what will stand `beside` it."""

    network: Network
    device: Device
    beside: Resources = field(default_factory=Resources)
    # The devices that advice may name, by the option that chooses each.
    others: Mapping[str, Device] = field(default_factory=_device_choices)
    weights: Weights = field(default=(), compare=False)  # Constant ones decide the size.

    def fit(self, options: Options) -> Architecture:
        """The core of these `CoreOptions`. If they leave its size open, the fastest that fits.

        Its banks become single-port ones if block RAM is too small and the device has SPRAM.
        """
        core = self._build(options)
        if options.get(core.size_option) is None:
            if fastest := self._fastest(options):
                return fastest
            core = min(self._every_size(options), key=self._fullness)
        if shortages := _shortages(self._needs(core), self.device, _DOUBTFUL_SHARE):
            raise self._refusal(core, options, shortages)
        return core

    def check(self, core: Architecture, used: Resources) -> None:
        """Refuse a core that the tools have found too large."""
        if shortages := _shortages(used, self.device, 1):
            raise self._refusal(core, core.options, shortages)

    def _needs(self, core: Architecture) -> Resources:
        return estimate(inventory_of(core), self.device.family) + self.beside

    def _core(self, options: Options) -> Architecture:
        return choose_core(self.network, weights=self.weights, **options)

    def _build(self, options: Options) -> Architecture:
        core, capacity = self._core(options), self.device.capacity
        if capacity.spram and self._needs(core).ram > capacity.ram:
            with contextlib.suppress(InputError):  # Not every kind of core has such banks.
                return self._core({**options, "single_port": True})
        return core

    def _every_size(self, options: Options) -> Iterator[Architecture]:
        core = self._core(options)
        for size in core.sizes:
            with contextlib.suppress(InputError):  # Another option may rule a size out.
                yield self._build({**options, core.size_option: size})

    def _fastest(self, options: Options) -> Architecture | None:
        for core in sorted(self._every_size(options), key=dense_clocks):
            if not _shortages(self._needs(core), self.device, _CHOSEN_SHARE):
                return core
        return None

    def _fullness(self, core: Architecture) -> float:
        """How many times over the core fills its scarcest resource."""
        needs, capacity = asdict(self._needs(core)), asdict(self.device.capacity)
        return max(needs[kind] / room for kind, room in capacity.items() if room)

    def _refusal(self, core: Architecture, asked: Options, shortages: list[str]) -> DoesNotFitError:
        """Says what `core` is short of, and what would fit instead."""

        def advice(flags: str, device: Device, **changes: Any) -> str | None:
            found = replace(self, device=device)._fastest({**asked, **changes})
            if found is None or (found, device) == (core, self.device):
                return None
            return f"{flags} --{found.size_option} {found.settings[found.size_option]}".lstrip()

        here = advice("", self.device)
        if not here and (usual := choose_core(self.network)).kind != core.kind:
            # `None` takes back an option that only this kind of core has.
            undone = dict.fromkeys(asked.keys() & CoreKindOptions.__optional_keys__)
            without = "without --constant-weights, " * bool(core.constants)
            here = advice(f"{without}--core {usual.kind}", self.device, **undone)
        if not here and core.learning:
            here = advice("--inference-only", self.device, inference_only=True)
        larger = (
            advice(flags, device)
            for flags, device in self.others.items()
            if device.capacity.lut4 > self.device.capacity.lut4
        )
        ways = " or ".join(filter(None, [here, next(filter(None, larger), None)]))
        return DoesNotFitError(
            f"{core.network} on {core} does not fit the {self.device.name}: "
            f"it needs {', '.join(shortages)}; "
            f"{ways or 'a smaller network, or fewer --weight-bits,'} would fit"
        )


def dense_clocks(core: Architecture) -> int:
    """Clocks for a sample without zeros: the core's work, or its beats if those take longer."""
    return max(core.sample_clocks(learning=core.learning), core.frame_beats(targets=core.learning))


def _shortages(needs: Resources, device: Device, logic_share: float) -> list[str]:
    found = []
    for kind, name in RESOURCE_NAMES.items():
        need, room = getattr(needs, kind), getattr(device.capacity, kind)
        estimated = kind in ("lut4", "ff") and logic_share != 1
        if need > room * (logic_share if estimated else 1):
            found.append(f"{'about ' * estimated}{need:,} {name} (there are {room:,})")
    return found
