# Plug-ins for Oclgrind, with which the proofs judge a launch without the library's own checks.

# The version of LLVM that Oclgrind is built on.
OCLGRIND_LLVM = $(shell ldd $(OCLGRIND) | sed -n 's/.*libLLVM-\([0-9]*\).*/\1/p')
PLUGIN_FLAGS = -fno-rtti -DCL_TARGET_OPENCL_VERSION=300 -isystem $(shell llvm-config-$(OCLGRIND_LLVM) --includedir)

.PHONY: plugin-packages
plugin-packages:
	@$(if $(OCLGRIND),scripts/setup.sh liboclgrind-dev llvm-$(OCLGRIND_LLVM)-dev)

define build_plugin
$(call announce,CXX,$<)
@mkdir -p $(@D)
@$(CXX) -std=c++17 -O1 -fPIC -shared $(PLUGIN_FLAGS) $(filter %.cpp,$^) -loclgrind -o $@
endef
