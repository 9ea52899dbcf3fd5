# The annotations in bindings/meta/ and lua/ are the one source of help(), the reference and the
# hints in editors. The library bundles them as data; info queries and cldrive's options join them at
# run time.

META_FILES := $(sort $(wildcard bindings/meta/*.lua))
LUA_FILES := $(sort $(shell find lua -name '*.lua'))
ANNOTATIONS := $(BUILD)/share/clobj/annotations
GENERATED_META := $(BUILD)/generated/meta/queries.lua $(BUILD)/generated/meta/options.lua
MODULES += $(BUILD)/generated/lua/clsh/annotations.lua

$(BUILD)/generated/lua/clsh/annotations.lua: scripts/annotations.lua $(META_FILES) $(LUA_FILES)
	$(call announce,GEN,$@)
	@$(LUA) $^ >$@

$(BUILD)/generated/reference.md: PART := manual
$(BUILD)/generated/meta/queries.lua: PART := queries
$(BUILD)/generated/meta/options.lua: PART := options
$(BUILD)/generated/reference.md $(GENERATED_META): scripts/reference.lua \
  $(LIBCLOBJ).$(VERSION) $(LIBCLOBJ_LUA).$(VERSION) | $(BUILD)/bin/clsh
	$(call announce,GEN,$@)
	@$(BUILD)/bin/clsh $< $(PART) >$@

.PHONY: docs annotations lint-docs
docs: $(BUILD)/generated/reference.md
	@cp $< docs/reference.md

lint-docs: $(BUILD)/generated/reference.md
	@cmp -s $< docs/reference.md || { echo 'docs/reference.md is out of date: run make docs' >&2; exit 1; }

# .luarc.json names the folder of these files.
lint-types: $(GENERATED_META)

annotations: $(GENERATED_META)
	@rm -rf $(ANNOTATIONS) && mkdir -p $(ANNOTATIONS)/meta
	@cp -R lua/. $(ANNOTATIONS) && cp $(META_FILES) $^ $(ANNOTATIONS)/meta
