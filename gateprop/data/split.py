"""Which rows are learned from, and which are held out."""

import math

import numpy as np

from gateprop.errors import InputError


def split_rows(
    rows: np.ndarray, holdout: float, classes: np.ndarray, direction: int
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Training rows, test rows and notes.

    `classes` has a column for each classified target. A `direction` other than 0 marks a time
    series, whose latest rows are held out.
    """
    rows = rows[:: direction or 1]
    kept = len(rows) - math.ceil(holdout * len(rows))
    if not kept:
        raise InputError(f"holding out {holdout:g} of {len(rows)} rows leaves none to learn from")
    if direction or not holdout:
        return rows[:kept], rows[kept:], []

    from sklearn.model_selection import train_test_split  # It takes a second to import.

    notes = []
    if classes.size:
        strata = classes[rows, 0].astype(np.int16) if classes.shape[1] == 1 else classes[rows]
        try:
            train, test = train_test_split(rows, stratify=strata, test_size=holdout, random_state=0)
        except ValueError:
            notes.append("the held-out rows are not stratified: a class has too few rows")
        else:
            return train, test, notes
    train, test = train_test_split(rows, test_size=holdout, random_state=0)
    return train, test, notes
