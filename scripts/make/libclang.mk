# libclang is opened at run time, so the build needs only its headers and paths. Without it all else
# still builds. LLVM_PREFIX picks one installation: make LLVM_PREFIX=/usr/lib/llvm-16

LIBCLANG := $(shell scripts/find-libclang.sh $(LLVM_PREFIX))
LIBCLANG_PATHS := $(BUILD)/generated/libclang_paths.h
LIBCLANG_SOURCES := $(call sources,lib/source lib/checks)
INCLUDES += $(addprefix -idirafter ,$(word 1,$(LIBCLANG)))

$(call objects,$(LIBCLANG_SOURCES)) $(LIBCLANG_SOURCES:%=$(BUILD)/tidy/%.ok): $(LIBCLANG_PATHS)

# This header is rewritten only when it differs, so that installing libclang later rebuilds what depends on it.
.PHONY: libclang-search
$(LIBCLANG_PATHS): libclang-search
	@mkdir -p $(@D) && $(if $(LIBCLANG),printf '#define LIBCLANG_LIBRARY "%s"\n#define LIBCLANG_INCLUDE "%s"\n#define LIBCLANG_PROGRAM "%s"\n' \
	  $(wordlist 2,3,$(LIBCLANG)) $(dir $(word 1,$(LIBCLANG)))bin/clang,echo '/* There is no libclang. */') >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

# The rewriter holds the text of the functions that checked kernels call.
$(call objects,lib/checks/assemble.c): $(wildcard lib/checks/runtime/*.cl)
