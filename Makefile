CARGO ?= cargo

.DEFAULT_GOAL := help
.PHONY: help demo test lint

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 16

demo: ## Run every scheme, break an enclave and recover
	$(CARGO) run --locked --release -p quorate-cli -- demo

test: ## Run the tests, on the software back end
	$(CARGO) test --locked

lint: ## Check formatting, clippy and the API docs
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets --all-features -- -D warnings
	RUSTDOCFLAGS="-D warnings" $(CARGO) doc --locked --no-deps --all-features

include $(wildcard mk/*.mk)
