# Checks of the vector lanes. docs/lanes.md explains them.
.PHONY: leaks test-lanes

leaks: ## Look for secrets in the lanes' timing (RUNS=200000)
	@$(CARGO) run --locked --release -p quorate-benches --bin leaks -- $(RUNS)

test-lanes: ## Test the schemes as on processors without IFMA, and without lanes; and the lanes in a release build
	for withheld in ifma ifma,avx2; do \
		QUORATE_WITHHOLD=$$withheld $(CARGO) test --locked --features quorate-common/withhold-lanes \
			--test schemes --test golden || exit; \
	done
	$(CARGO) test --locked --release -p quorate-common --lib lanes::
