# The worker: the executable in which kernels are built and run. It holds its own copy of libclobj,
# so that it works wherever it is put, beside a static host too.

WORKER := $(BUILD)/lib/clobj/worker
WORKER_OBJECTS := $(call objects,$(call sources,lib/worker))

all: $(WORKER)

# A worker is ended by SIGKILL, so has to write its coverage counts as it goes.
$(WORKER_OBJECTS): CPPFLAGS += $(if $(filter --coverage,$(INSTRUMENT)),-DCLOBJ_COVERAGE)

# From an archive the linker takes only what is used, so the worker loads fewer libraries.
$(BUILD)/obj/worker.a: $(LIB_OBJECTS) $(filter-out %/main.o,$(WORKER_OBJECTS))
	@rm -f $@ && $(AR) rcsT $@ $^

LINK_WORKER = $(LINK) $^ $(LIB_LIBS) -l:libstdc++.a -Wl,--exclude-libs,ALL -o $@

$(WORKER): $(BUILD)/obj/lib/worker/main.o $(BUILD)/obj/worker.a
	$(call announce,LINK,$@)
	@$(LINK_WORKER)
