# The SGX image, and the tests that need one. docs/sgx.md explains the variables.
SGX_SDK ?= /opt/intel/sgxsdk
SGX_MODE ?= HW
SGX_LVI ?= $(if $(filter HW,$(SGX_MODE)),on,off)
SGX_CPU ?= avx2
SGX_FEATURES ?=
SGX_SIGNING_KEY ?= target/enclave/signing-key.pem

sgx_simulated := $(filter SIM,$(SGX_MODE))
sgx_hardened := $(filter on,$(SGX_LVI))
sgx_sha := $(filter sha ifma,$(SGX_CPU))
sgx_ifma := $(filter ifma,$(SGX_CPU))
sgx_features := $(if $(filter one-round,$(SGX_FEATURES)),--no-default-features,--features '$(SGX_FEATURES)')
sgx_out := target/enclave/$(SGX_MODE)-lvi-$(SGX_LVI)-$(SGX_CPU)
sgx_tools := $(CURDIR)/trusted/sgx/tools
sgx_target := x86_64-unknown-linux-gnu
sgx_archive := $(sgx_out)/$(sgx_target)/release/libquorate_sgx.a
# What the archive's exports can reach, and all of it that the image gets. The rest includes the
# standard library's floating-point routines, one of which runs `cpuid`.
sgx_object := $(sgx_out)/quorate_sgx.o
sgx_exports := quorate_call quorate_fetch QUORATE_MARKER sgx_init_crypto_lib
sgx_exports += $(if $(sgx_simulated),sgx_rijndael128_cmac_msg)
sgx_image := target/enclave/quorate-$(if $(sgx_simulated),sim,hw)$(if $(sgx_sha),-$(SGX_CPU))$(addprefix -,$(SGX_FEATURES)).signed.so
sgx_collateral := target/enclave/collateral.json
sgx_attested := $(if $(sgx_simulated)$(QUORATE_COLLATERAL),,sgx-collateral)
sgx_check_sdk = '$(sgx_tools)/check-sdk.sh' '$(SGX_SDK)' $(SGX_MODE) $(SGX_LVI)
# 1 is the trusted runtime, 2 the C library, and 3 the wrappers for EGETKEY and EREPORT.
sgx_library = '$(SGX_SDK)/$(word $1,$(shell $(sgx_check_sdk) 2>/dev/null))'
sgx_cc := $(if $(sgx_hardened),$(sgx_tools)/cc-hardened.sh,gcc)

# `cpuid` is illegal in an enclave, so every choice of instructions is made here, at compile time.
# A crate that would ask the processor for one of these features skips the question.
sgx_rustflags := -C target-feature=+avx2,+bmi1,+bmi2,+adx
sgx_rustflags += $(if $(sgx_sha),-C target-feature=+sha)
sgx_rustflags += $(if $(sgx_ifma),$(foreach part,f dq vl ifma,-C target-feature=+avx512$(part)))
sgx_rustflags += --cfg quorate_enclave --cfg aes_backend="soft"
sgx_rustflags += --cfg sha2_256_backend="$(if $(sgx_sha),x86-sha,soft)" --cfg keccak_backend="$(if $(sgx_ifma),avx512,avx2)"
sgx_rustflags += $(if $(sgx_hardened),-C target-feature=+lvi-cfi -C target-feature=+lvi-load-hardening)

# `env -u` drops the settings that would outrank these.
sgx_cargo = env -u CARGO_ENCODED_RUSTFLAGS -u HOST_CC -u HOST_CFLAGS RUSTFLAGS='$(sgx_rustflags)' \
	RUSTC_WRAPPER='$(sgx_tools)/rustc.sh' CC='$(sgx_cc)' CFLAGS='-D__BLST_NO_CPUID__$(if $(sgx_sha), -msha)' \
	BLST_TEST_NO_STD=1 $(CARGO)
sgx_cargo_flags = --locked --release --manifest-path trusted/sgx/Cargo.toml --target $(sgx_target) \
	--target-dir $(sgx_out) --features '$(if $(sgx_simulated),simulation) $(if $(sgx_hardened),hardened)' $(sgx_features)
sgx_tree = $(CARGO) tree --locked --manifest-path trusted/sgx/Cargo.toml

sgx_sign = '$(SGX_SDK)/bin/x64/sgx_sign' sign -key $(SGX_SIGNING_KEY) -enclave $(sgx_out)/quorate.so >/dev/null

# Runs a host program against the image. Other make files use it too.
SGX_ENV = SGX_SDK='$(SGX_SDK)' SGX_MODE=$(SGX_MODE) QUORATE_ENCLAVE='$(CURDIR)/$(sgx_image)' \
	QUORATE_COLLATERAL='$(abspath $(or $(QUORATE_COLLATERAL),$(sgx_collateral)))' \
	$(if $(sgx_simulated),LD_LIBRARY_PATH='$(SGX_SDK)/sdk_libs'$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH})

.PHONY: enclave enclave-check enclave-library enclave-size lint-sgx sgx-collateral sgx-overhead sgx-quote sgx-sdk sgx-settings sgx-suite sgx-variants test-sgx

sgx-settings:
	@case '$(SGX_MODE) $(SGX_LVI)' in 'HW on' | 'HW off' | 'SIM on' | 'SIM off') ;; \
	*) echo 'SGX_MODE must be HW or SIM, and SGX_LVI on or off' >&2; exit 2 ;; esac
	@case '$(SGX_CPU)' in avx2 | sha | ifma) ;; *) echo 'SGX_CPU must be avx2, sha or ifma' >&2; exit 2 ;; esac
	@case '$(SGX_FEATURES)' in '' | djnpo | one-round) ;; *) echo 'SGX_FEATURES must be empty, djnpo or one-round' >&2; exit 2 ;; esac

sgx-sdk: sgx-settings
	@$(sgx_check_sdk) >/dev/null

enclave-library: sgx-settings
	$(sgx_cargo) build $(sgx_cargo_flags)
	ld --relocatable --gc-sections --strip-debug $(addprefix --undefined=,$(sgx_exports)) -o $(sgx_object) $(sgx_archive)
	@trusted/sgx/tools/check-instructions.sh $(sgx_object)
	$(if $(sgx_hardened),@trusted/sgx/tools/check-hardening.sh $(sgx_object))

enclave-check: ## Check the hardware enclave's code for illegal instructions (needs no SDK)
	@trusted/sgx/tools/test-check-instructions.sh
	@trusted/sgx/tools/test-check-sdk.sh
	@$(MAKE) --no-print-directory enclave-library SGX_MODE=HW SGX_LVI=on
	@features=$$($(sgx_tree) --all-features --format '{f}') && ! echo "$$features" | grep -w testing || \
	{ echo 'no image may have the `testing` feature' >&2; exit 1; }
	@features=$$($(sgx_tree) --features hardened,simulation --format '{f}') && ! echo "$$features" | grep -w djnpo || \
	{ echo 'an image may have the `djnpo` feature only when SGX_FEATURES asks for it' >&2; exit 1; }
	@features=$$($(sgx_tree) --no-default-features --format '{lib} {f}') && ! echo "$$features" | grep -E '^[^a-z]*(frost|quorate.*signing)' || \
	{ echo 'an image for SGX_FEATURES=one-round may have no interactive signing' >&2; exit 1; }

enclave-size: enclave-library ## Count the lines and the crates that the image is built from
	@trusted/sgx/tools/size.sh $(sgx_archive:.a=.d)
	@$(sgx_cargo) tree --locked --manifest-path trusted/sgx/Cargo.toml $(sgx_features) \
		--edges normal,no-proc-macro --prefix none | cut -d' ' -f1,2 | sort -u | grep -vc '^quorate' | xargs printf '%6d other crates\n'
	@size $(sgx_object) | awk 'NR == 2 { printf "%6d KiB of code and constants\n", $$1 / 1024 }'

# SGX demands RSA-3072 with exponent 3. Nothing trusts this key: policies name the measurement.
$(SGX_SIGNING_KEY):
	mkdir -p $(@D)
	umask 077 && openssl genrsa -3 -out $@ 3072

enclave: sgx-sdk enclave-library $(SGX_SIGNING_KEY) ## Build and sign the SGX image (SGX_MODE=HW or SIM)
	'$(SGX_SDK)/bin/x64/sgx_edger8r' --trusted --trusted-dir $(sgx_out) edl/quorate.edl
	@grep -q memcpy_verw_s $(sgx_out)/quorate_t.c || \
	{ echo "this SDK's bridge has no defence against INTEL-SA-00615: install a later SDK" >&2; exit 2; }
	'$(sgx_cc)' -O2 -fpie -ffreestanding -nostdinc -fvisibility=hidden -fstack-protector-strong \
		-I'$(SGX_SDK)/include' -I'$(SGX_SDK)/include/tlibc' -c $(sgx_out)/quorate_t.c -o $(sgx_out)/quorate_t.o
	ld -pie --no-dynamic-linker -Bstatic -Bsymbolic -z relro -z now -z noexecstack --no-undefined --gc-sections \
		--strip-debug --entry=enclave_entry --undefined=QUORATE_MARKER --defsym=__ImageBase=0 \
		--export-dynamic --version-script=trusted/sgx/exports.lds -o $(sgx_out)/quorate.so \
		$(sgx_out)/quorate_t.o $(sgx_object) --whole-archive $(call sgx_library,1) --no-whole-archive \
		--start-group $(call sgx_library,2) $(call sgx_library,3) --end-group
	$(if $(sgx_simulated),,@trusted/sgx/tools/check-instructions.sh $(sgx_out)/quorate.so)
	$(sgx_sign) -config edl/quorate.config.xml -out $(sgx_image) -dumpfile $(sgx_out)/metadata.txt
	@echo "$(sgx_image) has measurement $$(grep -m1 -A2 'enclave_hash.m:' $(sgx_out)/metadata.txt | tail -2 | sed 's/0x//g' | tr -d ' \n')"

sgx-quote: enclave ## Write a quote from this machine to target/enclave/quote.bin
	$(SGX_ENV) $(CARGO) run --locked -p quorate --features sgx --example sgx_quote -- $(sgx_image) target/enclave/quote.bin

sgx-collateral: sgx-quote ## Fetch this machine's collateral into target/enclave/collateral.json
	trusted/sgx/tools/collateral.py $(if $(PCCS_URL),--url '$(PCCS_URL)') --out $(sgx_collateral) target/enclave/quote.bin

# The same code with a larger stack, and so another measurement; and signed for debugging.
sgx-variants: enclave
	sed 's/<StackMaxSize>0x1/<StackMaxSize>0x2/' edl/quorate.config.xml > $(sgx_out)/other.xml
	$(sgx_sign) -config $(sgx_out)/other.xml -out $(sgx_out)/other.so
	sed 's/<DisableDebug>1/<DisableDebug>0/' edl/quorate.config.xml > $(sgx_out)/debug.xml
	$(sgx_sign) -config $(sgx_out)/debug.xml -out $(sgx_out)/debug.so

# Each member has an enclave of a quarter of a GiB, so the tests run one at a time. Ignored tests
# run if what they need is here: an image always is, and the real quote with QUORATE_VECTORS.
sgx_test = $(SGX_ENV) QUORATE_ENCLAVE_VARIANTS='$(CURDIR)/$(sgx_out)' RUST_TEST_THREADS=1 \
	$(CARGO) test --locked --no-fail-fast -p quorate -p quorate-cli --features quorate-cli/sgx --tests --
sgx_served = backend::sgx:: doctor::the_image $(if $(QUORATE_VECTORS),real_quote)
sgx-suite: sgx-variants $(sgx_attested)
	$(sgx_test) --ignored $(sgx_served)
	$(sgx_test) --skip setup::tests::simulated

# The tests cover every protocol, so their image has them all.
test-sgx: ## Run the tests in SGX enclaves (SGX_MODE=HW or SIM)
	@$(MAKE) --no-print-directory sgx-suite SGX_FEATURES=djnpo

sgx-overhead: enclave $(sgx_attested) ## Time a round in an SGX enclave against the software back end
	$(SGX_ENV) $(CARGO) run --locked --release -p quorate-benches --features sgx --bin overhead

lint: lint-sgx
lint-sgx:
	$(CARGO) fmt --manifest-path trusted/sgx/Cargo.toml --check
	BLST_TEST_NO_STD=1 RUSTFLAGS='--cfg quorate_enclave' $(CARGO) clippy --locked --release --manifest-path trusted/sgx/Cargo.toml --all-features \
		--target-dir target/enclave/lint -- -D warnings
