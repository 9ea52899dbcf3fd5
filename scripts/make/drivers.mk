# Drivers beyond POCL and Oclgrind. Those that are downloaded are not registered with the system.
#   make test-pocl7     POCL 7.1, where sub-groups, SPIR-V and unified shared memory run
#   make test-intel     Intel's CPU runtime
#   make test-rusticl   Mesa's rusticl, on its software device
#   make test-nvidia    NVIDIA's driver, which must be installed
# A fake driver stands in for what none of them offers.

POCL7 := $(DOWNLOADS)/pocl7
INTEL := $(DOWNLOADS)/intel
RUSTICL := $(DOWNLOADS)/rusticl

.PHONY: test-pocl7 test-intel test-rusticl test-nvidia
test-nvidia:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) spec DRIVER=nvidia SPEC='$(DRIVER_SPECS)'

test-pocl7:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) parallel-spec DRIVER=pocl7 SPEC='$(DRIVER_SPECS)'

$(POCL7)/etc/OpenCL/vendors/pocl.icd:
	@scripts/conda.sh $(abspath $(POCL7)) pocl-cpu=7.1

$(BUILD)/icd/pocl7: $(POCL7)/etc/OpenCL/vendors/pocl.icd
	@mkdir -p $@ && cp $< $@/

test-intel test-rusticl: test-%:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) parallel-spec DRIVER=$* SPEC='$(DRIVER_SPECS) $(COMMAND_SPECS)'

$(INTEL)/etc/OpenCL/vendors/intel-ocl-cpu.icd:
	@scripts/conda.sh $(abspath $(INTEL)) intel-opencl-rt

$(BUILD)/icd/intel: $(INTEL)/etc/OpenCL/vendors/intel-ocl-cpu.icd
	@mkdir -p $@ && cp $< $@/intel.icd

# Installing the package would add two platforms to every OpenCL program on this machine.
$(RUSTICL):
	@scripts/unpack-deb.sh --install-dependencies mesa-opencl-icd 'usr/lib/*-linux-*' $@

$(BUILD)/icd/rusticl: | $(RUSTICL)
	@mkdir -p $@ && echo $(abspath $(RUSTICL))/libRusticlOpenCL.so.1 >$@/rusticl.icd

FAKE_ICD := $(BUILD)/spec/fake_icd
test-programs: $(BUILD)/icd/fake $(FAKE_ICD)/fake_icd.so

$(FAKE_ICD)/libfake-icd.so: $(call objects,$(addprefix spec/fake_icd/,loader disguise faults planted))
	$(call announce,LINK,$@)
	@$(LINK_SHARED) $^ -ldl -o $@

$(FAKE_ICD)/fake_icd.so: $(call objects,spec/fake_icd/control) $(FAKE_ICD)/libfake-icd.so
	$(call announce,LINK,$@)
	@$(LINK) -shared -Wl,-rpath,'$$ORIGIN' $^ -o $@

$(BUILD)/icd/fake: | $(FAKE_ICD)/libfake-icd.so
	@mkdir -p $@ && echo $(abspath $|) >$@/fake.icd
