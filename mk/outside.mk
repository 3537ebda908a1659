# Other software checks what the `quorate` command writes. Needs Python 3.11 or later, and openssl.
PYTHON ?= python3

outside_venv := $(CURDIR)/target/outside-venv
# Set QUORATE to check a command that `cargo test` has already built. It needs the feature `djnpo`, and
# examples/sign beside it.
outside_command := $(abspath $(or $(QUORATE),$(or $(CARGO_TARGET_DIR),target)/debug/quorate))
python_settings := tests/outside/pyproject.toml
python_sources := tests/outside trusted/sgx/tools

.PHONY: bench-suites lint-outside outside

$(outside_venv)/installed: tests/outside/requirements.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

# An example needs dev-dependencies, so Cargo picks the features of `make test`, and builds nothing twice.
outside: $(outside_venv)/installed ## Check our results with OpenSSL, libsecp256k1, py_ecc, pyhpke and others
	$(if $(QUORATE),,$(CARGO) build --locked --bin quorate --example sign)
	QUORATE='$(outside_command)' $(outside_venv)/bin/pytest tests/outside

lint-outside: $(outside_venv)/installed ## Check all Python with ruff and mypy
	$(outside_venv)/bin/ruff format --check $(python_sources)
	$(outside_venv)/bin/ruff check $(python_sources)
	$(outside_venv)/bin/mypy --config-file $(python_settings) $(python_sources)

bench-suites: ## Time the ECDSA, BLS and hybrid common keys against plain signatures
	$(CARGO) bench --locked -p quorate-benches --features suites --bench suites
