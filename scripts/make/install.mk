# make install, make uninstall   under PREFIX, or staged under DESTDIR
# make dist                      a source tarball in build/
# make test-install              installs from that tarball and by luarocks, and builds without libclang
# make test-threads              runs the threaded embedding test under ThreadSanitizer

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
LUA_CMODDIR ?= $(LIBDIR)/lua/5.4
LDCONFIG ?= ldconfig
OBJCOPY ?= objcopy

TEST_PACKAGES += locales groff-base
INSTALL_TEST_PACKAGES = $(TEST_PACKAGES) git luarocks

.PHONY: install uninstall stage rock dist test-install test-threads

# Paths reach the scripts through the environment, so that they may hold spaces.
$(foreach name,BUILD VERSION ABI DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR LUA_CMODDIR LDCONFIG \
  LIB_PACKAGES LUA_PACKAGE,$(eval install uninstall rock: export $(name) := $$($(name))))

# What depends on the paths is made in a temporary folder: after `make`, `sudo make install` leaves
# no folder in build/ that only root can remove.
install: all
	@scripts/package/install.sh check
	@stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && \
	  $(MAKE) stage STAGE="$$stage" ANNOTATIONS="$$stage/annotations" && \
	  scripts/package/install.sh install "$$stage"

all: | $(BUILD)/generated/meta
$(BUILD)/generated/meta:
	@mkdir -p $@

uninstall:
	@scripts/package/install.sh uninstall

ifdef STAGE
stage: annotations $(STAGE)/libclobj.a $(STAGE)/libclobj-lua.a \
  $(patsubst scripts/package/%.in,$(STAGE)/%,$(wildcard scripts/package/*.in))

$(STAGE)/%: scripts/package/%.in
	@$(BUILD)/bin/clsh scripts/package/fill.lua $< >$@

# A static host has no library to find the worker beside, so the archive knows where it is installed.
$(STAGE)/process.o: lib/isolation/process.c
	@$(CC) $(C_DIALECT) $(COMPILE_FLAGS) -Ilib $(CFLAGS) -c $< -o $@ \
	  -DCLOBJ_INSTALLED_WORKER="\"$$LIBDIR/clobj/worker\""

# Each archive is one object, so that its private symbols can be made local and clash with no host's.
$(STAGE)/libclobj.a: $(filter-out %/isolation/process.o,$(LIB_OBJECTS)) $(STAGE)/process.o
$(STAGE)/libclobj-lua.a: $(BINDING_OBJECTS)
$(STAGE)/libclobj.a $(STAGE)/libclobj-lua.a:
	@$(CC) -r -nostdlib -Wl,--force-group-allocation $^ -o $(@:.a=.o)
	@$(OBJCOPY) --localize-hidden $(@:.a=.o) && $(AR) rcs $@ $(@:.a=.o)
endif

# For the rockspec. LuaRocks moves all of LIBDIR into its folder of C modules, and keeps no links:
# each module is an empty library that needs the real one.
rock: all $(BUILD)/rock/clsh $(BUILD)/rock/module.so
	@scripts/package/install.sh rock

$(BUILD)/rock/module.so: | $(LIBCLOBJ_LUA)
	$(call announce,LINK,$@)
	@$(LINK) -shared -Wl,-rpath,'$$ORIGIN' -Wl,--no-as-needed -lclobj-lua -o $@

$(BUILD)/rock/clsh: $(call objects,$(call sources,bindings/host/clsh)) | $(LIBCLOBJ_LUA)
	$(call announce,LINK,$@)
	@$(LINK) -Wl,-rpath,'$$ORIGIN/../lib/lua/5.4:$$ORIGIN/../lib64/lua/5.4' $^ $(HOST_LIBS) \
	  $(call package_libs,libedit) -pthread -o $@

DIST := clobj-$(VERSION)
DIST_FILES := $(wildcard Makefile README.md LICENSE *.rockspec .busted .ci .clang-* .gitignore \
  .luacheckrc .luarc.json bindings docs examples lib lua scripts spec)

dist:
	$(call announce,TAR,$(BUILD)/$(DIST).tar.gz)
	@mkdir -p $(BUILD) && tar --create --gzip --file=$(BUILD)/$(DIST).tar.gz --sort=name --owner=0 \
	  --group=0 --numeric-owner --exclude-backups --transform='s,^,$(DIST)/,S' $(DIST_FILES)

test-install: dist
	@scripts/setup.sh $(INSTALL_TEST_PACKAGES)
	@$(MAKE) spec SPEC=spec/scripts/packages.lua

# POCL takes its own locks in either order, so the search for deadlocks is off and only races count.
test-threads:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) BUILD=$(BUILD)/tsan INSTRUMENT=-fsanitize=thread $(BUILD)/tsan/lib/clobj/worker \
	  $(BUILD)/tsan/spec/c/embed_states
	@$(MAKE) $(BUILD)/icd/pocl
	$(call on_driver,pocl) TSAN_OPTIONS=detect_deadlocks=0 $(BUILD)/tsan/spec/c/embed_states threads
