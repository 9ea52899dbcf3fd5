# Drivers beyond Debian's two: POCL 7.1, where sub-groups, SPIR-V and unified shared memory run, and
# a fake one for what no driver at hand offers.

POCL7 := $(DOWNLOADS)/pocl7

.PHONY: test-pocl7
test-pocl7:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) spec DRIVER=pocl7 SPEC='$(DRIVER_SPECS)'

$(POCL7)/etc/OpenCL/vendors/pocl.icd:
	@scripts/conda.sh $(abspath $(POCL7)) pocl-cpu=7.1

$(BUILD)/icd/pocl7: $(POCL7)/etc/OpenCL/vendors/pocl.icd
	@mkdir -p $@ && cp $< $@/
