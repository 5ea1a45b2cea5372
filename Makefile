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

bench: checkers
	cargo bench --locked --bench peers
