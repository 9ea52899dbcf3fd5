# A reproducer (--emit-c) holds copies of these headers, so that it makes its inputs and prints its
# outputs as the library does. They are bundled as a Lua module.

PASTED := lib/include/clobj/selector.h lib/discovery/selection.h \
  $(addprefix lib/data/,scalar.h notation.h draw.h generator.h) $(wildcard lib/reproducer/*.h)
MODULES += $(BUILD)/generated/lua/cldrive/internal/cgen/pasted.lua

$(BUILD)/generated/lua/cldrive/internal/cgen/pasted.lua: scripts/paste.lua $(PASTED)
	@mkdir -p $(@D) && $(LUA) scripts/paste.lua $(PASTED) >$@
