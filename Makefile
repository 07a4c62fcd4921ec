# Meson does the building. This file names the everyday jobs, and installs what each one needs.
BUILD ?= build
PREFIX ?= /usr/local
KERNELS ?= 6.1 6.12
SOAK_SECONDS ?= 600
ARM64_BUILD = build-arm64
PYTHON = /usr/bin/python3
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
export BUILD

.PHONY: all install install-links deb try-install
.PHONY: everything demo docs test test-kernels test-arm64 conformance soak bench fuzz lint clean
.NOTPARALLEL:

all: $(BUILD)/build.ninja
	@ninja -C $(BUILD) sonde

$(BUILD)/build.ninja:
	@tools/setup build
	meson setup $(BUILD) $(MESON_FLAGS)

# $(call install_in,DESTDIR,PREFIX)
install_in = meson configure $(BUILD) --prefix '$(2)' >/dev/null && ninja -C $(BUILD) sonde pages && \
    meson install -C $(BUILD) --no-rebuild --quiet --destdir '$(abspath $(1))'

install: $(BUILD)/build.ninja
	@$(call install_in,$(DESTDIR),$(PREFIX))

# It replaces no program that is there.
install-links: install
	ln -s sonde '$(DESTDIR)$(PREFIX)/bin/dtrace'
	ln -s sonde '$(DESTDIR)$(PREFIX)/bin/stap'

deb: $(BUILD)/build.ninja
	@tools/setup deb
	@rm -rf $(BUILD)/stage $(BUILD)/sonde_*.deb
	@$(call install_in,$(BUILD)/stage,/usr)
	@packaging/make-deb $(BUILD)/stage $(BUILD)

try-install: deb
	@tools/setup try-install
	@$(SUDO) tools/try-install $(BUILD)/sonde_*.deb

# With the tests' programs and workloads.
everything: $(BUILD)/build.ninja
	@tools/setup test
	@ninja -C $(BUILD)

# Without root, the same script runs on a recording of the same workload.
demo: $(if $(SUDO),all,everything)
	$(BUILD)/sonde run $(if $(SUDO),--from examples/files.trace,-c $(BUILD)/tests/workloads/files) examples/syscalls.d

docs: all
	tools/catalogue $(BUILD)/sonde >$(BUILD)/catalogue.md && mv $(BUILD)/catalogue.md docs

test: everything
	@tests/run $(TESTS)

test-kernels: everything
	@tools/setup guests
	@status=0; for kernel in $(KERNELS); do \
	    echo "Linux $$kernel"; \
	    GUEST_TIMEOUT=1800 tools/guest $$kernel tests/run $(or $(TESTS),live) || status=1; \
	done; exit $$status

# The same in an emulated arm64 guest, with a cross build in a folder of its own.
test-arm64: $(ARM64_BUILD)/build.ninja
	@ninja -C $(ARM64_BUILD)
	@GUEST_ARCH=arm64 GUEST_TIMEOUT=7200 tools/guest $(firstword $(KERNELS)) \
	    env BUILD=$(ARM64_BUILD) tests/run $(or $(TESTS),live)

$(ARM64_BUILD)/build.ninja:
	@tools/setup build test guests arm64
	@mkdir -p $(ARM64_BUILD) && tools/arm64-cross-file >$(ARM64_BUILD)/cross.ini
	meson setup $(ARM64_BUILD) --cross-file $(ARM64_BUILD)/cross.ini $(MESON_FLAGS)

conformance: everything
	@tools/setup guests conformance
	@SONDE=$(BUILD)/sonde $(PYTHON) tools/conformance/main.py

soak: everything
	@$(SUDO) env BUILD=$(BUILD) tools/soak $(SOAK_SECONDS)
	@tools/setup guests
	@GUEST_CPUS=4 tools/guest $(lastword $(KERNELS)) env SOAK_SECONDS=60 tests/run 'live/lock/*survives*'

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
