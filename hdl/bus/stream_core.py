"""A core with Amaranth's own `stream` interfaces."""

from amaranth.hdl import Module, ShapeLike, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.nets import Net
from gateprop.golden.network.state import State
from gateprop.hdl.build_core import build_core

# For each stream: its `valid`, and the ports in its payload by their fields' names.
_STREAMS = {
    "samples": (
        "sample_valid",
        {"data": "sample_data", "last": "sample_last", "learn": "learn", "rate": "rate"}
        | {"source": "target_source"},
    ),
    "results": (
        "result_valid",
        {"winner": "result_class", "malformed": "result_error"}
        | {
            name: f"result_{name}"
            for name in ("data", "last", "mistake", "symbol", "score", "fault")
        },
    ),
    "targets": ("target_valid", {"data": "target_data", "skip": "target_skip"}),
    "errors": ("error_valid", {"data": "error_data"}),
    "requests": (
        "host_valid",
        {"write": "host_write", "address": "host_addr", "data": "host_wdata"},
    ),
    "replies": ("host_rvalid", {"data": "host_rdata"}),
}


class StreamCore(wiring.Component):
    """The core's ports, grouped into streams. It has only the streams and fields that the core has.

    Those that cannot be stalled are `always_ready`. It runs in the `sync` domain.
    """

    def __init__(self, core: Architecture, state: State | None = None) -> None:
        self.core, self._state = core, state
        self._ports = {net.name: net for net in (*core.input_ports, *core.output_ports)}
        self._streams = {
            name: (valid, {field: port for field, port in fields.items() if port in self._ports})
            for name, (valid, fields) in _STREAMS.items()
            if valid in self._ports
        }
        members = {"saturations": Out(self._ports["saturations"].width)}
        for name, (valid, fields) in self._streams.items():
            payload = data.StructLayout({f: _shape(self._ports[p]) for f, p in fields.items()})
            signature = stream.Signature(payload, always_ready=self._ready_for(valid) is None)
            members[name] = (In if self._ports[valid] in core.input_ports else Out)(signature)
        super().__init__(members)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = inner = build_core(self.core, self._state)
        outer = {"saturations": self.saturations}
        for name, (valid, fields) in self._streams.items():
            interface = getattr(self, name)
            outer[valid] = interface.valid
            outer |= {port: interface.payload[field] for field, port in fields.items()}
            if ready := self._ready_for(valid):
                outer[ready] = interface.ready
        for port, net in outer.items():
            own = getattr(inner, port)
            m.d.comb += own.eq(net) if self._ports[port] in self.core.input_ports else net.eq(own)
        return m

    def _ready_for(self, valid: str) -> str | None:
        ready = valid.replace("valid", "ready")
        return ready if ready in self._ports else None


def _shape(net: Net) -> ShapeLike:
    """Values of samples, results, targets and errors are arrays, so that all cores look alike."""
    if net.signed and not net.name.startswith("host_"):
        return data.ArrayLayout(signed(net.value_bits), net.values)
    return signed(net.width) if net.signed else net.width
