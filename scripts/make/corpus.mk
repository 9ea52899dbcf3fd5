# Real kernels to test against, unpacked from Debian's packages and never installed.
#   make corpus        downloads them into $(CORPUS)/{ufo,darktable,piglit}
#   make corpus-test   reads and runs them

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
