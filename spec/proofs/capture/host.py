"""As much of an OpenCL host as a library of kernels needs: a context, a queue and buffers."""
from ctypes import CDLL, byref, c_size_t, c_uint64, c_void_p

import numpy as np

DEVICE_TYPE_ALL, MEM_COPY_HOST_PTR = c_uint64(0xFFFFFFFF), c_uint64(1 << 5)

opencl = CDLL("libOpenCL.so.1")
for function in [opencl.clCreateContext, opencl.clCreateCommandQueue, opencl.clCreateBuffer]:
    function.restype = c_void_p

platform, device = c_void_p(), c_void_p()
assert opencl.clGetPlatformIDs(1, byref(platform), None) == 0, "there is no OpenCL platform"
assert opencl.clGetDeviceIDs(platform, DEVICE_TYPE_ALL, 1, byref(device), None) == 0, "there is no OpenCL device"
context = c_void_p(opencl.clCreateContext(None, 1, byref(device), None, None, None))
queue = c_void_p(opencl.clCreateCommandQueue(context, device, c_uint64(0), None))


class Buffer:
    def __init__(self, values):
        self.values = np.ascontiguousarray(values)
        self.size = c_size_t(values.nbytes)
        data = c_void_p(self.values.ctypes.data)
        self.handle = c_void_p(opencl.clCreateBuffer(context, MEM_COPY_HOST_PTR, self.size, data, None))

    def read(self):
        result = np.empty_like(self.values)
        data = c_void_p(result.ctypes.data)
        assert opencl.clEnqueueReadBuffer(queue, self.handle, 1, c_size_t(0), self.size, data, 0, None, None) == 0
        return result
