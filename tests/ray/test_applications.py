"""Ray Serve applications on Muster, with only the import changed, against what Ray answered."""

import contextlib
import json
import re
import sys

import pytest
import yaml

from tests.process.harness import Muster, free_port
from tests.ray.applications import (
    HERE,
    MODULES,
    RAY_ANSWERS,
    drive_arguments,
    top_level_options,
    write_applications,
)

ON_RAY = json.loads(RAY_ANSWERS.read_text())
DIFFERENCES = yaml.safe_load((HERE / "differences.yaml").read_text())
GUIDE = HERE.parents[1] / "docs" / "migrating-from-ray.md"


@pytest.fixture(scope="module")
def muster(tmp_path_factory):
    with contextlib.closing(Muster(tmp_path_factory.mktemp("applications"))) as muster:
        write_applications(muster.folder, "muster")
        muster.options = top_level_options(muster.port, free_port())
        muster.start(muster.write("options.yaml", {"applications": [], **muster.options}))
        yield muster


def by_place(cases):
    return {f"{case}: {label}": cases[case][label] for case in cases for label in cases[case]}


def expected_of_muster(on_ray, where):
    for each in DIFFERENCES:
        if each["ray"] == on_ray and each.get("in", where) == where:
            return each["muster"]
    if isinstance(on_ray, list):
        return [expected_of_muster(item, where) for item in on_ray]
    return on_ray


@pytest.mark.parametrize("module", MODULES)
def test_muster_answers_as_ray_does(muster, module):
    arguments = drive_arguments(module, muster.options, muster.control_port, muster.token)
    muster.run(sys.executable, *arguments)
    answers = json.loads((muster.folder / f"{module}.json").read_text())
    assert answers.keys() == ON_RAY[module].keys(), "record Ray's: make test-ray RECORD=1"
    seen, expected = by_place(answers), by_place(ON_RAY[module])
    assert seen == {where: expected_of_muster(expected[where], where) for where in expected}


def test_each_difference_is_real_and_in_the_migration_table():
    rows = re.findall(r"^\| (.+?) \| (?:Differs|Refused) \|", GUIDE.read_text(), re.MULTILINE)
    cases = {case: answers for module in MODULES for case, answers in ON_RAY[module].items()}
    on_ray = by_place(cases)
    assert len(cases) >= 40
    for each in DIFFERENCES:
        assert each["row"] in rows
        assert each["muster"] != each["ray"]
        assert each["ray"] in ([on_ray[each["in"]]] if "in" in each else on_ray.values())
