# make test-package  runs the main job from a .deb and from an installed clone, with the sources gone
# make test-aarch64  cross-builds, and runs the cases of the file tools under QEMU
# make test-fresh    as root: `make demo` and `make test` in a minimal Debian, made from MIRROR

.PHONY: test-package test-aarch64 test-fresh

test-package:
	@scripts/install-packages build package test-package
	@tests/package/run

test-aarch64:
	@scripts/install-packages build test test-aarch64
	@$(MAKE) $(BUILD)/tests
	+@tests/package/aarch64 $(BUILD)/aarch64
	@$(call run_tests,$(BUILD)/aarch64/emulated,cases/*)

test-fresh:
	@scripts/install-packages test-fresh
	@root=$$(mktemp -d) && trap 'rm -rf --one-file-system "$$root"' EXIT && trap exit INT TERM && \
		MIRROR='$(MIRROR)' tests/package/fresh-root "$$root/debian" sh -c 'make demo && make test'
