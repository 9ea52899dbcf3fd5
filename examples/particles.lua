-- The pipeline of particles.c. It gets the host's objects, and returns what to do in each frame.
local world = ...
local queue, particles, canvas = world.queue, world.particles, world.canvas

local GRAVITY, TRAIL = 0.25, 0.8

local program = queue.context:create_program_with_source([[
  kernel void orbit(global float4 *particles, float gravity, float dt) {
    float4 p = particles[get_global_id(0)];
    p.zw -= gravity * dt * p.xy / (dot(p.xy, p.xy) + 0.01f);
    p.xy += dt * p.zw;
    particles[get_global_id(0)] = p;
  }

  kernel void fade(global uchar4 *canvas, float trail) {
    size_t i = get_global_id(0);
    canvas[i] = (uchar4)(convert_uchar3(convert_float3(canvas[i].xyz) * trail), 255);
  }

  /* Several particles may hit one pixel, so the highest value wins. */
  kernel void plot(global uint *canvas, int side, global const float4 *particles) {
    float4 p = particles[get_global_id(0)];
    int2 at = convert_int2_sat_rtn((p.xy + 1) * side / 2);
    if (any(at < 0) || any(at >= side)) return;
    uchar heat = convert_uchar_sat(400 * length(p.zw));
    atomic_max(&canvas[at.y * side + at.x], as_uint((uchar4)(heat, 160, 255, 255)));
  }
]]):build()

local packed_pixels = canvas:as("uint")

return function(dt)
  program.orbit(queue, #particles, particles, GRAVITY, dt)
  program.fade(queue, #canvas, canvas, TRAIL)
  program.plot(queue, #particles, packed_pixels, world.side, particles)
end
