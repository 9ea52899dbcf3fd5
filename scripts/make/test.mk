# The tests. Every spec runs on POCL; those that use the driver directly run on Oclgrind as well.
# For some of them alone: make spec SPEC=spec/opencl/kernel_spec.lua DRIVER=oclgrind

# Rule files add to these two.
TEST_PACKAGES := $(BUILD_PACKAGES) lua-busted oclgrind clinfo python3-numpy python3-pandas
.PHONY: test test-programs spec $(BUILD)/icd/oclgrind
test-programs: all $(BUILD)/icd/pocl $(BUILD)/icd/oclgrind

DRIVER ?= pocl
SPEC ?= spec
DRIVER_SPECS := $(wildcard spec/opencl spec/writer)
OCLGRIND = $(firstword $(wildcard $(addsuffix /liboclgrind-rt-icd.so, \
  $(foreach folder,/usr/lib* /usr/local/lib*,$(folder) $(folder)/oclgrind $(folder)/*/oclgrind))))

# usage: $(call on_driver,NAME) COMMAND, where $(BUILD)/icd/NAME is a folder of .icd files.
on_driver = env -u OPENCL_DEVICE CLOBJ_BUILD=$(abspath $(BUILD)) CLOBJ_DRIVER=$(1) \
  OCL_ICD_VENDORS=$(abspath $(BUILD))/icd/$(1) XDG_CACHE_HOME=$(abspath $(BUILD))/cache \
  RUSTICL_ENABLE=llvmpipe
BUSTED = $(BUILD)/bin/clsh $(shell command -v busted)

test:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) spec DRIVER=oclgrind SPEC='$(DRIVER_SPECS)'
	@$(MAKE) spec DRIVER=pocl

spec: test-programs $(BUILD)/icd/$(DRIVER)
	@echo 'Specs on $(DRIVER)'
	@$(call on_driver,$(DRIVER)) $(BUSTED) $(SPEC)

$(BUILD)/icd/pocl:
	@mkdir -p $@ && cp /etc/OpenCL/vendors/pocl*.icd $@/

# The folder is empty where Oclgrind is not installed, which is how the specs know.
$(BUILD)/icd/oclgrind:
	@mkdir -p $@ && $(if $(OCLGRIND),echo $(OCLGRIND) >$@/oclgrind.icd,rm -f $@/oclgrind.icd)

$(BUILD)/icd/nvidia:
	@mkdir -p $@ && echo libnvidia-opencl.so.1 >$@/nvidia.icd

# Each C file directly in spec/c/ or examples/ is a program, which a spec runs.
C_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard spec/c/*.c examples/*.c))
test-programs: $(C_PROGRAMS)
$(C_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o | $(LIBCLOBJ_LUA)
	$(call announce,LINK,$@)
	@$(LINK) -Wl,-rpath,'$$ORIGIN/../lib:$$ORIGIN/../../lib' $< -lclobj-lua -lclobj $(LUA_LIBS) \
	  $(LIB_LIBS) -o $@
