.PHONY: model model-teeth

model: ## Model-check set-up and handover (QUORATE_MOVES sets the most moves in a schedule)
	$(CARGO) test --locked --features quorate-cli/cggmp,quorate-cli/loose --lib setup::tests::model -- --include-ignored --show-output

model-teeth: ## Remove checks one at a time, in a copy, and expect the model to find a counterexample to each
	CARGO='$(CARGO)' tests/model/teeth.sh
