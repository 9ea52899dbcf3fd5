"""Runs transforms of clFFT, checks them against numpy, and prints checksums."""
import zlib
from ctypes import CDLL, byref, c_size_t, c_uint

import numpy as np

import host

FORWARD, BACKWARD = -1, 1

library = CDLL("libclFFT.so.2")
queues = byref(host.queue)
random = np.random.default_rng(1)


def call(name, *arguments):
    status = getattr(library, "clfft" + name)(*arguments)
    assert status == 0, f"{name} failed with {status}"


def transform(plan, direction, data):
    call("EnqueueTransform", plan, direction, 1, queues, 0, None, None, byref(data.handle), None, None)
    return data.read()


# The version that is asked for, and no flags for debugging.
call("Setup", (c_uint * 6)(2, 12, 2))
for shape in [(64,), (60,), (16, 32)]:
    signal = (random.random(shape) + 1j * random.random(shape)).astype(np.complex64)
    data = host.Buffer(signal)
    plan = c_size_t()
    call("CreateDefaultPlan", byref(plan), host.context, len(shape), (c_size_t * 3)(*reversed(shape)))
    call("BakePlan", plan, 1, queues, None, None)

    spectrum = transform(plan, FORWARD, data)
    assert np.allclose(spectrum, np.fft.fftn(signal), atol=1e-3)
    assert np.allclose(transform(plan, BACKWARD, data), signal, atol=1e-4)
    print(shape, zlib.crc32(spectrum.tobytes()))
call("Teardown")
