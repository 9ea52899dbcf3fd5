"""Runs PyOpenCL's scan and sort, checks them against numpy, and prints checksums."""
import zlib

import numpy as np
import pyopencl as cl
import pyopencl.array
from pyopencl.algorithm import RadixSort
from pyopencl.scan import InclusiveScanKernel

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
numbers = np.random.default_rng(1).integers(0, 256, 5000, dtype=np.int32)

scanned = InclusiveScanKernel(context, np.int32, "a+b", "0")(cl.array.to_device(queue, numbers)).get()
assert (scanned == numbers.cumsum()).all()
print("scan", zlib.crc32(scanned.tobytes()))

sort = RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
(ordered,), _ = sort(cl.array.to_device(queue, numbers), key_bits=8)
assert (ordered.get() == np.sort(numbers)).all()
print("sort", zlib.crc32(ordered.get().tobytes()))
