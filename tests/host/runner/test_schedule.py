"""The order of samples, and the estimate of the time left."""

from testbed.host.runner import schedule


def test_blocks_are_shuffled_by_the_seed():
    case = {"workload": "w", "params": {}, "storage": None}

    def orders(seed):
        return ["".join(schedule.block_order(seed, case, block, "abc")) for block in range(60)]

    assert orders(1) == orders(1) != orders(2)
    assert set(orders(1)) == {"abc", "acb", "bac", "bca", "cab", "cba"}


def test_time_left_learns_the_overhead():
    forecast = schedule.Forecast([10, 10, 100])
    forecast.record(10, 12)
    assert forecast.left() == "0:01:54"
