"""The benchmark's work on arrays, in other libraries: LIBRARY COUNT CASE..., as for arrays.lua.

Each library has its memory pool, and brings a reduction's result to the host as we do. Without a case it prints its
version.
"""
import os
import statistics
import sys
import time
import warnings

SMALL_COUNT = 1024
WARM_UPS, MIN_REPEATS, MAX_REPEATS, SECONDS = 3, 3, 2000, 0.25
LONG_SECONDS = 1
warnings.simplefilter("ignore")


def common_cases(sqrt, rand, count):
    """The cases that are written alike in every library, and their operands."""
    x, y, small_x, small_y = rand(count), rand(count), rand(SMALL_COUNT), rand(SMALL_COUNT)
    cases = {
        "expression": lambda: sqrt(x * x + y * y) * 0.5 + 1,
        "small_expression": lambda: sqrt(small_x * small_x + small_y * small_y) * 0.5 + 1,
        "sum": lambda: x.sum().item(),
        "small_sum": lambda: small_x.sum().item(),
        "dot": lambda: x.dot(y).item(),
        "cumsum": lambda: x.cumsum(0),
        "mask": lambda: x[x > 0.5],
        "rand": lambda: rand(count),
    }
    return cases, x, y, small_x, small_y


# Each of these returns the library's version, its cases, and the function that waits for the device.

def with_numpy(count):
    import numpy as np
    generator = np.random.default_rng(1)
    cases, *_ = common_cases(np.sqrt, lambda n: generator.random(n, dtype=np.float32), count)
    keys = generator.integers(0, 1 << 32, count, dtype=np.uint32)
    cases["sort"] = lambda: np.sort(keys)
    return np.__version__, cases, lambda: None


def with_cupy(count):
    import cupy as cp
    cases, x, y, small_x, small_y = common_cases(cp.sqrt, lambda n: cp.random.rand(n, dtype=cp.float32), count)
    keys = cp.random.randint(0, 1 << 32, count, dtype=cp.uint32)
    fused = cp.ElementwiseKernel("float32 x, float32 y", "float32 z", "z = sqrtf(x * x + y * y) * 0.5f + 1", "fused")
    cases.update(sort=lambda: cp.sort(keys), fused=lambda: fused(x, y), small_fused=lambda: fused(small_x, small_y))
    return cp.__version__, cases, cp.cuda.Device().synchronize


def with_pytorch(count):
    import torch
    cases, *_ = common_cases(torch.sqrt, lambda n: torch.rand(n, device="cuda"), count)
    return torch.__version__, cases, torch.cuda.synchronize


def with_pyopencl(count):
    import numpy as np
    import pyopencl as cl
    from pyopencl import algorithm, array, clmath, clrandom, elementwise, tools

    wanted = os.environ.get("BENCH_DEVICE", "")
    context = cl.Context([next(d for p in cl.get_platforms() for d in p.get_devices() if wanted in d.name)])
    queue = cl.CommandQueue(context)
    pool = tools.MemoryPool(tools.ImmediateAllocator(queue))
    generator = clrandom.PhiloxGenerator(context, seed=1)

    def rand(n):
        return generator.uniform(queue, n, np.float32, allocator=pool)

    cases, x, y, small_x, small_y = common_cases(clmath.sqrt, rand, count)
    kernel = elementwise.ElementwiseKernel(context, "float *z, const float *x, const float *y",
                                           "z[i] = sqrt(x[i] * x[i] + y[i] * y[i]) * 0.5f + 1")

    def fused(a, b):
        result = array.empty_like(a)
        kernel(result, a, b)
        return result

    keys = array.to_device(queue, np.random.default_rng(3).integers(0, 1 << 32, count, dtype=np.uint32), allocator=pool)
    sorters = []

    def sort():
        if not sorters:
            sorters.append(algorithm.RadixSort(context, "uint *keys", key_expr="keys[i]", sort_arg_names=["keys"]))
        return sorters[0](keys, key_bits=32, allocator=pool)

    cases.update(
        sum=lambda: array.sum(x).get(), small_sum=lambda: array.sum(small_x).get(),
        dot=lambda: array.dot(x, y).get(), cumsum=lambda: array.cumsum(x),
        mask=lambda: algorithm.copy_if(x, "ary[i] > 0.5f")[1].get(), sort=sort,
        fused=lambda: fused(x, y), small_fused=lambda: fused(small_x, small_y))
    return cl.VERSION_TEXT, cases, queue.finish


def seconds_of(action, wait):
    began = time.perf_counter()
    action()
    wait()
    return time.perf_counter() - began


def median_seconds(action, wait):
    # The first call builds kernels. If the next is long too, that one time will do.
    seconds_of(action, wait)
    for _ in range(WARM_UPS - 1):
        seconds = seconds_of(action, wait)
        if seconds > LONG_SECONDS:
            return seconds

    times = []
    while len(times) < MIN_REPEATS or (sum(times) < SECONDS and len(times) < MAX_REPEATS):
        times.append(seconds_of(action, wait))
    return statistics.median(times)


LIBRARIES = {"numpy": with_numpy, "CuPy": with_cupy, "PyTorch": with_pytorch, "PyOpenCL": with_pyopencl}
version, cases, wait = LIBRARIES[sys.argv[1]](int(sys.argv[2]))
for name in sys.argv[3:]:
    print(name, median_seconds(cases[name], wait))
if not sys.argv[3:]:
    print(version)
