# make check-speedscope  fetches speedscope's JSON schema with npm, and checks output against it.
# From then on `make check` does so too.

.PHONY: check-speedscope

SPEEDSCOPE_VERSION := 1.25.0

$(BUILD)/speedscope/file-format-schema.json:
	@mkdir -p $(@D)
	cd $(@D) && tar -xzf "$$(npm pack --silent speedscope@$(SPEEDSCOPE_VERSION))" \
		--strip-components=3 package/dist/release/$(@F)

check-speedscope: $(BUILD)/speedscope/file-format-schema.json
	@scripts/install-packages speedscope
	$(MAKE) check ONLY='viewers/speedscope*'
