CARGO ?= cargo
# Lints run no code, so the macros and C libraries that they need are built without optimisation.
lint_flags := --locked --all-features --target-dir target/lint --config 'profile.dev.package."*".opt-level=0'

.DEFAULT_GOAL := help
.PHONY: help demo test lint

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 16

demo: ## Run every scheme, break an enclave and recover (FEATURES adds ECDSA protocols)
	$(CARGO) run --locked --release -p quorate-cli --features '$(FEATURES)' -- demo

test: ## Run the tests, on the software back end
	$(CARGO) test --locked --features quorate-cli/cggmp,quorate-cli/loose

lint: ## Check formatting, clippy and the API docs
	$(CARGO) fmt --all --check
	$(CARGO) clippy $(lint_flags) --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" $(CARGO) doc $(lint_flags) --workspace --no-deps

include $(wildcard mk/*.mk)
