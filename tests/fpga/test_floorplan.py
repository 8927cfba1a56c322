import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateprop.fpga.devices import DEVICES
from gateprop.fpga.floorplan import pin_multipliers

WITH_GRID = [device for device in DEVICES.values() if device.dsp_grid]


@pytest.mark.parametrize("device", WITH_GRID, ids=lambda device: device.name)
@given(data=st.data())
def test_any_count_that_fits_gets_sites_of_its_own(device, data):
    count = data.draw(st.integers(0, device.capacity.dsp))
    assert len(set(device.dsp_grid.sites(count))) >= count
    assert len(device.dsp_grid.sites(device.capacity.dsp + 1)) == device.capacity.dsp


def test_multipliers_lie_in_the_order_of_their_numbers(tmp_path):
    names = [f"lane{n}.product" for n in (10, 2, 9)]
    cells = {name: {"type": "MULT18X18D", "attributes": {}} for name in names}
    cells["lane3.sum"] = {"type": "LUT4", "attributes": {}}
    path, grid = tmp_path / "netlist.json", DEVICES["ecp5-85k"].dsp_grid
    path.write_text(json.dumps({"modules": {"core": {"cells": cells}}}))
    pin_multipliers(path, grid)
    pinned = json.loads(path.read_text())["modules"]["core"]["cells"].values()
    first, second, third = grid.sites(3)
    assert [cell["attributes"].get("BEL") for cell in pinned] == [third, first, second, None]
