# The clsh command: a small C host for the bundled Lua code.

HOST_LIBS = -lclobj-lua -lclobj $(LUA_LIBS)

all: $(BUILD)/bin/clsh

$(BUILD)/bin/clsh: $(call objects,$(call sources,bindings/host/clsh)) | $(LIBCLOBJ_LUA)
	$(call announce,LINK,$@)
	@$(LINK_PROGRAM) $^ $(HOST_LIBS) $(call package_libs,libedit) -pthread -o $@
