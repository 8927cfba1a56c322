"""All that the rest of gateprop knows of a core."""

import abc
import hashlib
import json
import zlib
from collections.abc import Sequence
from typing import Any, ClassVar

from gateprop.golden.bench.actions import Stalls
from gateprop.golden.bench.activity import Activity, Shown
from gateprop.golden.bench.description import describe_network
from gateprop.golden.bench.interface import Interface
from gateprop.golden.bench.tracer import Tracer
from gateprop.golden.network.state import State


class Architecture(Interface):
    """One way to lay a network out in hardware. Each kind of core is a frozen dataclass of this.

    `golden.choose_core` makes one from the user's options, and `hdl.build_core` its hardware.
    """

    kind: ClassVar[str]  # Its name in `--core`.
    size_option: ClassVar[str]  # The one of its `settings` that trades logic for speed.

    @abc.abstractmethod
    def tracer(self, state: State, stalls: Stalls | None = None) -> Tracer:
        """The timing model of a core that holds `state` at power-on."""

    @abc.abstractmethod
    def sample_clocks(self, *, learning: bool, nonzero_inputs: int | None = None) -> int:
        """The most clocks that the core spends on each sample of a stream that keeps it busy."""

    @property
    @abc.abstractmethod
    def latency(self) -> int:
        """Clocks from an idle core taking a sample's last beat until its result's last beat."""

    @property
    @abc.abstractmethod
    def multipliers(self) -> int: ...

    @property
    def memory_bits(self) -> int:
        """What the weights take."""
        return self.bank_count * self.bank_depth * self.network.weight_bits

    @property
    @abc.abstractmethod
    def simulation_cost(self) -> int:
        """The work of simulating a clock, in units of one multiplier with its bank."""

    @property
    @abc.abstractmethod
    def settings(self) -> dict[str, Any]:
        """What decides the logic, besides network, `learning` and `live`, by option name.

        An option at its default is left out, so that a new option changes no core's identity.
        """

    @property
    def options(self) -> dict[str, Any]:
        """What makes `choose_core` give this core again, from its model's network."""
        options = self.settings | ({} if self.learning else {"inference_only": True})
        options["deltas"] = "power-of-two" if self.network.power_of_two_deltas else "exact"
        return options | ({} if self.live == self.network.is_for_signals else {"live": self.live})

    @property
    @abc.abstractmethod
    def sizes(self) -> Sequence[int]:
        """The values of `size_option` that are worth trying. Of two as fast, the first is taken."""

    @property
    def host_read_clocks(self) -> int:
        """The most clocks from an idle core taking a read until it gives the word."""
        return 8

    @abc.abstractmethod
    def __str__(self) -> str:
        """The core's size in a few words, such as "8 lanes"."""

    def activity(self, shown: Shown) -> Activity:
        """What its parts do on each clock. By default, a track for each probe with a phase."""
        tracks = {net.name: net.phase * shown(net.name) for net in self.probes if net.phase}
        caption = "A row is coloured on the clocks when that net is high."
        return Activity(tracks, caption, len(shown("rst")))

    @property
    def description(self) -> dict[str, Any]:
        """All that decides the core's logic, as plain data."""
        described = {"core": self.kind, "network": describe_network(self.network), **self.settings}
        if self.constants:
            described["constants"] = hashlib.sha256(json.dumps(self.constants).encode()).hexdigest()
        flags = {"inference_only": not self.learning, "live": self.live}
        return described | {name: True for name, raised in flags.items() if raised}

    @property
    def identity(self) -> int:
        """32 bits that tell this core from others, in every release that describes it alike."""
        return zlib.crc32(json.dumps(self.description, sort_keys=True, default=int).encode())

    def summary(self) -> dict[str, Any]:
        """What `--json` prints as `core`."""
        return {
            "kind": self.kind,
            **self.settings,
            "multipliers": self.multipliers,
            "memory_bits": self.memory_bits,
            "latency": self.latency,
            "update_delay": self.network.update_delay,
        }
