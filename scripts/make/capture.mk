# The layer that `cldrive capture` loads into an application. It takes the little that it needs of
# libclobj from an archive, and does not link to OpenCL: the application brings its own loader.

LAYER := $(BUILD)/lib/clobj/layer.so

all: $(LAYER)

$(BUILD)/obj/layer.a: $(LIB_OBJECTS)
	@rm -f $@ && $(AR) rcsT $@ $^

$(LAYER): $(call objects,$(call sources,lib/layer)) $(BUILD)/obj/layer.a
	$(call announce,LINK,$@)
	@$(LINK) -shared -Wl,-z,nodelete -Wl,-z,defs -Wl,--gc-sections -Wl,--exclude-libs,ALL $^ \
	  $(call package_libs,json-c libxxhash) -lm -pthread -l:libstdc++.a -o $@

# make capture-proof: captures real applications on DRIVER, and replays their launches.
#   make capture-proof APPLICATIONS='pyopencl clfft'
APPLICATIONS ?= opencv ffmpeg pyopencl clblast clfft
# Each application's packages are installed only if it is asked for.
opencv_PACKAGES := python3-opencv
ffmpeg_PACKAGES := ffmpeg
pyopencl_PACKAGES := python3-pyopencl python3-mako
clblast_PACKAGES := libclblast1
clfft_PACKAGES := libclfft2

# Intel's runtime does not load beside the system's older libstdc++ and TBB, which these applications bring.
intel_PRELOAD = LD_PRELOAD=$(abspath $(INTEL))/lib/libstdc++.so.6:$(abspath $(INTEL))/lib/libtbb.so.12

.PHONY: capture-proof
capture-proof:
	@scripts/setup.sh $(TEST_PACKAGES) $(sort $(foreach name,$(APPLICATIONS),$($(name)_PACKAGES)))
	@$(MAKE) all $(BUILD)/icd/$(DRIVER)
	@$(call on_driver,$(DRIVER)) $($(DRIVER)_PRELOAD) $(BUILD)/bin/clsh spec/proofs/capture/run.lua \
	  $(BUILD)/capture-proof/$(DRIVER) $(APPLICATIONS)

# make capture-replay FROM=intel DRIVER=nvidia: replays on DRIVER what capture-proof has captured on FROM.
FROM ?= pocl
.PHONY: capture-replay
capture-replay: all $(BUILD)/icd/$(DRIVER)
	@$(call on_driver,$(DRIVER)) $(BUILD)/bin/clsh spec/proofs/capture/elsewhere.lua \
	  $(addprefix $(BUILD)/capture-proof/$(FROM)/,$(APPLICATIONS))
