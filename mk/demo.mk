# make demo  installs what is missing, builds, and profiles examples/primes.c in build/demo

.PHONY: demo

demo:
	@scripts/install-packages build
	@$(MAKE) --no-print-directory all
	@mkdir -p $(BUILD)/demo
	@cd $(BUILD)/demo && PATH='$(abspath $(BUILD))/bin':"$$PATH" CC='$(CC)' '$(CURDIR)/examples/demo'
