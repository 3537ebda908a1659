.PHONY: bench-setup

bench-setup: ## Time a set-up of 4, 16 and 64 processes on loopback
	$(CARGO) bench --locked -p quorate-cli --bench setup -- $(MEMBERS)
