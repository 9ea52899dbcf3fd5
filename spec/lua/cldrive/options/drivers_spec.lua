local batch = require "spec.support.batch"
local command = require "spec.support.command"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local HALVE = "kernel void A(global int *a) { *a = *a / 2; }"

describe("--driver", function()
  it("takes an .icd file as an editor saves it, and gives the worker its variables", function()
    local path, variables = drivers.planted:match("^([^,]*)(.*)")
    local folder <close> = batch.folder { ["my driver.icd"] = "\u{feff}" .. support.read(path):gsub("\n", " \r\n") }
    local flags = { "-g", "1", "--arg", "a=-3", "--driver", folder.path .. "/my driver.icd" .. variables }
    assert.equal("a: [-2]\n", (command.output(HALVE, flags)))
  end)

  it("names a driver that does not load", function()
    local folder <close> = batch.folder { ["gone.icd"] = "/no/such/library.so\n", ["empty.icd"] = "" }
    command.fails(3, folder:run("--driver gone.icd", { stdin = HALVE }), "gone.icd gives no device", "library.so")
    command.fails(2, folder:run("--driver empty.icd", { stdin = HALVE }), "names no library")
  end)

  it("keeps the files that a driver writes at a launch out of the current folder", function()
    local folder <close> = batch.folder()
    local source = "kernel void A(global int *a) { *a = rhadd(*a, 1); }"
    command.fails(1, folder:run({ "--driver", drivers.planted }, { stdin = source }), "SIGILL")
    assert.equal("", support.run({ "ls", folder.path }).stdout)
  end)
end)
