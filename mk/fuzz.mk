FUZZ_TARGETS ?= parsers operator_files enclave collector jobs letters loose service log_run c_interface lanes bls12
FUZZ_SECONDS ?= 300

.PHONY: fuzz lint-fuzz mutants

# An input that fails is saved in fuzz/found. Give it to fuzz/target/debug/<target> to replay it.
fuzz: ## Fuzz the parsers, operators' files, the enclave, the collector, jobs and their letters, loose keys, the service, log runs, the C interface and the lanes, for FUZZ_SECONDS each
	cd fuzz && RUSTC_WRAPPER="$$PWD/instrument.sh" $(CARGO) build --target-dir target
	cd fuzz && for target in $(FUZZ_TARGETS); do \
		mkdir -p corpus/$$target found && \
		QUORATE_CORPUS=corpus/$$target target/debug/$$target corpus/$$target -artifact_prefix=found/$$target- \
			-max_total_time=$(FUZZ_SECONDS) -len_control=0 -entropic_scale_per_exec_time=1 -timeout=60 -print_final_stats=1 || exit; \
	done

mutants: ## Remove each check in turn and expect a test to fail (needs cargo-mutants; takes hours)
	$(CARGO) mutants $(MUTANTS)

lint: lint-fuzz
lint-fuzz:
	$(CARGO) fmt --manifest-path fuzz/Cargo.toml --check
	$(CARGO) clippy $(lint_flags) --manifest-path fuzz/Cargo.toml --all-targets -- -D warnings
