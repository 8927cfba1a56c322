"""`train`: from a table to a model, in the golden model and beside it in float."""

from typing import Unpack

from gateprop.data import Dataset, Source
from gateprop.declaration import checks_arguments
from gateprop.files import MODEL, PathLike, check_outputs
from gateprop.model import Model
from gateprop.options import TrainOptions, checked_epochs
from gateprop.progress import Progress, silent
from gateprop.training import Training, prepare, train_from


@checks_arguments
def train(
    data: Source | Dataset,
    output: PathLike | None = None,
    *,
    epochs: int | None = None,
    resume: Model | PathLike | None = None,
    compare_float: bool = True,
    progress: Progress = silent,
    **options: Unpack[TrainOptions],
) -> Training:
    """Train a new model on `data`, or go on with `resume`, and save it as `output` if given."""
    check_outputs((output, MODEL), inputs=[data, options.get("test")])
    epochs = checked_epochs(epochs)
    start = prepare(data, resume, **options)
    training = train_from(start, epochs, compare_float=compare_float, progress=progress)
    if output is not None:
        training.model.save(output)
    return training
