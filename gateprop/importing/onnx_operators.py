"""Operators that the ONNX project's reference evaluator lacks or gets wrong.

Each class has the name of its operator, and follows that operator's specification.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx.reference.op_run import OpRun

QONNX_DOMAIN = "qonnx.custom_op.general"
OLDER_QONNX_DOMAINS = ("onnx.brevitas", "finn.custom_op.general")
_ROUNDINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "ROUND": np.round,
    "HALF_EVEN": np.round,
    "HALF_UP": lambda values: np.trunc(values + np.copysign(0.5, values)),
    "FLOOR": np.floor,
}
ROUNDING_MODES = frozenset(_ROUNDINGS)


def code_range(bits: float, signed: int, narrow: int) -> tuple[float, float]:
    """The least and the greatest integer of a QONNX quantiser."""
    if signed:
        return narrow - 2 ** (bits - 1), 2 ** (bits - 1) - 1
    return 0, 2**bits - 1 - narrow


class BatchNormalization(OpRun):
    """The evaluator's own takes its statistics from the batch in operator sets 9 to 13."""

    def _run(self, values: np.ndarray, *statistics: np.ndarray, **attributes: Any) -> tuple:
        channels = (-1, *[1] * (values.ndim - 2))
        scale, bias, mean, variance = (each.reshape(channels) for each in statistics)
        return (scale * (values - mean) / np.sqrt(variance + attributes["epsilon"]) + bias,)


class DequantizeLinear(OpRun):
    """The evaluator has none before operator set 19."""

    def _run(self, codes: np.ndarray, scale: np.ndarray, zero: Any = None, **given: Any) -> tuple:
        if given.get("block_size"):
            raise ValueError("DequantizeLinear in blocks is not supported")
        shape = [1] * codes.ndim
        if scale.size > 1:
            shape[given["axis"]] = -1
        zero = 0 if zero is None else zero.astype(np.float64).reshape(shape)
        return (((codes.astype(np.float64) - zero) * scale.reshape(shape)).astype(scale.dtype),)


class BipolarQuant(OpRun):
    op_domain = QONNX_DOMAIN

    def _run(self, values: np.ndarray, scale: np.ndarray) -> tuple:
        return (np.where(values >= 0, scale, -scale).astype(values.dtype),)


class Quant(OpRun):
    op_domain = QONNX_DOMAIN

    def _run(self, values: np.ndarray, scale: Any, zero: Any, bits: Any, **given: Any) -> tuple:
        signed, codes = given.get("signed", 1), values / scale + zero
        if signed and bits == 1:
            codes = np.where(codes >= 0, 1, -1)
        else:
            codes = np.clip(codes, *code_range(bits.item(), signed, given.get("narrow", 1)))
            codes = _ROUNDINGS[given.get("rounding_mode", "ROUND").upper()](codes)
        return (((codes - zero) * scale).astype(values.dtype),)


class IntQuant(Quant):
    """The newer name."""


OPERATORS = [BatchNormalization, DequantizeLinear, BipolarQuant, Quant, IntQuant]
