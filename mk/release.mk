# What a release must pass. CONTRIBUTING.md says when to run each.
.PHONY: deny install-check lower-bounds no-std package semver

package: ## Package every publishable crate, and build each from the packages
	CARGO='$(CARGO)' tests/release/package.sh $(PACKAGE_FLAGS)

install-check: ## Install the command and depend on the library, both by the git URL of HEAD
	CARGO='$(CARGO)' tests/release/install.sh

lower-bounds: ## Check the crates against the oldest dependencies that their manifests allow
	CARGO='$(CARGO)' tests/release/lower-bounds.sh

semver: ## Fail if the API, a flag or a golden file of the commit BASE is gone or changed
	CARGO='$(CARGO)' tests/release/semver.sh '$(BASE)'

deny: ## Check licences, sources and duplicate versions (needs cargo-deny)
	$(CARGO) deny --locked --workspace --exclude quorate-benches --all-features check bans licenses sources
	$(CARGO) deny --locked --manifest-path trusted/sgx/Cargo.toml --all-features check --config deny.toml \
		--allow unmatched-skip --allow unnecessary-skip bans licenses sources
	for manifest in benches fuzz integrations/commonware; do \
		$(CARGO) deny --locked --manifest-path $$manifest/Cargo.toml --all-features check --config deny.toml licenses sources || exit; \
	done

# `blst` leaves `std` out on a bare-metal target, and this variable makes it do the same here.
no-std: ## Build a client of quorate-common without std
	BLST_TEST_NO_STD=1 $(CARGO) rustc --locked -p quorate-no-std --profile check --target-dir target/no-std \
		--config 'profile.dev.package.blst.opt-level=0' -- -C panic=abort
