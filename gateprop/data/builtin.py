"""The sets that need no file: four gates, and the small sets that come with scikit-learn.

Their files are read where scikit-learn keeps them, because importing it takes longer than all the
rest of `predict`. A test holds every value and name to what its own loaders return.
"""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from gateprop.data.table import Table, Words
from gateprop.errors import ToolError

_GATES = {"and": (0, 0, 0, 1), "or": (0, 1, 1, 1), "nand": (1, 1, 1, 0), "xor": (0, 1, 1, 0)}
_IRIS = [f"{part} {size} (cm)" for part in ("sepal", "petal") for size in ("length", "width")]
_WINE = (
    "alcohol,malic_acid,ash,alcalinity_of_ash,magnesium,total_phenols,flavanoids,"
    "nonflavanoid_phenols,proanthocyanins,color_intensity,hue,od280/od315_of_diluted_wines,proline"
)
_NUCLEUS = (
    "radius,texture,perimeter,area,smoothness,compactness,concavity,concave points,symmetry,"
    "fractal dimension"
)
_CANCER = [
    statistic.format(measure)
    for statistic in ("mean {}", "{} error", "worst {}")
    for measure in _NUCLEUS.split(",")
]
_BUNDLED = {
    "iris": ("iris.csv", _IRIS),
    "wine": ("wine_data.csv", _WINE.split(",")),
    "cancer": ("breast_cancer.csv", _CANCER),
    "digits": ("digits.csv.gz", [f"pixel_{row}_{at}" for row in range(8) for at in range(8)]),
}
BUILT_IN = (*_GATES, *_BUNDLED)


def read_built_in(name: str) -> Table:
    if name in _GATES:
        columns = np.array([(0, 0, 1, 1), (0, 1, 0, 1), _GATES[name]])
        return Table(origin=name, columns=list(columns), header=("a", "b", name))

    file, features = _BUNDLED[name]
    package = find_spec("sklearn")
    path = Path((package and package.origin) or "").parent / "datasets" / "data" / file
    if not path.is_file():
        raise ToolError(f"the set {name} comes with scikit-learn, but {path} is missing")
    # All but digits start with a line of: rows, features, then the names of the classes.
    values = np.loadtxt(path, delimiter=",", skiprows=int(name != "digits"))
    matrix, codes = values[:, :-1], values[:, -1].astype(np.int64)
    labels = codes if name == "digits" else Words(codes, _class_names(path))
    return Table(
        origin=name, columns=[*matrix.T, labels], header=(*features, "target"), matrix=matrix
    )


def _class_names(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()[0].split(",")[2:]
