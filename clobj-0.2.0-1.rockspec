rockspec_format = "3.0"
package = "clobj"
version = "0.2.0-1"

-- What `make dist` writes. In a checkout, `luarocks make` needs no tarball.
source = { url = "file://clobj-0.2.0.tar.gz" }

description = {
  summary = "Run any OpenCL kernel from Lua, a prompt or a shell command",
  detailed = [[
    The opencl, opencl.ndarray and cldrive modules, and the clsh and cldrive commands.
    Three libraries are optional, and are loaded on first use: libzip for .npz files,
    CLBlast for matmul and clFFT for fft. docs/installation.md lists the packages.
  ]],
  license = "MIT",
  labels = { "opencl", "gpu" },
}

supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5", "argparse >= 0.7" }

build = {
  type = "make",
  build_target = "all",
  install_target = "rock",
  variables = { CFLAGS = "$(CFLAGS)", LUA = "$(LUA)" },
  install_variables = { BINDIR = "$(BINDIR)", LIBDIR = "$(LIBDIR)" },
  copy_directories = { "docs", "examples" },
}
