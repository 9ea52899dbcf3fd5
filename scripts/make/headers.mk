# make test-headers builds against Khronos's current OpenCL headers, which differ from Debian's, and
# compiles each public header with them as C and as C++.

KHRONOS := $(DOWNLOADS)/opencl-headers
KHRONOS_FLAGS := -isystem $(KHRONOS)/include -Werror
# The tables of queries are parts of other headers.
PUBLIC_HEADERS = $(filter-out %_queries.h,$(wildcard lib/include/clobj/*.h bindings/include/clobj/*.h))
HEADER_FLAGS = $(KHRONOS_FLAGS) -Ilib/include -Ibindings/include $(LUA_CFLAGS) -Wall -Wextra -pedantic

.PHONY: test-headers public-headers
test-headers: | $(KHRONOS)
	@scripts/setup.sh $(BUILD_PACKAGES)
	@$(MAKE) all public-headers BUILD=$(BUILD)/khronos CPPFLAGS='$(KHRONOS_FLAGS)' CFLAGS=-O0 CXXFLAGS=-O0
	$(BUILD)/khronos/bin/cldrive examples/saxpy.cl -s 4 -g 4

public-headers: | $(KHRONOS)
	@$(CC) $(HEADER_FLAGS) -M lib/include/clobj/clobj.h | grep -qF $(KHRONOS)/include/CL/cl.h || { \
	  echo "The compiler does not take CL/cl.h from $(KHRONOS)" >&2; exit 1; }
	@for header in $(PUBLIC_HEADERS); do \
	  $(CC) -x c -std=c11 -fsyntax-only $(HEADER_FLAGS) $$header && \
	  $(CXX) -x c++ -std=c++11 -fsyntax-only $(HEADER_FLAGS) $$header || exit; \
	done

$(KHRONOS):
	@scripts/conda.sh $(abspath $@) opencl-headers
