# The proofs of opencl.ndarray, on DRIVER.
#   make arrays-proof       random programs against numpy: plain, with CLBlast and clFFT, and as checked kernels
#   make primitives-proof   the specs of reductions, scans and sorts with every type and shape: plain, and checked
#   make large-proof        arrays of more than 2^31 elements, which takes about 6 GiB of the device's memory

ARRAY_SEED ?= 1
ARRAY_PROGRAMS ?= 100
array_programs = $(call on_driver,$(DRIVER)) $(1) $(BUILD)/bin/clsh spec/proofs/arrays/programs.lua $(ARRAY_SEED)

TEST_PACKAGES += libclblast-dev libclfft-dev

.PHONY: arrays-proof primitives-proof large-proof
arrays-proof:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) all $(BUILD)/icd/$(DRIVER)
	@$(call array_programs) $(ARRAY_PROGRAMS)
	@$(call array_programs) $$(($(ARRAY_PROGRAMS) / 10 + 1)) 300 libraries
	@$(call array_programs,CLOBJ_CHECK_BOUNDS=1 CLOBJ_CHECK_RACES=1) $$(($(ARRAY_PROGRAMS) / 10 + 1)) 5000

PRIMITIVE_SPECS := $(addprefix spec/lua/opencl/,primitives runtime/assignment_spec.lua)
primitives-proof:
	@scripts/setup.sh $(TEST_PACKAGES)
	@ALL_KERNELS=1 $(MAKE) spec SPEC='$(PRIMITIVE_SPECS)'
	@ALL_KERNELS=1 CLOBJ_CHECK_BOUNDS=1 CLOBJ_CHECK_RACES=1 $(MAKE) spec SPEC='$(PRIMITIVE_SPECS)'

large-proof:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) all $(BUILD)/icd/$(DRIVER)
	@$(call on_driver,$(DRIVER)) $(BUILD)/bin/clsh spec/proofs/arrays/large.lua
