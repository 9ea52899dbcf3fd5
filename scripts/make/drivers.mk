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

FAKE_ICD := $(BUILD)/spec/fake_icd
test-programs: $(BUILD)/icd/fake $(FAKE_ICD)/fake_icd.so

$(FAKE_ICD)/libfake-icd.so: $(call objects,$(addprefix spec/fake_icd/,loader disguise faults))
	$(call announce,LINK,$@)
	@$(LINK_SHARED) $^ -ldl -o $@

$(FAKE_ICD)/fake_icd.so: $(call objects,spec/fake_icd/control) $(FAKE_ICD)/libfake-icd.so
	$(call announce,LINK,$@)
	@$(LINK) -shared -Wl,-rpath,'$$ORIGIN' $^ -o $@

$(BUILD)/icd/fake: | $(FAKE_ICD)/libfake-icd.so
	@mkdir -p $@ && echo $(abspath $|) >$@/fake.icd
