# make test             installs what is missing, then `make check check-sanitized`
# make check            runs the tests; ONLY='merge/*' picks some by SUITE/NAME
# make check-sanitized  the same, with the tools and tests built under ASan and UBSan

.PHONY: test check check-sanitized

# Most suites record or unwind real programs. Without the recorder, the cases of the file tools run.
TEST_SOURCES := $(if $(HAS_RECORDER),$(call sources,tests/support tests/unit tests/cli tests/interop), \
	tests/support/shell.c tests/cli/cases.c)
TEST_OBJECTS := $(call objects,$(TEST_SOURCES))
TEST_CFLAGS := -Itests
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

ifneq ($(and $(word 2,$(CURDIR)),$(filter test check% coverage,$(MAKECMDGOALS))),)
$(error The tests need a checkout with no space in its path)
endif

$(TEST_OBJECTS): PROJECT_CFLAGS += $(TEST_CFLAGS)

$(BUILD)/tests: $(TEST_OBJECTS) $(INTERNAL_LIBS)
	@echo LD $@ && $(LINK) -o $@ $^ $(RECORDER_LIBS) $(DEP_LIBS) -lcriterion $(LDLIBS)

# Runs the tests that match $(2), or all, on the tools in $(1)/bin.
run_tests = CPROF_SOURCE=$(CURDIR) CPROF_BUILD=$(abspath $(1)) \
	CPROF_INSTRUMENTED=$(if $(SANITIZE),yes) $(BUILD)/tests --timeout 300 $(if $(2),--filter '$(2)')

check: all $(BUILD)/tests
	@$(call run_tests,$(BUILD),$(ONLY))

check-sanitized:
	@$(MAKE) BUILD=$(BUILD)/sanitized SANITIZE='$(SANITIZERS)' CFLAGS='-O1 -g' check

test:
	@scripts/install-packages build test package
	@$(MAKE) check
	@$(MAKE) check-sanitized
