# Meson does the building. This file names the everyday jobs, and installs what each one needs.
BUILD ?= build
KERNELS ?= 6.1 6.12
SOAK_SECONDS ?= 600
PYTHON = /usr/bin/python3
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
export BUILD

.PHONY: all everything demo test test-kernels conformance soak bench fuzz lint clean
.NOTPARALLEL:

all: $(BUILD)/build.ninja
	@ninja -C $(BUILD) sonde

$(BUILD)/build.ninja:
	@tools/setup build
	meson setup $(BUILD) $(MESON_FLAGS)

# With the tests' programs and workloads.
everything: $(BUILD)/build.ninja
	@tools/setup test
	@ninja -C $(BUILD)

# Without root, the same script runs on a recording of the same workload.
demo: $(if $(SUDO),all,everything)
	$(BUILD)/sonde run $(if $(SUDO),--from examples/files.trace,-c $(BUILD)/tests/workloads/files) examples/syscalls.d

test: everything
	@tests/run $(TESTS)

test-kernels: everything
	@tools/setup guests
	@status=0; for kernel in $(KERNELS); do \
	    echo "Linux $$kernel"; \
	    GUEST_TIMEOUT=1800 tools/guest $$kernel tests/run $(or $(TESTS),live) || status=1; \
	done; exit $$status

conformance: everything
	@tools/setup guests conformance
	@SONDE=$(BUILD)/sonde $(PYTHON) tools/conformance/main.py

soak: everything
	@$(SUDO) env BUILD=$(BUILD) tools/soak $(SOAK_SECONDS)

bench: all
	@tools/setup bench
	@$(PYTHON) bench/main.py $(BENCH)

fuzz:
	@tools/setup build fuzz
	@tools/fuzz 1200 $(FUZZ)

lint: everything
	@tools/setup lint
	@tools/lint $(BUILD)

clean:
	rm -rf $(BUILD)
