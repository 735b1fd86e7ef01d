"""`make soak`: changes and kills under load. Only what a kill cut may fail, and nothing grows."""

import contextlib
import os
import random
import time

import subject
from footprint import Footprint
from steps import Steps
from traffic import Traffic

from harness import Muster

IN_PLACE = (
    *(Steps.update, Steps.reconfigure, Steps.roll_back, Steps.release_broken_code),
    *(Steps.scale, Steps.drain, Steps.kill_replica, Steps.kill_replica, Steps.kill_worker),
)
CONTROL_KILLS = (Steps.kill_operator, Steps.kill_controller, Steps.kill_gateway)
# The share of the time at which each ends, its steps, and whether kills interrupt them. A leak
# shows only in a process that lives long, so the kills end first, and then the upgrades.
PHASES = (
    (0.4, (*IN_PLACE, Steps.upgrade, *CONTROL_KILLS), True),
    (0.65, (*IN_PLACE, Steps.upgrade), False),
    (1, IN_PLACE, False),
)
REST_S = 1


def schedule(dice, seconds):
    """Yields each step, and whether kills interrupt it. A phase makes at least one round."""
    began = time.monotonic()
    for end, steps, is_interrupted in PHASES:
        is_first_round = True
        while is_first_round or time.monotonic() < began + end * seconds:
            for step in dice.sample(steps, len(steps)):
                yield step, is_interrupted
            is_first_round = False


def test_soak(tmp_path):
    minutes, seed = float(os.environ["SOAK_MINUTES"]), int(os.environ["SOAK_SEED"])
    print(f"\nSeed {seed}, for {minutes:g} minutes, in {tmp_path}")
    dice = random.Random(seed)
    with contextlib.closing(Muster(tmp_path)) as muster:
        muster.start(subject.write_manifest(muster, subject.Wish()), nodes=subject.NODES)
        subject.wait_until_settled(muster, subject.Wish())
        footprint = Footprint(muster)
        with Traffic(muster.port) as traffic:
            traffic.check()
            steps = Steps(muster, traffic, dice)
            for step, steps.interrupts_changes in schedule(dice, 60 * minutes):
                print(time.strftime("%X"), step.__name__)
                step(steps)
                time.sleep(REST_S)
                footprint.sample()
            traffic.check()

    cut, kills = len(traffic.failures), len(traffic.kills)
    print(f"{traffic.sent.total():,} requests, of which {kills} kills cut {cut}")
    faults = footprint.faults()
    assert not faults, "\n".join(faults)
