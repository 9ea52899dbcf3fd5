# make test-sanitized   the specs under AddressSanitizer and UBSan, and for leaks on Oclgrind
# make stress           a million random calls of the API; set CALLS, SEED and DRIVER for others
# make coverage         which lines of lib/ and bindings/ the specs reach

.PHONY: test-sanitized stress coverage

test-programs: $(BUILD)/spec/stress/failing_allocator.so

# This library is loaded before the sanitizer's allocator, so it is never instrumented itself. -O2 makes
# its calls tail calls, so that the sanitizer still sees who asked for the memory.
$(BUILD)/spec/stress/failing_allocator.so: spec/stress/failing_allocator.c
	$(call announce,CC,$<)
	@$(CC) $(C_DIALECT) $(LUA_CFLAGS) -O2 -fPIC -shared $< -ldl -o $@

SANITIZED := BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g -fno-omit-frame-pointer' \
  INSTRUMENT='-fsanitize=address,undefined -fno-sanitize-recover=undefined'
# usage: $(call asan,DETECT_LEAKS). POCL leaks by itself, so leaks are looked for only on Oclgrind.
# Oclgrind deletes images through their base class, so the check of deleted types is off.
asan = ASAN_OPTIONS=detect_leaks=$(1):new_delete_type_mismatch=0:allocator_may_return_null=1:verify_asan_link_order=0 \
  LSAN_OPTIONS=print_suppressions=0:suppressions=$(abspath spec/stress/driver_leaks.txt)

# POCL itself is not instrumented, so the kernels that it compiled for `make test` are used again. The
# first folder is its cache in a host, and the second is its cache in a worker.
POCL_CACHES := $(addprefix $(BUILD)/sanitized/cache/,pocl clobj/driver)
.PHONY: $(POCL_CACHES)
$(POCL_CACHES): $(BUILD)/sanitized/cache/%:
	@mkdir -p $(BUILD)/cache/$* $(@D) && rm -rf $@ && ln -s $(abspath $(BUILD))/cache/$* $@

test-sanitized: $(POCL_CACHES)
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(call asan,0) $(MAKE) $(SANITIZED) test-programs
	@$(call asan,1) CLOBJ_FULL_TESTS=1 $(MAKE) $(SANITIZED) spec-on-oclgrind \
	  OCLGRIND_SPECS='--exclude-tags=pocl $(DRIVER_SPECS) spec/stress'
	@$(call asan,0) CLOBJ_FULL_TESTS=1 CLOBJ_PRELOAD=$$($(CC) -print-file-name=libasan.so) \
	  $(MAKE) $(SANITIZED) parallel-spec DRIVER=pocl

CALLS ?= 1000000
SEED ?= 1
stress: DRIVER = oclgrind
stress: test-programs
	@mkdir -p $(BUILD)/stress && cd $(BUILD)/stress && $(call on_driver,$(DRIVER)) ../bin/clsh \
	  $(CURDIR)/spec/stress/random_calls.lua $(SEED) $(CALLS) </dev/null 2>&1 >/dev/null | tail -n 1 | grep '^seed'

COVERED := BUILD=$(BUILD)/covered CFLAGS='-O0 -g' CXXFLAGS='-O0 -g' \
  INSTRUMENT='--coverage -fprofile-update=atomic'
# gcov's own code crashes where an allocation fails as it writes its counts.
coverage:
	@scripts/setup.sh $(TEST_PACKAGES) gcovr
	@find $(BUILD)/covered -name '*.gcda' -delete 2>/dev/null || true
	@$(MAKE) $(COVERED) test test-pocl7 -j1 SPEC='--exclude-tags=allocations spec'
	@gcovr --root . --filter lib/ --filter bindings/ --fail-under-line 90 $(BUILD)/covered/obj
