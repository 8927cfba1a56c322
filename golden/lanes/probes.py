"""Where each of `LaneConfig.probes` is among a sheet's probes: shared nets, then each lane's."""

(
    ISSUE_PHASE,
    ISSUE_LAYER,
    ACTIVATION_VALID,
    ACTIVATION_OUTPUT,
    DELTA_VALID,
    DELTA_OUTPUT,
    FIRST_LANE,
) = range(7)
ACCUMULATOR, WRITE_ENABLE, WRITE_ADDR, WRITE_DATA, LANE_COLUMNS = range(5)
