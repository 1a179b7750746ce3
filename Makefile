# `make demo` and `make test` install what they need. See docs/development.md.

.DEFAULT_GOAL := build
.PHONY: build demo install test lint test-rust test-ods ods docs format bench bench-server bench-shapes bench-dump bench-kernels bench-run soak fuzz toolchain FORCE
.NOTPARALLEL:

PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
LLVM := $(or $(MLIR_SYS_220_PREFIX),/usr/lib/llvm-22)
RELEASE := target/release/mlir-analyzer
DEBUG := target/debug/mlir-analyzer
SERVER ?= $(RELEASE)

toolchain:
	@scripts/tools.sh mlir

build: $(RELEASE)

$(RELEASE): toolchain FORCE
	cargo build --locked --release -p mlir-analyzer -p runtime

# With the test targets, so that the tests don't build the same crates again with other features.
$(DEBUG): toolchain FORCE
	cargo build --locked --all-targets

demo: $(RELEASE)
	@echo; echo '== A file with a mistake'
	$(RELEASE) check examples/mistake.mlir; test $$? = 1
	@echo; echo '== MPI to the LLVM dialect'
	$(RELEASE) lower --to llvm examples/ring.mlir
	@echo; echo '== A kernel to SPIR-V'
	$(RELEASE) lower --to spirv-asm --api vulkan examples/transpose.mlir
	@echo; echo '== Four ranks, each with a kernel'
	@scripts/tools.sh demo
	$(RELEASE) run --ranks 4 examples/pi.mlir

install: $(RELEASE)
	install -D $(RELEASE) $(DESTDIR)$(PREFIX)/bin/mlir-analyzer
	install -D -m 644 target/release/libruntime.a $(DESTDIR)$(PREFIX)/lib/libmlir_analyzer_runtime.a

test: lint test-rust test-ods lint-editors test-grammars
	$(MAKE) test-editors SERVER=$(DEBUG)

lint: toolchain
	@scripts/tools.sh shellcheck ruff mypy
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	cargo clippy --locked --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
	git ls-files -z '*.sh' .ci/run | PATH=.tools/bin:$$PATH xargs -0 shellcheck
	PATH=.tools/bin:$$PATH; ruff format --check . && ruff check . && mypy

test-rust: $(DEBUG)
	@scripts/tools.sh clang mpi mpich5 spirv-val drivers gdb heir-opt
	. .tools/env && cargo test --locked --no-fail-fast

test-ods: $(DEBUG)
	target/debug/generate-ods $(LLVM) target/ods
	@diff -rq target/ods server/ods/data || { echo 'The op table is stale: run `make ods`.'; exit 1; }

ods: toolchain
	cargo run --locked -p ods -- $(LLVM) server/ods/data

docs: $(DEBUG) rule-settings
	$(DEBUG) explain --page rules >docs/rules.md
	$(DEBUG) explain --page settings >docs/settings.md

format: format-editors
	cargo fmt

bench: bench-server bench-shapes bench-dump bench-kernels bench-run

bench-server: toolchain
	@scripts/tools.sh mlir-tools
	cargo bench --locked -p mlir-analyzer --bench compare -- $(ARGS)

bench-shapes: toolchain
	@scripts/tools.sh clang
	cargo bench --locked -p mlir-analyzer --bench shapes -- $(ARGS)

bench-dump: toolchain
	@scripts/tools.sh iree
	PATH="$(CURDIR)"/.tools/bin:$$PATH cargo bench --locked -p mlir-analyzer --bench dump

bench-kernels: $(SERVER)
	@scripts/tools.sh drivers glslang
	. .tools/env && PATH=.tools/bin:$$PATH $$SPIRV_PYTHON tests/gpu/benchmark.py $(SERVER)

bench-run: $(RELEASE)
	@scripts/tools.sh clang mpi
	python3 tests/run/compare.py $(RELEASE) target/release/libruntime.a

soak: $(RELEASE)
	@scripts/tools.sh clang mpi drivers
	. .tools/env && SOAK_EDITS=100000 cargo test --locked --release -p mlir-analyzer --test e2e soak -- --nocapture

# The crates under test have no unsafe code, so no sanitizer is needed, and stable Rust will do.
# Languages are never freed, so `-fork` starts a new process now and then.
FUZZ_SECONDS ?= 120
fuzz:
	@command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
	python3 fuzz/seeds.py fuzz/corpus
	for target in $(or $(FUZZ_TARGETS),$$(cargo fuzz list)); do \
		RAYON_NUM_THREADS=1 cargo fuzz run --sanitizer none $$target -- -max_total_time=$(FUZZ_SECONDS) \
			-max_len=2000 -entropic=0 -timeout=10 -dict=fuzz/words.dict -fork=1 -ignore_timeouts=0 -ignore_ooms=0 || exit 1; \
	done

include editors.mk
