-- The kernels of spec/bench/checks.lua, each with a valid launch that is free of races.
--
-- They were chosen by a rule that does not look at what checks cost. The kernels of each of darktable, ufo and GEGL
-- fall into three kinds: those whose own body has a barrier, those with a loop but no barrier, and the straight ones.
-- Each kind was sorted by file and name and cut into thirds, and the middle kernel of each third was taken. GEGL has
-- only two kernels with a barrier.
--
-- `launch` gets the makers of inputs and the side of a square picture in pixels. It returns the global size, the local
-- size and the arguments. `shrink` divides the side for a kernel that does thousands of steps for each pixel.
local cl = require "opencl"

local TILE = { 16, 16 }
local GROUP = 256
local BAYER_RGGB = 0x94949494
local FLOAT_BYTES, FLOAT4_BYTES, DOUBLE_BYTES = 4, 16, 8

-- The slices of a volume that ufo reconstructs at once.
local SLICES = 4

local darktable = {
  { file = "basic.cl", name = "monochrome_filter", kind = "straight", launch = function(new, side)
    return { side, side }, TILE, { new.image("rgba", side), new.image("rgba", side), side, side, 0.5, 0.5, 2 }
  end },

  { file = "demosaic_rcd.cl", name = "rcd_step_3_1", kind = "straight", launch = function(new, side)
    local function plane() return new.buffer("float", side * side) end
    return { side // 2, side }, TILE, { plane(), plane(), plane(), plane(), side, side, BAYER_RGGB }
  end },

  { file = "guided_filter.cl", name = "guided_filter_variances", kind = "straight", launch = function(new, side)
    local function plane() return new.image("r", side) end
    return { side, side }, TILE,
      { side, side, new.image("rgba", side), plane(), plane(), plane(), plane(), plane(), plane(), 100 }
  end },

  { file = "basic.cl", name = "clip_rotate_bicubic", kind = "loop", launch = function(new, side)
    local cosine, sine, zero2, zero4 = math.cos(0.05), math.sin(0.05), { 0, 0 }, { 0, 0, 0, 0 }
    return { side, side }, TILE, { new.image("rgba", side), new.image("rgba", side), side, side, side, side, zero2,
      zero2, 1, 1, 0, { side / 2, side / 2 }, zero2, { cosine, sine, -sine, cosine }, zero4, zero2, zero4, zero2 }
  end },

  { file = "bspline.cl", name = "blur_2D_Bspline_vertical", kind = "loop", launch = function(new, side)
    return { side, side }, TILE, { new.image("rgba", side), new.image("rgba", side), side, side, 2 }
  end },

  { file = "guided_filter.cl", name = "guided_filter_box_mean_x", kind = "loop", launch = function(new, side)
    return { 1, side }, { 1, 16 }, { side, side, new.image("r", side), new.image("r", side), 8 }
  end },

  { file = "demosaic_markesteijn.cl", name = "markesteijn_differentiate", kind = "barrier",
    launch = function(new, side)
      return { side, side }, TILE, { new.buffer("float", 4 * side * side), new.buffer("float", side * side), side, side,
        9, 2, cl.local_memory(18 * 18 * FLOAT4_BYTES) }
    end },

  { file = "demosaic_ppg.cl", name = "pre_median", kind = "barrier", launch = function(new, side)
    return { side, side }, TILE, { new.image("r", side), new.image("r", side), side, side, BAYER_RGGB, 0.25,
      cl.local_memory(20 * 20 * FLOAT_BYTES) }
  end },

  { file = "highpass.cl", name = "highpass_vblur", kind = "barrier", launch = function(new, side)
    local radius = 16
    return { side, side }, { 1, GROUP }, { new.image("rgba", side), new.image("rgba", side),
      new.buffer("float", 2 * radius + 1), radius, side, side, GROUP,
      cl.local_memory((GROUP + 2 * radius) * FLOAT_BYTES) }
  end },
}

-- Returns the launch of one of ufo's backprojections, which read one or two projections.
local function backprojection(new, side, projections, sines, cosines)
  local args = {}
  for index = 1, projections do args[index] = new.image("r", side) end

  local middle, across, angles = side / 2, { -side / 2, 1 }, { 0.01, 0.01 }
  local rest = { new.buffer("float", side * side * SLICES), new.sampler(), { side, side, SLICES }, { middle, 0 },
    middle, across, across, { 0, 1 }, angles, angles, math.sin(1), math.cos(1), sines, cosines, 0.01, 0, 1, 1 }
  table.move(rest, 1, #rest, #args + 1, args)
  return { side, side, SLICES }, { 16, 16, 1 }, args
end

local ufo = {
  { file = "complex.cl", name = "c_add", kind = "straight", launch = function(new, side)
    local function plane() return new.buffer("float", 2 * side * side) end
    return { side, side }, TILE, { plane(), plane(), plane() }
  end },

  { file = "lamino_kernel.cl", name = "backproject_burst_2", kind = "straight", shrink = 2,
    launch = function(new, side) return backprojection(new, side, 2, { 0.6, 0.8 }, { 0.8, 0.6 }) end },

  { file = "roll_kernel.cl", name = "backproject_burst_1", kind = "straight", shrink = 2,
    launch = function(new, side) return backprojection(new, side, 1, 0.6, 0.8) end },

  { file = "bin-voxels.cl", name = "range_k", kind = "loop", defines = { EDGE = 4 }, launch = function(new, side)
    local bins = side // 4
    return { bins, bins }, TILE, { new.buffer("float", side * side), new.buffer("float", bins * bins),
      new.buffer("float", bins * bins), 1, side, side }
  end },

  { file = "forwardproject.cl", name = "forwardproject", kind = "loop", shrink = 8, launch = function(new, side)
    return { side, side }, TILE, { new.image("r", side), new.buffer("float", side * side), side / 2, math.pi / side }
  end },

  { file = "opencl.cl", name = "nlm_noise_reduction", kind = "loop", shrink = 16, launch = function(new, side)
    return { side, side }, TILE, { new.buffer("float", side * side), new.buffer("float", side * side) }
  end },

  { file = "denoise.cl", name = "sort_and_set", kind = "barrier", shrink = 8, launch = function(new, side)
    -- A group sorts the 13 x 13 neighbours of one pixel, padded to a power of two.
    local neighbours, padded, pixels = 169, 256, side * side
    return pixels * padded // 2, padded // 2, { new.buffer("float", pixels * neighbours), new.buffer("float", pixels),
      neighbours, padded, 0.3, cl.local_memory(padded * FLOAT_BYTES) }
  end },

  { file = "stat-monitor.cl", name = "stat_monitor_f32", kind = "barrier", launch = function(new, side)
    local groups = side // 16
    return groups * GROUP, GROUP, { new.buffer("float", side * side), new.buffer("float", 4 * groups), side * side,
      cl.local_memory(4 * GROUP * FLOAT_BYTES) }
  end },

  -- The last step of a reduction, which one group does whatever the picture's size.
  { file = "stat-monitor.cl", name = "stat_monitor_f64_fin", kind = "barrier", needs = "cl_khr_fp64",
    launch = function(new)
      return GROUP // 2, GROUP // 2, { new.buffer("double", 4 * GROUP), new.buffer("double", 4), GROUP,
        cl.local_memory(4 * GROUP * DOUBLE_BYTES) }
    end },
}

-- GEGL's sources are strings in its libraries, whose order depends on the version. So these name no file.
-- Where several sources have a kernel of one name, `beside` is a text that only the right one has.
local gegl = {
  { name = "rgbaf_to_rgbau8", kind = "straight", launch = function(new, side)
    return side * side, GROUP, { new.buffer("float4", side * side), new.buffer("uchar4", side * side) }
  end },

  { name = "rgba_gamma_u8_to_yaf", kind = "straight", launch = function(new, side)
    return side * side, GROUP, { new.buffer("uchar4", side * side), new.buffer("float2", side * side) }
  end },

  { name = "init_stretch", kind = "straight", launch = function(new, side)
    return side * side, GROUP, { new.buffer("float4", side * side), new.buffer("float4", side * side) }
  end },

  { name = "kernel_blur_ver", kind = "loop", launch = function(new, side)
    local radius = 4
    return { side, side }, TILE,
      { new.buffer("float4", side * (side + 2 * radius)), new.buffer("float4", side * side), side, radius }
  end },

  { name = "kernel_noise", beside = "sqrt(3.0f)", kind = "loop", launch = function(new, side)
    return { side, side }, TILE, { new.buffer("float", side * side), 0, 0, 1, 0.02, 1 }
  end },

  { name = "kernel_oilify", kind = "loop", shrink = 16, launch = function(new, side)
    local radius = 4
    local padded = side + 2 * radius
    return { side, side }, TILE,
      { new.buffer("float4", padded * padded), new.buffer("float4", side * side), radius, 128, 8 }
  end },

  -- The last step of a reduction, which one group does whatever the picture's size.
  { name = "global_min_max_reduce", kind = "barrier", launch = function(new)
    return GROUP, GROUP, { new.buffer("float4", GROUP), new.buffer("float4", GROUP), new.buffer("float4", 2) }
  end },

  { name = "two_stages_local_min_max_reduce", kind = "barrier", launch = function(new, side)
    return GROUP * GROUP, GROUP, { new.buffer("float4", side * side), new.buffer("float4", GROUP),
      new.buffer("float4", GROUP), cl.local_memory(GROUP * FLOAT4_BYTES), cl.local_memory(GROUP * FLOAT4_BYTES),
      side * side }
  end },
}

local kernels = {}
for _, set in ipairs { { "darktable", darktable }, { "ufo", ufo }, { "gegl", gegl } } do
  for _, kernel in ipairs(set[2]) do
    kernel.set = set[1]
    kernels[#kernels + 1] = kernel
  end
end
return kernels
