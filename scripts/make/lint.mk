# The linters. clang-tidy keeps a stamp per file, so a second run looks only at what has changed.

LINT_PACKAGES = $(TEST_PACKAGES) clang-format clang-tidy lua-check
LANGUAGE_SERVER := $(DOWNLOADS)/lua-language-server
C_FILES := $(shell find $(wildcard lib bindings spec examples) -name '*.[ch]' -o -name '*.[ch]pp')
tidy_stamps = $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c %.cpp,$(1)))

.PHONY: lint format lint-format lint-tidy lint-luacheck lint-types lint-cycles lint-requires
lint:
	@scripts/setup.sh $(LINT_PACKAGES)
	@$(MAKE) all plugin-packages
	@$(MAKE) lint-format lint-luacheck lint-types lint-docs lint-cycles lint-requires lint-tidy

format:
	@clang-format -i $(C_FILES)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-luacheck:
	@luacheck --quiet .

# Calls must run one way: between the folders of lib/, and between the files that track work in flight.
lint-cycles: $(LIB_OBJECTS)
	@$(LUA) scripts/cycles.lua --folders $^
	@$(LUA) scripts/cycles.lua $(filter $(BUILD)/obj/lib/tracking/%,$^)

# Lua modules, and their folders, must not require each other in a circle.
lint-requires:
	@$(LUA) scripts/check_requires.lua $(LUA_FILES)

lint-types: | $(LANGUAGE_SERVER)
	@$(LANGUAGE_SERVER)/bin/lua-language-server --check=$(CURDIR) --checklevel=Warning \
	  --logpath=$(abspath $(BUILD))/luals/log --metapath=$(abspath $(BUILD))/luals/meta

$(LANGUAGE_SERVER):
	@scripts/conda.sh $(abspath $@) lua-language-server

# The C++ in spec/ is plug-ins for Oclgrind, whose headers not every system has.
PLUGIN_FILES := $(filter spec/%.cpp,$(C_FILES))
lint-tidy: $(call tidy_stamps,$(filter-out $(if $(OCLGRIND),,$(PLUGIN_FILES)),$(C_FILES)))
$(call tidy_stamps,$(PLUGIN_FILES)): CPPFLAGS = $(PLUGIN_FLAGS)
$(BUILD)/tidy/%.ok: % .clang-tidy
	$(call announce,TIDY,$<)
	@clang-tidy --quiet $< -- $(if $(filter %.cpp,$<),-std=c++17,$(C_DIALECT)) $(INCLUDES) -Ilib \
	  -Ibindings $(LUA_CFLAGS) $(CPPFLAGS) -fno-caret-diagnostics
	@touch $@
