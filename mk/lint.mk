# make lint    clang-format, clang-tidy and the linters of the other languages
# make format  mends the formatting
# FILES='a.c b.h' limits the C part of either to those files.

.PHONY: lint format lint-format lint-scripts

FILES ?= $(shell find $(wildcard libcprofio tools tests examples) -name '*.[ch]' -o -name '*.cc')
SHELL_SCRIPTS = $(shell grep -rlIE --exclude='*.py' '^#!.*(ba)?sh$$' $(wildcard .ci scripts packaging tests examples))
PYTHON_SOURCES = $(shell find tools tests -name '*.py')

format:
	@clang-format -i $(FILES)

lint-format:
	@clang-format --dry-run --Werror $(FILES)

tidy/%.c: $(BUILD)/gen/profile.pb-c.h
	@clang-tidy --quiet $*.c -- $(PROJECT_CFLAGS) $(TEST_CFLAGS) 2>/dev/null

tidy/%.cc:
	@clang-tidy --quiet $*.cc -- -Ilibcprofio/include 2>/dev/null

lint-scripts:
	shellcheck $(SHELL_SCRIPTS)
	$(if $(PYTHON_SOURCES),flake8 --max-line-length 100 $(PYTHON_SOURCES))
	mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy tools/spark tests/bench

lint: lint-format lint-scripts $(addprefix tidy/,$(filter-out %.h,$(FILES)))
