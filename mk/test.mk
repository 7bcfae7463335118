# make test             installs what is missing, then `make check check-sanitized`
# make check            runs the tests; ONLY='merge/*' picks some by SUITE/NAME
# make check-sanitized  the same, with the tools and tests built under ASan and UBSan

.PHONY: test check check-sanitized

TEST_OBJECTS := $(call objects,$(call sources,tests/support tests/unit tests/cli tests/interop))
TEST_CFLAGS := -Itests
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

$(TEST_OBJECTS): PROJECT_CFLAGS += $(TEST_CFLAGS)

$(BUILD)/tests: $(TEST_OBJECTS) $(INTERNAL_LIBS)
	@echo LD $@ && $(LINK) -o $@ $^ $(DEP_LIBS) -lcriterion $(LDLIBS)

check: all $(BUILD)/tests
	CPROF_SOURCE=$(CURDIR) CPROF_BUILD=$(abspath $(BUILD)) CPROF_INSTRUMENTED=$(if $(SANITIZE),yes) \
		$(BUILD)/tests --timeout 300 $(if $(ONLY),--filter '$(ONLY)')

check-sanitized:
	$(MAKE) BUILD=$(BUILD)/sanitized SANITIZE='$(SANITIZERS)' CFLAGS='-O1 -g' check

test:
	@scripts/install-packages build test package
	$(MAKE) check
	$(MAKE) check-sanitized
