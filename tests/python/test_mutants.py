"""Planting the simulator's bugs takes minutes, so only their anchors are checked here."""

import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MUTANTS = runpy.run_path(str(ROOT / "sim/mutants.py"))["MUTANTS"]


@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: mutant.bug)
def test_each_bug_still_has_one_place_in_the_source(mutant):
    assert (ROOT / mutant.file).read_text().count(mutant.sound) == 1
