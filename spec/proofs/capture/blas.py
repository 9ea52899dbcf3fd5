"""Calls routines of CLBlast, checks them against numpy, and prints checksums."""
import zlib
from ctypes import CDLL, byref, c_float, c_size_t

import numpy as np

import host

ROW_MAJOR, NO_TRANSPOSE, N = 101, 111, 32

library = CDLL("libclblast.so.1")
random = np.random.default_rng(1)
x, y = random.random((2, N), dtype=np.float32)
a, b = random.random((2, N, N), dtype=np.float32)
size, one, zero = c_size_t(N), c_float(1), c_float(0)
alive = []


def on_device(values, *step):
    """The arguments for an array: its buffer, its offset, and any increment or leading dimension."""
    alive.append(host.Buffer(values))
    return [alive[-1].handle, c_size_t(0), *map(c_size_t, step)]


def call(name, expected, *arguments):
    """The routine's result must be in the array that was made last."""
    status = getattr(library, "CLBlast" + name)(*arguments, byref(host.queue), None)
    assert status == 0, f"{name} failed with {status}"
    result = alive[-1].read()
    assert np.allclose(result, expected, rtol=1e-4), name
    print(name, zlib.crc32(result.tobytes()))


call("Saxpy", x + y, size, one, *on_device(x, 1), *on_device(y, 1))
factors = on_device(x, 1) + on_device(y, 1)
call("Sdot", x @ y, size, *on_device(np.zeros(1, np.float32)), *factors)
call("Sgemv", a @ x, ROW_MAJOR, NO_TRANSPOSE, size, size, one, *on_device(a, N), *on_device(x, 1), zero,
     *on_device(y, 1))
call("Sgemm", a @ b, ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, size, size, size, one, *on_device(a, N),
     *on_device(b, N), zero, *on_device(a, N))
