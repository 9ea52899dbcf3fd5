# Checks, from the object files, that calls run one way: between the folders of lib/, and between
# the files that track work in flight.

.PHONY: lint-cycles
lint-cycles: $(LIB_OBJECTS)
	@$(LUA) scripts/cycles.lua --folders $^
	@$(LUA) scripts/cycles.lua $(filter $(BUILD)/obj/lib/tracking/%,$^)
