# The C and Go bindings, and the CometBFT application. Each README in bindings/ says what they need.
GO ?= go
PREFIX ?= /usr/local

native_target := $(abspath $(or $(CARGO_TARGET_DIR),target))
native := $(native_target)/native
# With the packages of `make test`, and a target that needs dev-dependencies, Cargo picks the same features
# as there. It then builds nothing twice.
native_packages := $(addprefix -p ,quorate-c quorate-cli quorate quorate-common quorate-edl quorate-trusted)
c_header := $(CARGO) run --quiet --locked --manifest-path bindings/c/header/Cargo.toml --target-dir $(native)/header
c_sources := $(wildcard bindings/c/tests/*.c)
c_flags := -std=c11 -D_XOPEN_SOURCE=700 -Wall -Wextra -Wpedantic -Wconversion -Werror
sanitize := -g -fsanitize=address,undefined -fno-sanitize-recover=all

# Finds the library that is staged for the profile $(1).
native_env = PKG_CONFIG_PATH='$(native)/$(1)/lib/pkgconfig' LD_LIBRARY_PATH='$(native)/$(1)/lib' \
	QUORATE_FIXTURE='$(native)/fixture'
# Go's cache sees neither the header nor what pkg-config says, so an idle flag makes both part of its key.
go_flags = -gcflags='quorate.example/quorate=-I=$(1)-$(firstword $(shell echo '$(native)' | cat - bindings/c/include/quorate.h | cksum))'

.PHONY: bench-go c-header cometbft install-c install-check-go lint-c lint-go native-debug test-c test-go

install-c: ## Install the C libraries, quorate.h and quorate.pc below PREFIX
	$(CARGO) build --locked --release -p quorate-c --features '$(FEATURES)'
	DESTDIR='$(DESTDIR)' bindings/c/install.sh '$(native_target)/release' '$(PREFIX)'

c-header: ## Generate bindings/c/include/quorate.h
	mkdir -p $(native)
	$(c_header) >$(native)/quorate.h
	cp $(native)/quorate.h bindings/c/include/quorate.h

native-debug:
	$(CARGO) build --locked $(native_packages) --lib --example fixture
	DESTDIR= bindings/c/install.sh '$(native_target)/debug' '$(native)/debug'
	rm -rf '$(native)/fixture'
	'$(native_target)/debug/examples/fixture' '$(native)/fixture'

# The tests link the static library, and the example the shared one.
test-c: native-debug ## Test the C interface under AddressSanitizer
	$(CARGO) test --locked $(native_packages) --test panic
	rm -rf '$(native)/scratch' && mkdir '$(native)/scratch'
	export $(call native_env,debug) && cd bindings/c && \
	$(CC) $(c_flags) $(sanitize) tests/*.c -o '$(native)/tests' \
		$$(pkg-config --cflags --libs --static quorate | sed 's/-lquorate/-l:libquorate.a/') && \
	$(CC) $(c_flags) $(sanitize) examples/mempool.c -o '$(native)/mempool' $$(pkg-config --cflags --libs quorate) && \
	cd '$(native)/scratch' && ../tests && ../mempool committee

lint-c: ## Check that quorate.h is current, and the C with clang-format and clang-tidy
	$(c_header) | diff -u bindings/c/include/quorate.h - || { echo 'run `make c-header`' >&2; exit 1; }
	$(CARGO) fmt --manifest-path bindings/c/header/Cargo.toml --check
	clang-format --dry-run --Werror $(c_sources) bindings/c/tests/*.h bindings/c/examples/*.c
	clang-tidy --quiet $(c_sources) bindings/c/examples/*.c -- $(c_flags) -Ibindings/c/include
	$(CXX) -x c++ -fsyntax-only -Wall -Wextra -Wpedantic -Werror bindings/c/include/quorate.h

test-go: native-debug ## Test the Go module under the race detector
	export $(call native_env,debug) && cd bindings/go && $(GO) test $(call go_flags,debug) -race -count=1 ./...

install-check-go: native-debug ## Use the Go module of HEAD from outside the checkout, as a zip and by git URL
	$(call native_env,debug) GO='$(GO)' tests/release/install-go.sh $(call go_flags,debug)

bench-go: ## Compare a round in Go with the same round in Rust
	$(CARGO) build --locked --release -p quorate-c --lib --example round
	DESTDIR= bindings/c/install.sh '$(native_target)/release' '$(native)/release'
	export $(call native_env,release) QUORATE_ROUND='$(native_target)/release/examples/round' && cd bindings/go && \
	$(GO) test $(call go_flags,release) -exec='taskset -c 1' -cpu=2 -run='^$$' -bench=Round -benchtime=15x

cometbft: native-debug ## Test the CometBFT application, and take its nodes through three epochs
	export $(call native_env,debug) && cd integrations/cometbft && \
	$(GO) test $(call go_flags,debug) -vet=off -count=1 ./app && \
	$(GO) build $(call go_flags,debug) -ldflags='-s -w' -o '$(native)/cometbft' . && '$(native)/cometbft' trial

lint-go: native-debug ## Check the Go module and the CometBFT application with gofmt and go vet
	! "$$($(GO) env GOROOT)/bin/gofmt" -s -d bindings/go integrations/cometbft | grep .
	export $(call native_env,debug) && for module in bindings/go integrations/cometbft; do \
		$(GO) -C $$module vet $(call go_flags,debug) ./... || exit; \
	done
