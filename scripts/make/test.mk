# The tests. `make test` runs the specs on POCL, and those that use the driver directly on Oclgrind as well.
#   make test-quick   a part of them, for use while editing
#   make spec SPEC=spec/lib/kernel/kernel_spec.lua DRIVER=oclgrind   some of them, in one process

# Rule files add to these two.
TEST_PACKAGES := $(BUILD_PACKAGES) lua-busted oclgrind clinfo python3-numpy python3-pandas lcov
.PHONY: test test-quick test-programs spec spec-on-oclgrind spec-on-pocl parallel-spec $(BUILD)/icd/oclgrind
test-programs: all $(BUILD)/icd/pocl $(BUILD)/icd/oclgrind

# The driver and the specs, as files, folders or busted's flags, for `spec` and `parallel-spec`.
DRIVER ?= pocl
SPEC ?= spec

# The specs that call the driver in their own process. They run on every driver, and are safe on a GPU.
DRIVER_SPECS := $(addprefix spec/lib/,checks core discovery/device_spec.lua info kernel object program tracking) \
  $(addprefix spec/lua/opencl/,error_spec.lua elementwise ir primitives runtime/assignment_spec.lua writer) \
  $(addprefix spec/lua/opencl/ndarray/,functions_spec.lua fusion_spec.lua lending_spec.lua libraries_spec.lua) \
  spec/bindings/object spec/examples_spec.lua
# The specs of single runs of cldrive, which also run on Intel's runtime and on rusticl.
COMMAND_SPECS := $(addprefix spec/lua/cldrive/,capture command driver engine options/options_spec.lua record replay) \
  spec/bindings/system
# These test our own code and need a driver only to run it, but build many kernels. So `make test` runs them
# on Oclgrind alone, where that is installed. `make test-sanitized` runs them on POCL.
ANY_DRIVER_SPECS := spec/docs_spec.lua spec/examples_spec.lua spec/bindings/embed/states_spec.lua \
  $(addprefix spec/lib/checks/,barriers_spec.lua counts_spec.lua planted_spec.lua races_spec.lua) \
  $(addprefix spec/lib/,program/macros_spec.lua program/signatures_spec.lua) \
  $(addprefix spec/lua/opencl/,elementwise ir ndarray primitives runtime/assignment_spec.lua writer) \
  spec/lua/cldrive/plan/pointers_spec.lua \
  spec/lua/cldrive/explain/performance_spec.lua \
  $(addprefix spec/lua/clsh/,time_spec.lua tools_spec.lua)
OCLGRIND_SPECS ?= $(DRIVER_SPECS) $(ANY_DRIVER_SPECS)

# Oclgrind's library, or nothing where it is not installed.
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
	@$(MAKE) spec-on-pocl

# These build few kernels, so they are quick on POCL too.
QUICK_SPECS := $(addprefix spec/lib/,data discovery/match_spec.lua object/buffer_spec.lua \
  kernel/kernel_spec.lua source/unit_spec.lua) spec/bindings/system \
  $(addprefix spec/lua/,cldrive/args_spec.lua cldrive/options clsh/script_spec.lua)
# Oclgrind builds a hundred times faster, so it has time for these as well.
QUICK_OCLGRIND_SPECS := $(filter-out spec/examples_spec.lua %/primitives,$(DRIVER_SPECS)) \
  $(addprefix spec/lua/cldrive/,plan/input_spec.lua replay)

test-quick:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) quick-spec

# A second make runs this, so that it sees an Oclgrind that the set-up has just installed.
.PHONY: quick-spec
quick-spec:
ifneq ($(OCLGRIND),)
	@$(MAKE) parallel-spec DRIVER=oclgrind SPEC='$(QUICK_SPECS) $(QUICK_OCLGRIND_SPECS)'
else
	@$(MAKE) parallel-spec DRIVER=pocl SPEC='$(QUICK_SPECS)'
endif

spec-on-oclgrind:
	@$(if $(OCLGRIND),$(MAKE) parallel-spec DRIVER=oclgrind SPEC='$(OCLGRIND_SPECS)',\
	  echo 'Skipping the specs on Oclgrind, which is not installed')

spec-on-pocl:
	@$(MAKE) parallel-spec DRIVER=pocl $(if $(OCLGRIND),EXCEPT='$(ANY_DRIVER_SPECS)')

# Specs build faulty kernels on purpose, and drivers complain of those on stderr. It is shown only
# after a failure.
SPEC_STDERR = $(BUILD)/logs/$(DRIVER).stderr
spec: test-programs $(BUILD)/icd/$(DRIVER)
	@echo 'Specs on $(DRIVER)'
	@mkdir -p $(BUILD)/logs
	@$(call on_driver,$(DRIVER)) $(BUSTED) $(SPEC) 2>$(SPEC_STDERR) || { \
	  status=$$?; cat $(SPEC_STDERR) >&2; exit $$status; }

# As `spec`, but each file is a job with a log of its own. Flags in SPEC must be written --NAME=VALUE.
# Without -j it takes every core. It leaves out the files and folders in EXCEPT.
spec_files = $(sort $(foreach path,$(1),$(shell find $(path) -name '*_spec.lua')))
SPEC_FILES = $(filter-out $(call spec_files,$(EXCEPT)),$(call spec_files,$(filter-out -%,$(SPEC))))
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
