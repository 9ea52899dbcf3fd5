# make lint-requires   fails if Lua modules, or their folders, require each other in a circle; part of make lint

.PHONY: lint-requires
lint: lint-requires

# `make lint` installs its packages only after its prerequisites have run, so this installs Lua itself.
lint-requires:
	@command -v $(LUA) >/dev/null || scripts/setup.sh lua5.4
	@$(LUA) scripts/check_requires.lua $(LUA_FILES)
