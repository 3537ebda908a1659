# Benchmarks. docs/performance.md gives their method and today's figures.
bench_run = $(CARGO) run --locked --release -p quorate-benches

.PHONY: bench bench-sgx cores floor plots ratios scale

bench: ## Criterion: each step of every scheme (ONLY=REGEX narrows it)
	$(CARGO) bench --locked -p quorate-benches --bench schemes -- '$(ONLY)'

# Its results are kept apart, or Criterion would compare them with the software back end's.
bench-sgx: enclave ## The same, in the SGX image (SGX_MODE=SIM or HW)
	$(SGX_ENV) CRITERION_HOME='$(CURDIR)/target/criterion-$(SGX_MODE)' \
		$(CARGO) bench --locked -p quorate-benches --features sgx --bench schemes -- '$(ONLY)'

ratios: ## Speed against the paper's baseline and other libraries (ONLY=TEXT narrows it)
	@$(bench_run) --features peers --bin ratios -- $(ONLY)

floor: ## Each round against the curve operations that it cannot avoid
	@$(bench_run) --bin costs -- floor

scale: ## Time and memory at 13, 129 and 1,023 members, honest and under attack
	@$(bench_run) --bin costs -- scale

cores: ## What a second core buys
	@$(bench_run) --features rayon --bin costs -- cores

plots: ## Redraw docs/plots
	@$(bench_run) --features plots --bin plots -- docs/plots
