# make check-proof: compares checked builds on DRIVER with plain ones and with Oclgrind, on real kernels.
# The batches resume, so remove $(CHECK_RESULTS) after a change.

CHECK_SETS ?= ufo darktable gegl bullet silx pyfai ffmpeg
CHECK_RESULTS = $(BUILD)/check-proof/$(DRIVER)
# usage: $(call check_batch,DRIVER,NAME,FLAGS)
check_batch = $(call on_driver,$(1)) $(BUILD)/bin/cldrive batch $(CHECK_SETS:%=$(CORPUS)/%) $(3) \
  --build-options='-include $(CHECK_RESULTS)/exact.h' --resume -o $(CHECK_RESULTS)/$(2).jsonl

.PHONY: check-proof
check-proof:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) all $(BUILD)/icd/oclgrind $(BUILD)/icd/$(DRIVER) $(CHECK_SETS:%=$(CORPUS)/%)
	@mkdir -p $(CHECK_RESULTS) && echo '#pragma OPENCL FP_CONTRACT OFF' >$(CHECK_RESULTS)/exact.h
	@$(call check_batch,$(DRIVER),checked,--check-bounds --max-iterations 10000000 -t 120)
	@$(call check_batch,oclgrind,oclgrind,--no-opts -t 3)
	@$(call check_batch,$(DRIVER),plain,-t 30)
	@$(BUILD)/bin/clsh spec/proofs/checks.lua $(CHECK_RESULTS)
