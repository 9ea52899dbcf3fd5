# The annotations in bindings/meta/ and lua/ are the one source of help(), the reference and what
# editors know. The library bundles them as data; info queries join them at run time.

META_FILES := $(sort $(wildcard bindings/meta/*.lua))
LUA_FILES := $(sort $(shell find lua -name '*.lua'))
ANNOTATIONS := $(BUILD)/share/clobj/annotations
MODULES += $(BUILD)/generated/lua/clsh/annotations.lua

$(BUILD)/generated/lua/clsh/annotations.lua: scripts/annotations.lua $(META_FILES) $(LUA_FILES)
	$(call announce,GEN,$@)
	@$(LUA) $^ >$@

$(BUILD)/generated/reference.md: PART := manual
$(BUILD)/generated/meta/queries.lua: PART := queries
$(BUILD)/generated/reference.md $(BUILD)/generated/meta/queries.lua: scripts/reference.lua \
  $(LIBCLOBJ).$(VERSION) $(LIBCLOBJ_LUA).$(VERSION) | $(BUILD)/bin/clsh
	$(call announce,GEN,$@)
	@$(BUILD)/bin/clsh $< $(PART) >$@

.PHONY: docs annotations lint-docs
docs: $(BUILD)/generated/reference.md
	@cp $< docs/reference.md

lint-docs: $(BUILD)/generated/reference.md
	@cmp -s $< docs/reference.md || { echo 'docs/reference.md is out of date: run make docs' >&2; exit 1; }

# .luarc.json names this file's folder.
lint-types: $(BUILD)/generated/meta/queries.lua

annotations: $(BUILD)/generated/meta/queries.lua
	@rm -rf $(ANNOTATIONS) && mkdir -p $(ANNOTATIONS)/meta
	@cp -R lua/. $(ANNOTATIONS) && cp $(META_FILES) $< $(ANNOTATIONS)/meta
