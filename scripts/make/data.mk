# A reproducer (--emit-c) holds copies of the definitions that it needs from these headers. They are
# bundled as a Lua module, each after those that it uses.

PASTED := lib/data/scalar.h lib/data/draw.h $(addprefix lib/reproducer/,host.h launch.h print.h)
MODULES += $(BUILD)/generated/lua/cldrive/internal/cgen/pasted.lua

$(BUILD)/generated/lua/cldrive/internal/cgen/pasted.lua: scripts/paste.lua $(PASTED)
	@mkdir -p $(@D) && $(LUA) scripts/paste.lua $(PASTED) >$@
