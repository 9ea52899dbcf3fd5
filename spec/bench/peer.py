"""The benchmark's work in PyOpenCL and numpy: TASK STYLE COUNT [FILE...], as for plain.c."""
import os
import sys
import time
import warnings

import numpy as np

ITEMS, GROUP, BURST, REPEATS = 64, 32, 1000, 5
task, style, count, paths = sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4:]
if task not in ("random", "print", "numpy"):
    import pyopencl as cl
warnings.simplefilter("ignore")


def find_device():
    wanted = os.environ.get("BENCH_DEVICE", "")
    return next(d for p in cl.get_platforms() for d in p.get_devices() if wanted in d.name)


def start():
    context = cl.Context([find_device()])
    return context, cl.CommandQueue(context)


def prepare(context, path, items):
    with open(path) as file:
        program = cl.Program(context, file.read()).build()
    values = np.arange(items, dtype=np.float32)
    y, x = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values) for _ in "yx")
    return program, y, x, values


def typed_kernel(program):
    kernel = program.saxpy
    kernel.set_scalar_arg_dtypes([None, None, np.float32, np.int32])
    return kernel


def once(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def each(repeats, action):
    """The seconds for each of `repeats` calls, after one that warms up."""
    action()
    return sum(once(action) for _ in range(repeats)) / repeats


def launch():
    context, queue = start()
    program, y, x, _ = prepare(context, paths[0], ITEMS)
    kernel = typed_kernel(program) if style == "best" else program.saxpy

    def burst():
        if style == "best":
            for i in range(BURST):
                kernel(queue, (ITEMS,), None, y, x, i + 0.5, ITEMS)
        else:
            for i in range(BURST):
                kernel(queue, (ITEMS,), None, y, x, np.float32(i + 0.5), np.int32(ITEMS))
        queue.finish()

    return each(count // BURST, burst) / BURST


def set_args():
    program, y, x, _ = prepare(start()[0], paths[0], ITEMS)
    kernel = typed_kernel(program) if style == "best" else program.saxpy

    def calls():
        if style == "best":
            for i in range(count):
                kernel.set_args(y, x, i + 0.5, ITEMS)
        else:
            for i in range(count):
                kernel.set_args(y, x, np.float32(i + 0.5), np.int32(ITEMS))

    return once(calls) / count


def drive():
    context, queue = start()
    for path in paths:
        program, y, x, values = prepare(context, path, count)
        program.saxpy(queue, (count,), (GROUP,), y, x, np.float32(count), np.int32(count))
        for name, buffer in ("y", y), ("x", x):
            cl.enqueue_copy(queue, values, buffer)
            if style == "raw":
                sys.stdout.buffer.write(values)
            else:
                print(f"{name}: [{' '.join(f'{value:.9g}' for value in values)}]")
        if style != "raw":
            print(f"a: [{count}]\nn: [{count}]")


def transfer():
    context, queue = start()
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, count)
    if style == "pinned":
        staging = cl.Buffer(context, cl.mem_flags.ALLOC_HOST_PTR, count)
        flags = cl.map_flags.READ | cl.map_flags.WRITE
        host, _ = cl.enqueue_map_buffer(queue, staging, flags, 0, count, np.uint8)
    else:
        host = np.empty(count, np.uint8)
    host.fill(1)
    cl.enqueue_copy(queue, buffer, host)
    target, source = (buffer, host) if task == "write" else (host, buffer)
    return each(REPEATS, lambda: (cl.enqueue_copy(queue, target, source), queue.finish()))


def random():
    generator = np.random.default_rng(0)
    if style == "best":
        return once(lambda: generator.random(count, dtype=np.float32))
    return once(lambda: np.random.rand(count).astype(np.float32))


def printing():
    values = np.random.default_rng(0).random(count, dtype=np.float32)
    with open(os.devnull, "w") as sink:
        if style == "best":
            return once(lambda: sink.write(" ".join(map(str, values))))
        # Not print(values), whose time grows faster than the array: it takes minutes here.
        return once(lambda: np.savetxt(sink, values))


TASKS = {
    "launch": launch, "set_args": set_args, "drive": drive, "write": transfer, "read": transfer,
    "random": random, "print": printing,
    "numpy": lambda: np.__version__, "PyOpenCL": lambda: find_device() and cl.VERSION_TEXT,
}
result = TASKS[task]()
if result is not None:
    print(result)
