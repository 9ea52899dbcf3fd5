# The commands clsh and cldrive: small C hosts for the bundled Lua code.

HOST_LIBS = -lclobj-lua -lclobj $(LUA_LIBS)

all: $(BUILD)/bin/clsh $(BUILD)/bin/cldrive

$(BUILD)/bin/clsh: $(call objects,$(call sources,bindings/host/clsh)) | $(LIBCLOBJ_LUA)
	$(call announce,LINK,$@)
	@$(LINK_PROGRAM) $^ $(HOST_LIBS) $(call package_libs,libedit) -pthread -o $@

$(BUILD)/generated/cldrive_script.c: scripts/bundle.lua scripts/cldrive.lua
	$(call announce,BUNDLE,scripts/cldrive.lua)
	@$(LUA) scripts/bundle.lua cldrive_script scripts/cldrive.lua >$@

$(BUILD)/bin/cldrive: $(call objects,$(call sources,bindings/host/cldrive)) $(BUILD)/obj/cldrive_script.o | $(LIBCLOBJ_LUA)
	$(call announce,LINK,$@)
	@$(LINK_PROGRAM) $^ $(HOST_LIBS) -o $@
