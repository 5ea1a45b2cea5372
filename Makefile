# `make` builds cagen and verifies the counter; `make test` runs all tests.
CHECKERS := $(CURDIR)/target/checkers
export PATH := $(CHECKERS)/bin:$(PATH)

.PHONY: example test checkers bench fuzz

example:
	cargo run --release --locked -- verify --output out examples/counter/Counter.sys

test: checkers
	cargo test --locked

checkers:
	scripts/get-checkers "$(CHECKERS)"

# BENCH takes the options in docs/performance.md.
BENCH ?= --race --limit 2
bench: checkers
	cargo bench --locked --bench peers -- $(BENCH)

# Random models against gcc, CBMC and NuSMV, then coverage-guided bad input (needs cargo-fuzz).
fuzz: checkers
	CAGEN_MODELS=25000 cargo test --locked --release --test differential -- --nocapture
	fuzz/run
