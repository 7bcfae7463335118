# make fuzz       runs each libFuzzer target under ASan and UBSan for FUZZ_SECONDS
# make fuzz-NAME  runs one
# There is a target for each row of the codec table, and one for each tests/fuzz/NAME.c. An input
# that finds a fault is left in tests/fuzz/inputs/NAME, which the tests replay.

FUZZ_SECONDS ?= 30
FUZZ_CC ?= clang
FUZZ_FLAGS ?= -max_len=65536 -timeout=20 -rss_limit_mb=4096
FUZZ_BUILD := $(BUILD)/fuzzing

CODEC_TARGETS := $(subst _,-,$(shell grep -oP '&codec_\K\w+' libcprofio/codec/codec.c))
FUZZ_TARGETS := $(CODEC_TARGETS) $(basename $(notdir $(wildcard tests/fuzz/*.c)))
# Without libFuzzer, a target just runs the files that it is given.
FUZZ_MAIN ?= $(BUILD)/obj/tests/fuzz/support/replay.o

.PHONY: fuzz fuzz-targets fuzz-build

$(BUILD)/fuzz/%: $(BUILD)/obj/tests/fuzz/%.o $(filter %.o,$(FUZZ_MAIN)) $(INTERNAL_LIBS)
	@mkdir -p $(@D)
	@echo LD $@ && $(LINK) $(filter -%,$(FUZZ_MAIN)) -o $@ $^ $(DEP_LIBS) $(LDLIBS)

# One program serves every codec, and goes by the name that it is run under.
$(CODEC_TARGETS:%=$(BUILD)/fuzz/%): $(BUILD)/fuzz/support/codec
	@ln -f $< $@

fuzz-targets: $(FUZZ_TARGETS:%=$(BUILD)/fuzz/%)
check: fuzz-targets

fuzz-build:
	@scripts/install-packages build fuzz
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='-O1 -g' FUZZ_MAIN=-fsanitize=fuzzer \
		SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' fuzz-targets

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzz-build $(PROGRAMS)
	@mkdir -p $(FUZZ_BUILD)/corpus/$* tests/fuzz/inputs/$*
	@PATH=$(abspath $(BUILD))/bin:$$PATH tests/fuzz/support/seed $* $(FUZZ_BUILD)/corpus/$*
	@$(FUZZ_BUILD)/fuzz/$* $(FUZZ_FLAGS) -max_total_time=$(FUZZ_SECONDS) \
		-artifact_prefix=tests/fuzz/inputs/$*/ $(FUZZ_BUILD)/corpus/$* tests/fuzz/inputs/$* \
		>$(FUZZ_BUILD)/$*.log 2>&1 || { tail -n 60 $(FUZZ_BUILD)/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(FUZZ_BUILD)/$*.log)"

fuzz: $(FUZZ_TARGETS:%=fuzz-%)
