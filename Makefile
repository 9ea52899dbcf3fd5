# make         builds into build/ and installs nothing
# make demo    installs missing packages, builds, and runs an example kernel
# make test    installs missing packages, builds, and runs the tests
# make lint    installs the linters and runs them
# The rules are in scripts/make/, a file per concern.

BUILD ?= build
# Downloads, which every variant of the build shares.
DOWNLOADS ?= build/downloads
LUA ?= lua5.4

BUILD_PACKAGES := gcc g++ libc6-dev pkg-config lua5.4 liblua5.4-dev lua-argparse \
  ocl-icd-opencl-dev opencl-c-headers pocl-opencl-icd libclang-15-dev clang-15 \
  libjson-c-dev libpng-dev libxxhash-dev libedit-dev libzip-dev

MAKEFLAGS += --no-print-directory --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all demo clean
all:

FIRST_RULES := scripts/make/build.mk scripts/make/test.mk
include $(FIRST_RULES) $(filter-out $(FIRST_RULES),$(sort $(wildcard scripts/make/*.mk)))

# A second make does the building, so that it sees what the set-up has installed.
demo:
	@scripts/setup.sh $(BUILD_PACKAGES)
	@$(MAKE) all
	$(BUILD)/bin/cldrive examples/saxpy.cl -s 8 -g 8 --scalar-val 2

clean:
	rm -rf $(BUILD)
