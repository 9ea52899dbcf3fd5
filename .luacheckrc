std = "lua54"
max_line_length = 120
exclude_files = { "build" }
files["spec"] = { std = "+busted" }
files["examples/testing"] = { std = "+busted" }
-- Declarations for editors and the reference: their functions have no bodies.
files["bindings/meta"] = { unused = false, unused_args = false }
