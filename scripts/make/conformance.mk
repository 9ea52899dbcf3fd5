# make conformance: piglit's program tests, through the Lua API.

.PHONY: conformance
conformance: $(DOWNLOADS)/corpus/piglit
	@scripts/setup.sh $(BUILD_PACKAGES)
	@$(MAKE) all $(BUILD)/icd/$(DRIVER)
	@: >$(BUILD)/conformance.tsv
	@find $</ -name '*.cl' -o -name '*.program_test' | sort | $(call on_driver,$(DRIVER)) \
	  xargs -n 16 -P "$$(nproc)" $(BUILD)/bin/clsh spec/conformance/run.lua >>$(BUILD)/conformance.tsv
	@$(BUILD)/bin/clsh spec/conformance/summary.lua $(BUILD)/conformance.tsv
