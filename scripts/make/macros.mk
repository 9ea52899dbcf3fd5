# The names of the macros that compilers predefine, for spec/lib/program/macros_spec.lua.
# make macro-proof   runs that spec with a source of its own for each macro, on DRIVER

test-programs: $(BUILD)/spec/macro_names.txt

$(BUILD)/spec/macro_names.txt: spec/support/macro_names.sh
	$(call announce,GEN,$@)
	@$< >$@

.PHONY: macro-proof
macro-proof:
	@scripts/setup.sh $(TEST_PACKAGES)
	@MACROS_PER_SOURCE=1 $(MAKE) spec SPEC=spec/lib/program/macros_spec.lua
