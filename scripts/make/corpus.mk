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

# More sets, for the proofs. silx and pyFAI include a header for their authors' editor but do not
# ship it, so an empty one is made.
$(CORPUS)/silx:
	@scripts/unpack-deb.sh python3-silx usr/lib/python3/dist-packages/silx/resources/opencl $@
	@touch $@/for_eclipse.h

$(CORPUS)/pyfai:
	@scripts/unpack-deb.sh python3-pyfai usr/lib/python3/dist-packages/pyFAI/resources/openCL $@
	@touch $@/for_eclipse.h

# usage: $(call unpack_strings,PACKAGE,LIBRARIES), for sources that are strings inside shared libraries.
define unpack_strings
@rm -rf $@.lib $@.new && scripts/unpack-deb.sh $(1) 'usr/lib/*-linux-*' $@.lib && mkdir $@.new
@grep -hazE 'kernel +void' $(addprefix $@.lib/,$(2)) | \
  split -t '\0' -l 1 -d --filter='tr -d "\0" >$$FILE.cl' - $@.new/
@rm -r $@.lib && mv $@.new $@
endef

$(CORPUS)/gegl:
	$(call unpack_strings,libgegl-0.4-0,libgegl-0.4.so.0 gegl-0.4/gegl-common.so gegl-0.4/gegl-common-gpl3.so)

$(CORPUS)/bullet:
	$(call unpack_strings,libbullet3.24,libBullet3OpenCL_clew.so.3.24)

$(CORPUS)/ffmpeg:
	$(call unpack_strings,libavfilter8,libavfilter.so.8)

corpus-test: corpus
	@scripts/setup.sh $(TEST_PACKAGES)
	@CLOBJ_CORPUS=$(abspath $(CORPUS)) $(MAKE) spec SPEC=spec/corpus
