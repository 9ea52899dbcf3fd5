# make test-compat takes each release from git history, builds it, and checks that what worked with
# it works with today's build. To add a release, add its version and its commit here.

RELEASES := 0.1.0
RELEASE_COMMIT.0.1.0 := ec8398f

COMPAT_PACKAGES = $(TEST_PACKAGES) git abigail-tools
RELEASE_FOLDERS := $(RELEASES:%=$(BUILD)/releases/%)

.PHONY: test-compat
test-compat:
	@scripts/setup.sh $(COMPAT_PACKAGES)
	@$(MAKE) $(RELEASE_FOLDERS:%=%/build/complete)
	@CLOBJ_RELEASES='$(abspath $(RELEASE_FOLDERS))' $(MAKE) spec SPEC='$(wildcard spec/compat/*_checks.lua)'

# A release is built without optimization, which is quicker and leaves its interface the same.
$(BUILD)/releases/%/build/complete:
	@git cat-file -e $(RELEASE_COMMIT.$*) || { \
	  echo 'Release $* is taken from git history: use a clone, or run git fetch --unshallow' >&2; exit 1; }
	@echo 'Building release $*'
	@rm -rf $(BUILD)/releases/$* && mkdir -p $(BUILD)/releases/$*
	@git archive $(RELEASE_COMMIT.$*) | tar -x -C $(BUILD)/releases/$*
	@$(MAKE) -C $(BUILD)/releases/$* BUILD=build CFLAGS=-g CXXFLAGS=-g test-programs >/dev/null
	@touch $@
