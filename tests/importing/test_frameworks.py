"""PyTorch and Keras. Neither is a dependency, so their tests run only where they are installed."""

import importlib.util
import os

import numpy as np
import pytest

from gateprop import InputError, MLPClassifier, import_network

ROWS = np.random.RandomState(0).randn(300, 6).astype(np.float32)


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    module.manual_seed(0)
    return module


@pytest.fixture
def keras(torch):
    os.environ.setdefault("KERAS_BACKEND", "torch")
    return pytest.importorskip("keras")


@pytest.mark.parametrize("name", ["net.keras", "net.h5"])
def test_without_keras_its_files_are_named_with_the_line_that_converts_them(
    tmp_path, monkeypatch, name
):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    (tmp_path / name).write_bytes(b"never opened")
    with pytest.raises(InputError, match=r"Keras is not installed.*model\.export"):
        import_network(tmp_path / name, data=ROWS)


def test_a_module_in_training_mode_is_imported_as_it_predicts_and_left_alone(torch):
    nn = torch.nn
    module = nn.Sequential(
        *(nn.Linear(6, 8), nn.BatchNorm1d(8), nn.LeakyReLU(0.2), nn.Dropout(0.5)),
        *(nn.Linear(8, 8), nn.ReLU6(), nn.Linear(8, 2)),
    )
    module(torch.tensor(3 * ROWS))
    means = module[1].running_mean.clone()
    model = import_network(module, data=torch.tensor(ROWS), task="regress").model
    assert module[3].training
    assert torch.equal(module[1].running_mean, means)
    expected = module.eval()(torch.tensor(ROWS)).detach().numpy()
    assert model.predict(ROWS) == pytest.approx(expected, abs=0.002)


def test_a_module_with_a_convolution_and_heads_finds_its_input(torch):
    class Heads(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.one, self.two = torch.nn.Linear(5, 1), torch.nn.Linear(5, 2)
            self.trunk = torch.nn.Conv1d(2, 5, 3)

        def forward(self, rows):
            hidden = self.trunk(rows).relu().flatten(1)
            return self.one(hidden).squeeze(-1), self.two(hidden)

    module = Heads().double()
    expected = torch.column_stack(module(torch.tensor(ROWS).double().view(-1, 2, 3)))
    model = import_network(module, input_range=(-5, 5)).model
    assert model.predict(ROWS) == pytest.approx(expected.detach().numpy(), abs=0.005)


def test_a_module_of_another_kind_is_refused_by_name(torch):
    module = torch.nn.Sequential(torch.nn.Linear(6, 4), torch.nn.ELU(), torch.nn.Linear(4, 1))
    with pytest.raises(InputError, match="the Sequential uses the unsupported operator 'Elu'"):
        import_network(module, data=ROWS)


@pytest.mark.parametrize("name", [None, "net.keras", "net.h5"])
def test_a_keras_model_or_its_file(keras, tmp_path, name):
    layers, rows = keras.layers, 50 * ROWS + 200
    keras.utils.set_random_seed(0)
    scaler = layers.Normalization(
        mean=rows.mean(axis=0).tolist(), variance=rows.var(axis=0).tolist()
    )
    source = network = keras.Sequential(
        [
            *(keras.Input((6,)), scaler, layers.Dense(8, "relu"), layers.BatchNormalization()),
            *(layers.Dropout(0.3), layers.Dense(8), layers.LeakyReLU(0.1), layers.Reshape((4, 2))),
            *(layers.Conv1D(5, 4), layers.ReLU(max_value=1), layers.Flatten()),
            layers.Dense(3, "softmax"),
        ]
    )
    if name:
        network.save(source := tmp_path / name)
    chances = MLPClassifier.from_model(import_network(source).model).predict_proba(rows)
    assert chances == pytest.approx(network.predict(rows, verbose=0), abs=0.005)


@pytest.mark.parametrize("name", ["net.keras", "net.h5"])
def test_a_keras_file_that_holds_code_or_is_damaged_is_refused(keras, tmp_path, name):
    layers = [keras.Input((6,)), keras.layers.Lambda(lambda rows: 2 * rows), keras.layers.Dense(1)]
    keras.Sequential(layers).save(path := tmp_path / name)
    with pytest.raises(InputError, match=r"Keras cannot load.*[Ll]ambda"):
        import_network(path, data=ROWS)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="Keras cannot load"):
        import_network(path, data=ROWS)
