# The cldrive command: scripts/cldrive.lua in a small C host.

all: $(BUILD)/bin/cldrive

$(BUILD)/generated/cldrive_script.c: scripts/bundle.lua scripts/cldrive.lua
	$(call announce,BUNDLE,scripts/cldrive.lua)
	@$(LUA) scripts/bundle.lua cldrive_script scripts/cldrive.lua >$@

$(BUILD)/bin/cldrive: $(call objects,$(call sources,bindings/host/cldrive)) $(BUILD)/obj/cldrive_script.o | $(LIBCLOBJ_LUA)
	$(call announce,LINK,$@)
	@$(LINK_PROGRAM) $^ $(HOST_LIBS) -o $@
