"""`predict`."""

from typing import Unpack

import numpy as np

from gateprop.data import Source
from gateprop.files import PathLike
from gateprop.model import Model, as_model
from gateprop.options import ReadingOptions


def predict(model: Model | PathLike, data: Source, **options: Unpack[ReadingOptions]) -> np.ndarray:
    """One answer for each row of `data`, in the user's own labels or units."""
    return as_model(model).predict(data, **options)
