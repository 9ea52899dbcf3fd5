# make fuzz: feeds each of our readers damaged input, under ASan and UBSan. The tests run the same
# programs briefly. FUZZ_SEED picks another sequence of inputs.

FUZZ_ROUNDS ?= 300000
FUZZ_SEED ?= 1
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(filter-out %/harness.c,$(wildcard spec/fuzz/*.c)))

.PHONY: fuzz run-fuzzers
test-programs: $(FUZZERS)

fuzz:
	@scripts/setup.sh $(BUILD_PACKAGES)
	@$(MAKE) run-fuzzers BUILD=$(BUILD)/fuzz \
	  INSTRUMENT='-fsanitize=address,undefined -fno-sanitize-recover=all'

run-fuzzers: $(FUZZERS)
	@for fuzzer in $^; do $$fuzzer $(FUZZ_ROUNDS) $(FUZZ_SEED) || exit; done

# The readers are private to the library and the worker.
$(BUILD)/obj/spec/fuzz/%.o: LAYER_FLAGS = -Ilib
$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/obj/spec/fuzz/harness.o $(BUILD)/obj/worker.a
	$(call announce,LINK,$@)
	@$(LINK_WORKER)
