# The worker: the executable in which kernels are built and run. It holds its own copy of libclobj,
# so that it works wherever it is put, beside a static host too.

WORKER := $(BUILD)/lib/clobj/worker
WORKER_OBJECTS := $(call objects,$(call sources,lib/worker))

all: $(WORKER)

# A worker is ended by SIGKILL, so has to write its coverage counts as it goes.
$(WORKER_OBJECTS): CPPFLAGS += $(if $(filter --coverage,$(INSTRUMENT)),-DCLOBJ_COVERAGE)

$(BUILD)/obj/libclobj-private.a: $(LIB_OBJECTS)
	@rm -f $@ && $(AR) rcsT $@ $^

$(WORKER): $(WORKER_OBJECTS) $(BUILD)/obj/libclobj-private.a
	$(call announce,LINK,$@)
	@$(LINK) $^ $(LIB_LIBS) -l:libstdc++.a -Wl,--exclude-libs,ALL -o $@
