"""Made-up recordings for tests."""

import numpy as np
import polars as pl


def channel(rows, steady, seed=0, levels=(-3, -1, 1, 3)):
    """Symbols through an echo and a soft limiter into an ADC. It drifts after `steady` rows."""
    rng = np.random.default_rng(seed)
    symbol = rng.choice(levels, rows)
    drift = np.clip((np.arange(rows) - steady) / max(rows - steady, 1), 0, 1)
    sent = symbol / max(levels)
    heard = (0.9 - 0.3 * drift) * sent + (0.1 + 0.2 * drift) * np.roll(sent, 1)
    heard = np.tanh(heard) - 0.15 * drift + 0.01 * rng.normal(size=rows)
    return pl.DataFrame({"adc": np.round(2000 + 1500 * heard).astype(int), "symbol": symbol})


def echo(rows, seed=0):
    """A linear echo, with distortion about 30 dB below it and noise 50 dB below."""
    rng = np.random.default_rng(seed)
    sent = rng.uniform(-1.5, 1.5, rows)
    heard = np.convolve(sent + 0.07 * np.abs(sent), [0.2, 1, -0.4])[:rows]
    return pl.DataFrame({"sent": sent, "heard": heard + 0.003 * rng.normal(size=rows)})


def sensors(rows, steady, fault=slice(0), seed=0):
    """Eight sensors of two causes, whose mixture drifts. One is off in the `fault` rows."""
    rng = np.random.default_rng(seed)
    turns = np.linspace(0, np.pi, 8, endpoint=False)
    drift = np.clip((np.arange(rows) - steady) / max(rows - steady, 1), 0, 1)[:, None]
    angle = turns + 0.6 * drift * np.cos(3 * turns)
    a, b = rng.normal(size=(2, rows, 1))
    values = a * np.cos(angle) + b * np.sin(angle) + 0.05 * rng.normal(size=(rows, 8))
    values[fault, 2] += 2
    return pl.DataFrame(50 + 10 * values, [f"s{n}" for n in range(8)])
