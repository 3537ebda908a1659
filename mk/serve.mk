.PHONY: serve bench-serve soak-serve

# The script is the manual's own, so the two cannot part. QUORATE names a command that is already built.
serve: ## Start a local committee of four, and sign, decrypt and toss with curl
	$(if $(QUORATE),,$(CARGO) build --locked --release -p quorate-cli)
	@work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && \
		awk '/^```/ { on = $$0 == "```sh"; next } on' docs/service.md >"$$work/serve.sh" && cd "$$work" && \
		PATH="$(abspath $(dir $(or $(QUORATE),target/release/quorate))):$$PATH" sh -ev serve.sh

bench-serve: ## Compare four serving processes with the library's rounds alone (CASES: bls frost decrypt ecdsa)
	$(CARGO) bench --locked -p quorate-cli --bench serve -- $(CASES)

soak-serve: ## Check that the service's memory stays flat through 100,000 requests
	$(CARGO) bench --locked -p quorate-cli --bench serve -- memory
