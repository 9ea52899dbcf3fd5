# Real kernels to test against, unpacked from Debian's packages and never installed.
#   make corpus        downloads them into $(CORPUS)/{ufo,darktable,piglit}
#   make corpus-test   reads and runs them
#   make fit-table     measures --fit on them

CORPUS := $(DOWNLOADS)/corpus
CORPUS_SETS := $(addprefix $(CORPUS)/,ufo darktable piglit)

.PHONY: corpus corpus-test
corpus: $(CORPUS_SETS)

$(CORPUS)/ufo:
	@scripts/unpack-deb.sh ufo-filters-data usr/share/ufo $@

$(CORPUS)/darktable:
	@scripts/unpack-deb.sh darktable usr/share/darktable/kernels $@

$(CORPUS)/piglit:
	@scripts/unpack-deb.sh piglit 'usr/lib/*/piglit/tests/cl/program/execute' $@
	@rm -f $@/pyrit-wpa-psk.cl

corpus-test: corpus
	@scripts/setup.sh $(TEST_PACKAGES)
	@CLOBJ_CORPUS=$(abspath $(CORPUS)) $(MAKE) spec SPEC=spec/corpus

# How well --fit does. Each file's result is kept until the product changes, so a run can be resumed,
# shared out with -j, or narrowed: make -j8 fit-table FIT_FILES='ufo/fft darktable/b*'
FIT_FILES ?= ufo/* darktable/*
FIT_RESULTS = $(patsubst $(CORPUS)/%.cl,$(BUILD)/fit/%.jsonl,$(wildcard $(FIT_FILES:%=$(CORPUS)/%.cl)))

.PHONY: fit-table fit-results
fit-table: corpus
	@scripts/setup.sh $(TEST_PACKAGES)
	@$(MAKE) test-programs
	@$(MAKE) fit-results

fit-results: $(FIT_RESULTS)
	@$(BUILD)/bin/clsh spec/corpus/fit_table.lua $^

$(BUILD)/fit/%.jsonl: $(CORPUS)/%.cl spec/corpus/fit_measure.lua $(LIBCLOBJ).$(VERSION) $(LIBCLOBJ_LUA).$(VERSION)
	$(call announce,FIT,$*)
	@$(call on_driver,pocl) $(BUILD)/bin/clsh spec/corpus/fit_measure.lua $< >$@
