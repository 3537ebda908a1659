# Other software checks what the `quorate` command writes. Needs Python 3.11 or later, and openssl.
PYTHON ?= python3

outside_venv := $(CURDIR)/target/outside-venv
# Set QUORATE to check a command that is already built.
outside_command := $(abspath $(or $(QUORATE),$(or $(CARGO_TARGET_DIR),target)/debug/quorate))
python_settings := tests/outside/pyproject.toml
python_sources := tests/outside trusted/sgx/tools

.PHONY: bench-suites lint-outside outside

$(outside_venv)/installed: tests/outside/requirements.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

outside: $(outside_venv)/installed ## Check our results with OpenSSL, py_ecc, pyhpke and others
	$(if $(QUORATE),,$(CARGO) build --locked -p quorate-cli)
	QUORATE='$(outside_command)' $(outside_venv)/bin/pytest tests/outside

lint-outside: $(outside_venv)/installed ## Check all Python with ruff and mypy
	$(outside_venv)/bin/ruff format --check $(python_sources)
	$(outside_venv)/bin/ruff check $(python_sources)
	$(outside_venv)/bin/mypy --config-file $(python_settings) $(python_sources)

bench-suites: ## Time the ECDSA, BLS and hybrid common keys against plain signatures
	$(CARGO) bench --locked -p quorate-benches --features suites --bench suites
