# The engine is a large build, so only these targets touch it.
COMMONWARE := --locked --manifest-path integrations/commonware/Cargo.toml

.PHONY: chain consensus consensus-test consensus-lint consensus-bench

consensus: ## Run an encrypted mempool on a BFT consensus engine
	$(CARGO) run $(COMMONWARE) --example mempool

chain: ## Run validator processes that change their own committee
	$(CARGO) run $(COMMONWARE) --example chain

consensus-test: ## Test the consensus adapter in the engine's simulator
	$(CARGO) test $(COMMONWARE)

consensus-lint: ## Check the consensus adapter's formatting, clippy and API docs
	$(CARGO) fmt --manifest-path integrations/commonware/Cargo.toml --check
	$(CARGO) clippy $(COMMONWARE) --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" $(CARGO) doc $(COMMONWARE) --no-deps

consensus-bench: ## Compare CPU time per block with the engine's own BLS (VALIDATORS="4 16 64")
	$(CARGO) bench $(COMMONWARE) --bench blocks -- $(VALIDATORS)
