# Verifies the case studies with every installed checker. See README.md.

# Seconds for each checker on each obligation.
TIMEOUT ?= 10
CHECKERS ?= all
# The checkers that `make test` fetched come after those on PATH.
export PATH := $(PATH):$(CURDIR)/../target/checkers/bin

.PHONY: table
table:
ifndef CAGEN
	cargo build --release --locked --manifest-path ../Cargo.toml --target-dir ../target
endif
	@python3 table.py "$(or $(CAGEN),../target/release/cagen)" --timeout $(TIMEOUT) $(addprefix --checker ,$(CHECKERS))
