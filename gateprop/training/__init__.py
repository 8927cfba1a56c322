"""From a table and a few choices to a trained model, and a verdict on how the run went."""

from gateprop.training.whole_run import (
    Start,
    Training,
    as_dataset,
    prepare,
    raw_examples,
    resumed_with,
    train_from,
    with_fit,
)

__all__ = [
    "Start",
    "Training",
    "as_dataset",
    "prepare",
    "raw_examples",
    "resumed_with",
    "train_from",
    "with_fit",
]
