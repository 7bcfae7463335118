# make coverage  runs the tests and prints the lines of libcprofio that they reach; fails below 90%

.PHONY: coverage

coverage:
	@scripts/install-packages build test package coverage
	find $(BUILD)/coverage -name '*.gcda' -delete 2>/dev/null || true
	$(MAKE) BUILD=$(BUILD)/coverage SANITIZE='--coverage -fprofile-update=atomic' CFLAGS='-O0 -g' check
	gcovr --filter libcprofio/ --gcov-ignore-parse-errors --fail-under-line 90 \
		--object-directory $(BUILD)/coverage/obj $(BUILD)/coverage/obj
