# Each target installs what it lacks. docs/development.md describes them.

PYTHON ?= python3
PRESET ?= release
DIST ?= dist
FILES ?=
PYTEST_ARGS ?=
BENCH_ARGS ?=
SOAK_MINUTES ?= 30
SOAK_SEED ?= 1
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?=
TAG ?= muster:dev

PIP := .venv/bin/python -m pip --disable-pip-version-check
PIP_VERSION := 26.3.1
BUILD := cmake --build build/$(PRESET)
EXAMPLES_VENV := build/examples-venv
VENDORED := build/vendored
WEB_TOOLS := web/node_modules/installed.stamp
IMAGE := .venv/bin/python scripts/image.py build/$(PRESET)/bin $(VENDORED)
IN_LAB := MUSTER_TEST_ARCHIVE=$(DIST)/muster-image.tar tests/kube/in-lab
# The tests mostly wait, so there are more workers than a small machine has cores.
PYTEST_WORKERS ?= 3
PYTEST := .venv/bin/python -m pytest --numprocesses $(PYTEST_WORKERS) --dist loadfile
# Those of the gateway, and of each part that starts a thread.
THREADED_TESTS := $(wildcard $(patsubst %,tests/process/test_%*.py,\
  gateway grpc hardening metrics plan pod_gateway run tls websockets))

.PHONY: build demo test test-kube test-ray test-examples test-sanitize test-races lint format wheel
.PHONY: image image-files bench bench-kube soak sim sim-mutants fuzz clean configure
# The steps share one package manager and one environment. Ninja is parallel by itself.
.NOTPARALLEL:

build: configure .venv/muster.stamp
	$(BUILD) --target programs
	ln -sfn ../../build/$(PRESET)/bin python/muster/_native
	.venv/bin/python -m compileall -q python/muster

demo: build .venv/demo.stamp
	.venv/bin/python examples/embeddings/demo.py

test: build packages-test .venv/test.stamp
	$(BUILD)
	ctest --preset $(PRESET) --parallel $$(nproc) --no-tests=error
	$(PYTEST) $(PYTEST_ARGS)

test-kube: image packages-test .venv/test.stamp
	$(BUILD) --target kube_tests
	@# The lab has no way out, so the model is fetched first.
	cd examples/embeddings && ../../.venv/bin/python -c 'import embedder; embedder.download()'
	$(IN_LAB) .venv/bin/python -m pytest tests/kube $(PYTEST_ARGS)

test-ray: build packages-test .venv/test.stamp
	.venv/bin/python -m pytest tests/ray/test_applications.py tests/ray/against_ray.py $(PYTEST_ARGS)

test-examples: build $(EXAMPLES_VENV)/installed.stamp
	$(EXAMPLES_VENV)/bin/python -m pytest tests/examples $(PYTEST_ARGS)

test-sanitize: sanitized-sanitize
	scripts/sanitized sanitize $(PYTEST) tests/process -m "not packaging" $(PYTEST_ARGS)

test-races: sanitized-races
	scripts/sanitized races $(PYTEST) $(THREADED_TESTS) $(PYTEST_ARGS)

sanitized-%: packages-build packages-test packages-sanitize .venv/muster.stamp .venv/test.stamp
	cmake --preset $* --log-level=WARNING
	cmake --build build/$* --target programs

lint: packages-build packages-lint .venv/muster.stamp .venv/lint.stamp $(WEB_TOOLS)
	scripts/lint $(FILES)

format: packages-lint .venv/lint.stamp $(WEB_TOOLS)
	scripts/lint --format $(FILES)

wheel: packages-build .venv/pip.stamp
	$(PIP) wheel --no-deps --wheel-dir $(DIST) .

image: build $(VENDORED)/installed.stamp
	$(IMAGE) $(DIST)/muster-image.tar --tag $(TAG)

# For deploy/Dockerfile.
image-files: build $(VENDORED)/installed.stamp
	rm -rf build/image-files
	$(IMAGE) build/image-files --unpacked

bench: build packages-bench .venv/bench.stamp
	$(BUILD) --target muster-core-bench muster-placement-bench
	.venv/bin/python -m bench $(BENCH_ARGS)

bench-kube: image .venv/test.stamp
	$(IN_LAB) env PYTHONPATH=tests/kube:tests/process .venv/bin/python -m bench.kube $(BENCH_ARGS)

soak: build packages-test .venv/test.stamp
	SOAK_MINUTES=$(SOAK_MINUTES) SOAK_SEED=$(SOAK_SEED) \
	.venv/bin/python -m pytest tests/soak/soak.py --capture=no --tb=short

sim: configure
	$(BUILD) --target muster-sim muster-service-sim muster-task-sim muster-plan-sim
	build/$(PRESET)/bin/muster-sim --seeds 100000
	build/$(PRESET)/bin/muster-service-sim --seeds 30000
	build/$(PRESET)/bin/muster-task-sim --seeds 10000
	build/$(PRESET)/bin/muster-plan-sim --seeds 30000

sim-mutants: configure .venv/pip.stamp
	.venv/bin/python sim/mutants.py

fuzz: packages-build packages-sanitize
	cmake --preset fuzz --log-level=WARNING
	cmake --build build/fuzz --target muster-fuzz
	fuzz/run $(FUZZ_SECONDS) $(FUZZ_TARGETS)

clean:
	rm -rf build dist python/muster/_native .mypy_cache .pytest_cache .ruff_cache

configure: packages-build
	cmake --preset $(PRESET) --log-level=WARNING

packages-%:
	@scripts/install-packages $*

.venv/pip.stamp: | packages-build
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	$(PIP) install --quiet pip==$(PIP_VERSION)
	@touch $@

.venv/muster.stamp: pyproject.toml .venv/pip.stamp
	$(PIP) install --quiet --editable .
	@touch $@

$(EXAMPLES_VENV)/installed.stamp: pyproject.toml .venv/pip.stamp
	test -x $(@D)/bin/python || .venv/bin/python -m venv --without-pip $(@D)
	$(PIP) --python $(@D)/bin/python install --quiet --editable . --group examples
	@touch $@

$(VENDORED)/installed.stamp: pyproject.toml .venv/pip.stamp
	rm -rf $(@D)
	$(PIP) install --quiet --no-deps --no-compile --target $(@D) --group vendored
	@touch $@

# There is no lock file: package.json pins both tools, and each pins its own parts.
$(WEB_TOOLS): web/package.json | packages-lint
	cd web && npm install --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

# A dependency group of pyproject.toml.
.venv/%.stamp: pyproject.toml .venv/pip.stamp
	$(PIP) install --quiet --group $*
	@touch $@
