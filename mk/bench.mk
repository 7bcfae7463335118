# make bench  runs cprof beside its peers, and prints the tables of docs/performance.md
#   REAL=FOLDER   also uses these pprof files
#   ONLY='views'  picks sections: real merging views formats recording counting scaling

.PHONY: bench

bench:
	@scripts/install-packages build bench
	@$(MAKE) -s all
	@mkdir -p $(BUILD)/bench
	@cd $(BUILD)/bench && PATH='$(abspath $(BUILD))/bin':"$$PATH" \
		python3 '$(CURDIR)/tests/bench/bench.py' $(if $(REAL),--real '$(abspath $(REAL))') $(ONLY)
