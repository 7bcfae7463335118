# make demo  installs what is missing, builds, and profiles examples/primes.c in build/demo

.PHONY: demo

demo:
	$(if $(HAS_RECORDER),,$(error The demo records a program, which needs x86-64; run plain make))
	@scripts/install-packages build
	@$(MAKE) all
	@mkdir -p $(BUILD)/demo
	@demo=$$PWD/examples/demo && cd $(BUILD)/demo && PATH="$${PWD%/*}/bin:$$PATH" CC='$(CC)' "$$demo"
