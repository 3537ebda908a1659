# The JavaScript package and the Solidity library. They need Node 20.19 or later, and test-js also Chromium.
NPM ?= npm

web_command := $(abspath $(or $(CARGO_TARGET_DIR),target)/debug/quorate)
js_tools := bindings/js/node_modules/.package-lock.json
solidity_tools := bindings/solidity/node_modules/.package-lock.json

.PHONY: fuzz-js install-check-js lint-js lint-solidity test-js test-solidity web-fixtures

bindings/%/node_modules/.package-lock.json: bindings/%/package-lock.json
	cd bindings/$* && $(NPM) ci --ignore-scripts --no-audit --no-fund --loglevel=error

# An example needs dev-dependencies, so Cargo picks the features of `make test`, and builds nothing twice.
web-fixtures: $(js_tools)
	$(CARGO) build --locked --bin quorate --example oracle --example sign
	cd bindings/js && $(NPM) run install-tarball

test-js: web-fixtures ## Test the npm package from its tarball, in Node and Chromium, against Rust
	cd bindings/js && QUORATE='$(web_command)' $(NPM) test

install-check-js: web-fixtures ## Use the npm package of HEAD from outside the checkout, as a tarball and by git URL
	NPM='$(NPM)' tests/release/install-js.sh '$(web_command)'

fuzz-js: web-fixtures ## Compare the npm package with Rust on more damaged inputs, from a new SEED
	cd bindings/js && QUORATE='$(web_command)' SEED='$(or $(SEED),$(shell date +%s))' EFFORT='$(or $(EFFORT),20)' \
		node --test --test-reporter=spec --test-name-pattern=^Node test/parity.test.js

test-solidity: web-fixtures $(solidity_tools) ## Compile the Solidity library, run it in an EVM, and print its gas
	cd bindings/solidity && QUORATE='$(web_command)' $(NPM) test

lint-js: $(js_tools) ## Check the npm package with prettier, eslint and tsc
	cd bindings/js && $(NPM) run lint

lint-solidity: $(solidity_tools) ## Check the Solidity library and its tests with prettier, solhint and eslint
	cd bindings/solidity && $(NPM) run lint
