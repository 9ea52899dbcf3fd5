# make counts-proof: compares the bytes that real kernels count on DRIVER with those that Oclgrind sees.
# It resumes, so remove $(COUNT_RESULTS) after a change.
#   make counts-proof DRIVER=oclgrind COUNT_SETS=ufo

COUNT_SETS ?= ufo darktable gegl bullet silx pyfai ffmpeg
COUNT_RESULTS = $(BUILD)/counts-proof/$(DRIVER)
BYTES_PLUGIN := $(BUILD)/spec/proofs/counts/oclgrind_bytes.so

.PHONY: counts-proof
counts-proof:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) plugin-packages
	@$(MAKE) all $(BYTES_PLUGIN) $(BUILD)/icd/oclgrind $(BUILD)/icd/$(DRIVER) $(COUNT_SETS:%=$(CORPUS)/%)
	@mkdir -p $(COUNT_RESULTS)
	@$(call on_driver,$(DRIVER)) $(BUILD)/bin/clsh spec/proofs/counts/compare.lua $(BYTES_PLUGIN) $(COUNT_RESULTS) \
	  $$(find $(COUNT_SETS:%=$(CORPUS)/%/) -name '*.cl' | sort)

$(BYTES_PLUGIN): spec/proofs/counts/oclgrind_bytes.cpp
	$(build_plugin)
