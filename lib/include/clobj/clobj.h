/* All of libclobj. */
#ifndef CLOBJ_CLOBJ_H
#define CLOBJ_CLOBJ_H

#if defined CL_TARGET_OPENCL_VERSION && CL_TARGET_OPENCL_VERSION < 300
#error "clobj.h needs CL_TARGET_OPENCL_VERSION 300, which also serves drivers of OpenCL 1.2"
#endif

#include <clobj/array.h>
#include <clobj/base.h>
#include <clobj/buffer.h>
#include <clobj/checks.h>
#include <clobj/compare.h>
#include <clobj/context.h>
#include <clobj/convert.h>
#include <clobj/device.h>
#include <clobj/error.h>
#include <clobj/event.h>
#include <clobj/extensions.h>
#include <clobj/file.h>
#include <clobj/format.h>
#include <clobj/generate.h>
#include <clobj/image.h>
#include <clobj/info.h>
#include <clobj/json.h>
#include <clobj/kernel.h>
#include <clobj/match.h>
#include <clobj/memory.h>
#include <clobj/names.h>
#include <clobj/number.h>
#include <clobj/numerics.h>
#include <clobj/oclgrind.h>
#include <clobj/owner.h>
#include <clobj/pipe.h>
#include <clobj/pointer.h>
#include <clobj/pool.h>
#include <clobj/program.h>
#include <clobj/queue.h>
#include <clobj/sampler.h>
#include <clobj/selector.h>
#include <clobj/source.h>
#include <clobj/type.h>
#include <clobj/unit.h>
#include <clobj/worker.h>

#endif
