# make check-proof: compares checked builds on DRIVER with plain ones and with Oclgrind, on real kernels and on copies
# of them with a race planted. Then it runs piglit's tests with checks, on POCL.
# The runs resume, so remove $(CHECK_RESULTS) after a change.

CHECK_SETS ?= ufo darktable gegl bullet silx pyfai ffmpeg
CHECK_RESULTS = $(BUILD)/check-proof/$(DRIVER)
# usage: $(call check_batch,DRIVER,NAME,FLAGS)
check_batch = $(call on_driver,$(1)) $(BUILD)/bin/cldrive batch $(CHECK_SETS:%=$(CORPUS)/%) $(3) \
  --build-options='-include $(CHECK_RESULTS)/exact.h' --resume -o $(CHECK_RESULTS)/$(2).jsonl

.PHONY: check-proof check-proof-kernels check-proof-mutants check-proof-piglit
check-proof:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) all $(BUILD)/icd/oclgrind $(BUILD)/icd/$(DRIVER) $(CHECK_SETS:%=$(CORPUS)/%)
	@$(MAKE) check-proof-kernels
	@$(MAKE) check-proof-mutants
	@$(MAKE) check-proof-piglit

check-proof-kernels:
	@mkdir -p $(CHECK_RESULTS) && echo '#pragma OPENCL FP_CONTRACT OFF' >$(CHECK_RESULTS)/exact.h
	@$(call check_batch,oclgrind,oclgrind,--sanitize -t 10)
	@$(call check_batch,$(DRIVER),plain,-t 30)
	@$(call check_batch,$(DRIVER),bounds,--check-bounds --max-iterations 10000000 -t 120)
	@$(call check_batch,$(DRIVER),races,--check-races --max-iterations 10000000 -t 120)
	@$(BUILD)/bin/clsh spec/proofs/checks/kernels.lua $(CHECK_RESULTS)

check-proof-mutants:
	@$(call on_driver,$(DRIVER)) $(BUILD)/bin/clsh spec/proofs/checks/mutants.lua $(CHECK_RESULTS)

check-proof-piglit:
	@CLOBJ_CHECK_BOUNDS=1 $(MAKE) conformance DRIVER=pocl
