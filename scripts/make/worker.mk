# The worker: the executable in which kernels are built and run. It holds its own copy of libclobj,
# so that it works wherever it is put, beside a static host too.

WORKER := $(BUILD)/lib/clobj/worker
WORKER_OBJECTS := $(call objects,$(call sources,lib/worker))

all: $(WORKER)

# A worker is ended by SIGKILL, so it has to write its coverage counts as it goes.
$(WORKER_OBJECTS): CPPFLAGS += $(if $(filter --coverage,$(INSTRUMENT)),-DCLOBJ_COVERAGE)

# From an archive the linker takes only what is used, so the worker loads fewer libraries.
$(BUILD)/obj/worker.a: $(LIB_OBJECTS) $(filter-out %/main.o,$(WORKER_OBJECTS))
	@rm -f $@ && $(AR) rcsT $@ $^

# The worker exports two symbols, which replace methods of Oclgrind's; see oclgrind_fill.c and oclgrind_lanes.c.
OCLGRIND_METHODS := _ZN8oclgrind6Memory14allocateBufferEmmPKh \
  _ZN8oclgrind12RaceDetector10memoryLoadEPKNS_6MemoryEPKNS_8WorkItemEmm
EXPORT_METHODS := $(foreach name,$(OCLGRIND_METHODS),-Xlinker --undefined=$(name) -Xlinker --export-dynamic-symbol=$(name))
LINK_WORKER = $(LINK) $^ $(LIB_LIBS) -l:libstdc++.a -Wl,--exclude-libs,libstdc++.a $(EXPORT_METHODS) -o $@

$(WORKER): $(BUILD)/obj/lib/worker/main.o $(BUILD)/obj/worker.a
	$(call announce,LINK,$@)
	@$(LINK_WORKER)

# This library fails a child process's allocations. Like failing_allocator.so, it is never instrumented.
test-programs: $(BUILD)/spec/stress/failing_process.so
$(BUILD)/spec/stress/failing_process.so: spec/stress/failing_process.c spec/stress/failing_allocator.c
	$(call announce,CC,$<)
	@$(CC) $(C_DIALECT) $(LUA_CFLAGS) -O2 -fPIC -shared $< -ldl -Wl,-z,lazy -o $@
