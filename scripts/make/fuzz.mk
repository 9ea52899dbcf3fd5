# make fuzz: feeds each of our readers damaged input, under ASan and UBSan. The tests run the same
# programs briefly. FUZZ_SEED picks another sequence of inputs.

FUZZ_ROUNDS ?= 300000
FUZZ_SEED ?= 1
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(filter-out %/harness.c,$(wildcard spec/fuzz/*.c)))

.PHONY: fuzz fuzz-capture run-fuzzers
test-programs: $(FUZZERS)

fuzz:
	@scripts/setup.sh $(BUILD_PACKAGES)
	@$(MAKE) run-fuzzers BUILD=$(BUILD)/fuzz \
	  INSTRUMENT='-fsanitize=address,undefined -fno-sanitize-recover=all'
	@$(MAKE) fuzz-capture

run-fuzzers: $(FUZZERS)
	@for fuzzer in $^; do $$fuzzer $(FUZZ_ROUNDS) $(FUZZ_SEED) || exit; done

# The readers of a capture's folder are written in Lua, and each round starts a worker. Oclgrind builds soonest.
FUZZ_CAPTURE_ROUNDS ?= 1000
FUZZ_DRIVER = $(if $(OCLGRIND),oclgrind,pocl)
fuzz-capture: all $(BUILD)/spec/c/application $(BUILD)/icd/pocl $(BUILD)/icd/oclgrind
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(call on_driver,$(FUZZ_DRIVER)) $(BUILD)/bin/clsh spec/fuzz/capture.lua $(FUZZ_CAPTURE_ROUNDS) $(FUZZ_SEED)

# The readers are private to the library and the worker.
$(BUILD)/obj/spec/fuzz/%.o: LAYER_FLAGS = -Ilib
$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/obj/spec/fuzz/harness.o $(BUILD)/obj/worker.a
	$(call announce,LINK,$@)
	@$(LINK_WORKER)
