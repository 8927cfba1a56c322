"""The rows' order, on which resuming a saved model depends."""

from hypothesis import given
from hypothesis import strategies as st

from gateprop.golden.learning.row_order import epoch_order, epoch_orders
from gateprop.options import MAX_EPOCHS


def splitmix64(index):
    """Output number `index`, from 0, of the generator with seed 0."""
    word = (index + 1) * 0x9E3779B97F4A7C15 % 2**64
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
    return word ^ word >> 31


@given(
    seed=st.integers(0, 2**32 - 1),
    first=st.integers(0, MAX_EPOCHS),
    count=st.integers(1, 12),
    rows=st.integers(0, 1500),
)
def test_rows_are_sorted_by_their_hash_however_many_epochs_go_together(seed, first, count, rows):
    epochs = range(first, first + count)
    for epoch, order in zip(epochs, epoch_orders(seed, epochs, rows), strict=True):
        start = splitmix64(seed * 2**32 + epoch)
        assert order.tolist() == sorted(range(rows), key=lambda row: splitmix64(start + row))
    assert epoch_order(seed, epochs[-1], rows).tolist() == order.tolist()
