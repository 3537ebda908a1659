# Benchmarks. docs/performance.md gives their method and today's figures.
bench_run = $(CARGO) run --locked --release -p quorate-benches

# The commit that the `/release` cases compare with: the first release.
BASE ?= cabb822

# Builds both commits' workers for the command that follows. Neither has the peers, whose
# dependencies would turn on features in ours.
with_workers = $(CARGO) build --locked --release -p quorate-benches --bin worker && \
	worker=$$(CARGO='$(CARGO)' benches/base.sh '$(BASE)') && QUORATE_BASE_WORKER=$$worker

.PHONY: bench bench-sgx cores floor plots ratios ratios-release ratios-setup scale weights

bench: ## Criterion: each step of every scheme (ONLY=REGEX narrows it)
	$(CARGO) bench --locked -p quorate-benches --bench schemes --bench jobs -- '$(ONLY)'

# Its results are kept apart, or Criterion would compare them with the software back end's.
bench-sgx: enclave ## The same, in the SGX image (SGX_MODE=SIM or HW)
	$(SGX_ENV) CRITERION_HOME='$(CURDIR)/target/criterion-$(SGX_MODE)' \
		$(CARGO) bench --locked -p quorate-benches --features sgx --bench schemes -- '$(ONLY)'

ratios: ## Speed against the paper's baseline, other libraries and commit BASE (ONLY=TEXT and T=16 narrow it)
	@$(with_workers) $(bench_run) --features peers --bin ratios -- all $(ONLY) $(T)

ratios-release: ## Only against commit BASE, without building the other libraries
	@$(with_workers) $(bench_run) --bin ratios -- release $(ONLY) $(T)

ratios-setup: ## Set-up's processor time against commit BASE (MEMBERS=64)
	@$(with_workers) $(bench_run) --bin ratios -- setup $(or $(MEMBERS),64)

floor: ## Each round against the curve operations that it cannot avoid
	@$(bench_run) --bin costs -- floor

scale: ## Time and memory at 13, 129 and 1,023 members, honest and under attack
	@$(bench_run) --bin costs -- scale

weights: ## What weights cost, with 100 validators of total weight 400
	@$(bench_run) --bin costs -- weights

cores: ## What a second core buys
	@$(bench_run) --features rayon --bin costs -- cores

plots: ## Redraw docs/plots
	@$(bench_run) --features plots --bin plots -- docs/plots
