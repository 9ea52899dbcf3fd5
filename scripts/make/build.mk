# The two libraries and the programs. build/ is laid out as an installation is, so the same
# relative paths hold in both.

VERSION := $(shell sed -n 's/^.define CLOBJ_VERSION "\(.*\)"/\1/p' lib/include/clobj/base.h)
# The number in the soname. It changes only when programs that were linked earlier would break.
ABI := 0

CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
# Flags for both compiling and linking, such as -fsanitize=address or --coverage.
INSTRUMENT ?=
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wvla
# Older drivers have only the entry points that later versions deprecate.
C_DIALECT := -std=c11 -D_GNU_SOURCE $(WARNINGS) -Wstrict-prototypes \
  $(foreach version,1_0 1_1 1_2 2_0 2_2,-DCL_USE_DEPRECATED_OPENCL_$(version)_APIS)

package_cflags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(1) 2>/dev/null))
package_libs = $(shell pkg-config --libs $(1) 2>/dev/null)
LIB_PACKAGES := OpenCL json-c libpng libxxhash
LUA_PACKAGE ?= lua5.4
LUA_CFLAGS := $(call package_cflags,$(LUA_PACKAGE))
LUA_LIBS := $(call package_libs,$(LUA_PACKAGE))
LIB_LIBS := $(call package_libs,$(LIB_PACKAGES)) -lm -ldl -pthread
INCLUDES := -Ilib/include -Ibindings/include -I$(BUILD)/generated $(call package_cflags,$(LIB_PACKAGES))

# usage: $(call sources,FOLDER) and $(call objects,SOURCES)
sources = $(sort $(shell find $(1) -name '*.c' -o -name '*.cpp' 2>/dev/null))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))
LIB_OBJECTS := $(call objects,$(filter-out lib/worker/% lib/layer/%,$(call sources,lib)))
BINDING_OBJECTS := $(call objects,$(filter-out bindings/host/%,$(call sources,bindings))) \
  $(BUILD)/obj/modules.o
# Rule files add generated modules to this list.
MODULES := $(sort $(shell find lua -name '*.lua'))

LIBCLOBJ := $(BUILD)/lib/libclobj.so
LIBCLOBJ_LUA := $(BUILD)/lib/libclobj-lua.so
LINK = $(CC) $(INSTRUMENT) $(LDFLAGS) -L$(BUILD)/lib -Wl,--as-needed
# Drivers keep threads running, so code that they may call back must never be unloaded.
LINK_SHARED = $(LINK) -shared -Wl,-soname,$(notdir $(@:.$(VERSION)=.$(ABI))) -Wl,-z,nodelete \
  -Wl,-Bsymbolic-functions -Wl,--exclude-libs,ALL
LINK_PROGRAM = $(LINK) -Wl,-rpath,'$$ORIGIN/../lib'
COMPILE_FLAGS = -fPIC -fvisibility=hidden -fno-plt -MMD -MP $(INCLUDES) $(CPPFLAGS) $(INSTRUMENT)
# usage: $(call announce,ACTION,FILE). Makes the target's folder, and prints a line of progress.
announce = @mkdir -p $(@D) && echo '  $(1) $(2)'

all: $(LIBCLOBJ) $(LIBCLOBJ_LUA) $(BUILD)/lib/lua/5.4/opencl.so $(BUILD)/lib/lua/5.4/cldrive.so

# Each layer sees its own private headers and no others. lib/ does not see Lua's headers.
$(BUILD)/obj/%.o: LAYER_FLAGS = $(LUA_CFLAGS)
$(BUILD)/obj/lib/%.o: LAYER_FLAGS = -Ilib
$(BUILD)/obj/bindings/%.o: LAYER_FLAGS = -Ibindings $(LUA_CFLAGS)

$(BUILD)/obj/%.o: %.c
	$(call announce,CC,$<)
	@$(CC) $(C_DIALECT) $(COMPILE_FLAGS) $(LAYER_FLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/obj/%.o: %.cpp
	$(call announce,CXX,$<)
	@$(CXX) -std=c++17 $(WARNINGS) $(COMPILE_FLAGS) $(LAYER_FLAGS) $(CXXFLAGS) -c $< -o $@

$(BUILD)/obj/%.o: $(BUILD)/generated/%.c
	@mkdir -p $(@D)
	@$(CC) $(C_DIALECT) $(COMPILE_FLAGS) -Ibindings -c $< -o $@

.SECONDEXPANSION:
$(BUILD)/generated/modules.c: scripts/bundle.lua $$(MODULES)
	$(call announce,BUNDLE,lua/)
	@$(LUA) scripts/bundle.lua bind_modules $(MODULES) >$@

$(LIBCLOBJ).$(VERSION): $(LIB_OBJECTS)
	$(call announce,LINK,$@)
	@$(LINK_SHARED) -Wl,-z,defs $^ $(LIB_LIBS) -l:libstdc++.a -o $@

# Lua itself is left to the host: a process must hold one copy of it.
$(LIBCLOBJ_LUA).$(VERSION): $(BINDING_OBJECTS) | $(LIBCLOBJ)
	$(call announce,LINK,$@)
	@$(LINK_SHARED) -Wl,-rpath,'$$ORIGIN:$$ORIGIN/../..' $^ -lclobj $(LIB_LIBS) -o $@

$(BUILD)/lib/%.so: $(BUILD)/lib/%.so.$(VERSION)
	@ln -sf $(<F) $@.$(ABI) && ln -sf $(<F) $@

$(BUILD)/lib/lua/5.4/opencl.so $(BUILD)/lib/lua/5.4/cldrive.so: | $(LIBCLOBJ_LUA)
	@mkdir -p $(@D) && ln -sf ../../libclobj-lua.so.$(ABI) $@

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
