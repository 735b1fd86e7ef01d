"""The C++ tests of this folder, such as the contract suites of the engine and the store."""

import os

import pytest

import lab

PROGRAMS = lab.CHECKOUT / "python/muster/_native"


@pytest.mark.parametrize("name", sorted(path.stem for path in lab.FOLDER.glob("*_kube_test.cpp")))
def test_program(name, image):
    env = os.environ | {"MUSTER_TEST_IMAGE": image}
    output = lab.run(PROGRAMS / name, "--gtest_brief=1", env=env)
    assert "[  PASSED  ] 0 tests" not in output
