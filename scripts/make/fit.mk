# How well --fit does on real kernels, judged by Oclgrind.
#   make fit-table    all seven sets
#   make fit-sample   a few files of them, on Intel's runtime, which builds fastest
#   make fit-time     what it costs, for every FIT_STEP-th kernel and for a file with many kernels
# Each file's result is kept until the product changes, so a run can be resumed, shared out with -j, or narrowed:
#   make -j8 fit-table DRIVER=intel FIT_FILES='ufo/fft darktable/b*'

FIT_SETS ?= ufo darktable gegl bullet silx pyfai ffmpeg
FIT_FILES ?= $(FIT_SETS:%=%/*)
FIT_SAMPLE := ufo/fft ufo/transpose darktable/bloom darktable/sharpen darktable/nlmeans gegl/30 bullet/00 \
  silx/convolution pyfai/bitonic ffmpeg/02
FIT_STEP ?= 30

FIT_FOLDER = $(BUILD)/fit/$(DRIVER)
FIT_RESULTS = $(patsubst $(CORPUS)/%.cl,$(FIT_FOLDER)/%.judged,$(wildcard $(FIT_FILES:%=$(CORPUS)/%.cl)))
FIT_PLUGIN := $(BUILD)/spec/corpus/fit_plugin.so

.PHONY: fit-table fit-sample fit-time fit-prepare fit-results
fit-table:
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) fit-prepare

fit-sample:
	@$(MAKE) fit-table DRIVER=intel FIT_FILES='$(FIT_SAMPLE)'

fit-time: all $(BUILD)/icd/$(DRIVER) $(FIT_SETS:%=$(CORPUS)/%)
	@$(call on_driver,$(DRIVER)) $(BUILD)/bin/clsh spec/corpus/fit_time.lua $(FIT_STEP) $(FIT_FILES:%=$(CORPUS)/%.cl)
	@$(call on_driver,$(DRIVER)) $(BUILD)/bin/clsh spec/corpus/fit_time.lua 100

# Each of these is run by a new make, which sees what the last one has installed or downloaded.
fit-prepare:
ifneq ($(OCLGRIND),)
	@$(MAKE) plugin-packages
	@$(MAKE) all $(BUILD)/icd/$(DRIVER) $(FIT_PLUGIN) $(addprefix $(CORPUS)/,$(sort $(patsubst %/,%,$(dir $(FIT_FILES)))))
	@$(MAKE) fit-results
else
	@echo 'Skipping the table of --fit, since Oclgrind, which judges it, is not installed'
endif

fit-results: $(FIT_RESULTS)
	@$(BUILD)/bin/clsh spec/corpus/fit_table.lua $^

$(FIT_PLUGIN): spec/corpus/fit_plugin.cpp spec/corpus/fit_ceiling.cpp spec/corpus/fit_ceiling.hpp
	$(build_plugin)

# The timeout is long so that a busy machine cannot change the choices.
.PRECIOUS: $(FIT_FOLDER)/%.jsonl
$(FIT_FOLDER)/%.jsonl: $(CORPUS)/%.cl $(LIBCLOBJ).$(VERSION) $(LIBCLOBJ_LUA).$(VERSION)
	$(call announce,FIT,$*)
	@mkdir -p $(@D) && rm -f $@.new
	@$(call on_driver,$(DRIVER)) $(BUILD)/bin/cldrive batch $< --fit -j 1 -t 300 --format json -o $@.new 2>/dev/null
	@mv $@.new $@

$(FIT_FOLDER)/%.judged: $(FIT_FOLDER)/%.jsonl spec/corpus/fit_measure.lua $(FIT_PLUGIN)
	$(call announce,JUDGE,$*)
	@$(call on_driver,$(DRIVER)) OCLGRIND_PLUGINS=$(abspath $(FIT_PLUGIN)) FIT_REPORT=$(abspath $@).report \
	  $(BUILD)/bin/clsh spec/corpus/fit_measure.lua $< >$@
	@rm -f $@.report
