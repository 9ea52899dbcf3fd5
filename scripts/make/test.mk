# The tests. Every spec runs on POCL; those that use the driver directly run on Oclgrind as well.
# For some of them alone: make spec SPEC=spec/lib/kernel/kernel_spec.lua DRIVER=oclgrind

# Rule files add to these two.
TEST_PACKAGES := $(BUILD_PACKAGES) lua-busted oclgrind clinfo python3-numpy python3-pandas
.PHONY: test test-programs spec spec-on-oclgrind parallel-spec $(BUILD)/icd/oclgrind
test-programs: all $(BUILD)/icd/pocl $(BUILD)/icd/oclgrind

DRIVER ?= pocl
SPEC ?= spec

# The specs that call the driver in their own process. They run on every driver, and are safe on a GPU.
DRIVER_SPECS := $(addprefix spec/lib/,core discovery/device_spec.lua info kernel object program tracking) \
  $(addprefix spec/lua/opencl/,error_spec.lua elementwise ir writer) spec/bindings/object spec/examples_spec.lua
# The specs of single runs of cldrive, which also run on Intel's runtime and on rusticl.
COMMAND_SPECS := $(addprefix spec/lua/cldrive/,command driver engine options/options_spec.lua record replay) \
  spec/bindings/system
OCLGRIND_SPECS ?= $(DRIVER_SPECS)
OCLGRIND = $(firstword $(wildcard $(addsuffix /liboclgrind-rt-icd.so, \
  $(foreach folder,/usr/lib* /usr/local/lib*,$(folder) $(folder)/oclgrind $(folder)/*/oclgrind))))

# usage: $(call on_driver,NAME) COMMAND, where $(BUILD)/icd/NAME is a folder of .icd files.
on_driver = env -u OPENCL_DEVICE CLOBJ_BUILD=$(abspath $(BUILD)) CLOBJ_DRIVER=$(1) \
  OCL_ICD_VENDORS=$(abspath $(BUILD))/icd/$(1) XDG_CACHE_HOME=$(abspath $(BUILD))/cache \
  RUSTICL_ENABLE=llvmpipe
BUSTED = $(BUILD)/bin/clsh $(shell command -v busted)

test:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) spec-on-oclgrind
	@$(MAKE) parallel-spec DRIVER=pocl

spec-on-oclgrind:
	@$(if $(OCLGRIND),$(MAKE) parallel-spec DRIVER=oclgrind SPEC='$(OCLGRIND_SPECS)',\
	  echo 'Skipping the specs on Oclgrind, which is not installed')

# Specs build faulty kernels on purpose, and drivers complain of those on stderr. It is shown only
# after a failure.
SPEC_STDERR = $(BUILD)/logs/$(DRIVER).stderr
spec: test-programs $(BUILD)/icd/$(DRIVER)
	@echo 'Specs on $(DRIVER)'
	@mkdir -p $(BUILD)/logs
	@$(call on_driver,$(DRIVER)) $(BUSTED) $(SPEC) 2>$(SPEC_STDERR) || { \
	  status=$$?; cat $(SPEC_STDERR) >&2; exit $$status; }

# As `spec`, but each file is a job with a log of its own. Flags in SPEC must be written --NAME=VALUE.
# Without -j it takes every core.
SPEC_FILES = $(foreach path,$(filter-out -%,$(SPEC)),$(sort $(shell find $(path) -name '*_spec.lua')))
SPEC_LOGS = $(SPEC_FILES:%.lua=$(BUILD)/logs/$(DRIVER)/%.log)

parallel-spec: test-programs $(BUILD)/icd/$(DRIVER)
	@echo 'Specs on $(DRIVER)'
	@rm -rf $(BUILD)/logs/$(DRIVER)
	@$(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) $(or $(SPEC_LOGS),$(error SPEC names no spec file))
	@$(LUA) spec/support/summary.lua $(SPEC_LOGS)

# A failure stops no other file. The summary reports it.
$(BUILD)/logs/$(DRIVER)/%.log:
	$(call announce,SPEC,$*.lua)
	@$(call on_driver,$(DRIVER)) $(BUSTED) $(filter -%,$(SPEC)) $*.lua >$@ 2>$(@:.log=.stderr) </dev/null; \
	  echo "exit status $$?" >>$@; times >$(@:.log=.times)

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
