# make bench: times the product, plain C and other libraries on the same work.
#   make bench ROWS='launch seen' DRIVER=nvidia BENCH_FLAGS='--rounds 3'
# After make bench-programs, spec/bench/run.lua also runs without make.

PYOPENCL := $(DOWNLOADS)/pyopencl
BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard spec/bench/*.c))

.PHONY: bench bench-programs
# Without conda-forge's PyOpenCL it tries the system's, and without that it leaves PyOpenCL out.
bench:
	@scripts/setup.sh $(BUILD_PACKAGES)
	@$(MAKE) bench-programs $(BUILD)/icd/$(DRIVER)
	@test -x $(PYOPENCL)/bin/python3 || scripts/conda.sh $(abspath $(PYOPENCL)) pyopencl numpy mako || true
	@$(call on_driver,$(DRIVER)) $(BUILD)/bin/clsh \
	  spec/bench/run.lua --python "$$(command -v $(PYOPENCL)/bin/python3 || echo python3)" \
	  $(BENCH_FLAGS) $(ROWS)
	@$(if $(ROWS),,$(MAKE) bench-checks)

bench-programs: all $(BENCH_PROGRAMS)
test-programs: bench-programs

$(BENCH_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o
	$(call announce,LINK,$@)
	@$(LINK) $< $(call package_libs,OpenCL) -o $@

# make bench-instructions: the instructions of a launch on POCL, in Lua and in C.
.PHONY: bench-instructions
bench-instructions:
	@scripts/setup.sh $(BUILD_PACKAGES) valgrind
	@$(MAKE) bench-programs $(BUILD)/icd/pocl
	@$(call on_driver,pocl) $(BUILD)/bin/clsh spec/bench/instructions.lua

# make bench-checks: what checks cost on real kernels. `make bench` ends with it, unless ROWS is given.
#   make bench-checks KERNELS='barrier nlm' CHECK_FLAGS='--columns bounds --clock cpu'
.PHONY: bench-checks
bench-checks:
	@scripts/setup.sh $(BUILD_PACKAGES)
	@$(MAKE) all $(BUILD)/icd/$(DRIVER) $(addprefix $(CORPUS)/,darktable ufo gegl)
	@$(call on_driver,$(DRIVER)) $(BUILD)/bin/clsh spec/bench/checks.lua --corpus $(CORPUS) $(CHECK_FLAGS) $(KERNELS)
