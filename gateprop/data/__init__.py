"""Users' tables in, scaled examples out. docs/data.md has the rules.

Importing this is cheap: polars and scikit-learn load only when a source or a split needs them.
"""

from gateprop.data.builtin import BUILT_IN
from gateprop.data.dataset import Dataset, load_dataset, load_inputs
from gateprop.data.encoding import Encoding
from gateprop.data.examples import Examples
from gateprop.data.sources import Source

__all__ = ["BUILT_IN", "Dataset", "Encoding", "Examples", "Source", "load_dataset", "load_inputs"]
