# The layer that `cldrive capture` loads into an application. It takes the little that it needs of
# libclobj from an archive, and does not link to OpenCL: the application brings its own loader.

LAYER := $(BUILD)/lib/clobj/layer.so

all: $(LAYER)

$(BUILD)/obj/layer.a: $(LIB_OBJECTS)
	@rm -f $@ && $(AR) rcsT $@ $^

$(LAYER): $(call objects,$(call sources,lib/layer)) $(BUILD)/obj/layer.a
	$(call announce,LINK,$@)
	@$(LINK) -shared -Wl,-z,nodelete -Wl,-z,defs -Wl,--gc-sections -Wl,--exclude-libs,ALL $^ \
	  $(call package_libs,json-c libxxhash) -lm -pthread -l:libstdc++.a -o $@
