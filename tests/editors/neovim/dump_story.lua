-- A pass dump in Neovim: find the pass that removed an op, see what it changed, and make a test for it.
local support = require("support")
local step, expect = support.step, support.expect

local function current_line()
  return vim.fn.getline(".")
end

local function current_text()
  return support.text_of(0)
end

step("passes that changed nothing are folded when a dump opens", function()
  vim.cmd.edit("passes.mlir")
  local header = vim.fn.search("(cse)", "n")
  expect(function()
    return vim.fn.foldtextresult(header)
  end, "3 passes changed nothing")
  assert(vim.fn.foldclosed(vim.fn.search("(convert-linalg-to-loops)", "n")) == -1)
end)

step("the history of an op leads to the pass that removed it", function()
  support.go_to("linalg.matmul")
  support.choose_code_action("history")
  expect(current_line, "convert-linalg-to-loops removed it")
  expect(current_text, "in its place: scf.for (a guess)")
  vim.cmd.ll()
  vim.cmd.lclose()
  expect(current_line, "IR Dump After ConvertLinalgToLoopsPass")
end)

step("the diff shows what that pass changed", function()
  vim.cmd("MlirDump diff")
  expect(function()
    return vim.wo.winbar
  end, "after convert-linalg-to-loops on @product")
  assert(vim.wo.diff and vim.fn.diff_hlID(1, 1) == 0 and vim.fn.diff_hlID(vim.fn.search("scf.for"), 1) > 0)
  vim.cmd.normal("q")
  expect(current_line, "IR Dump After ConvertLinalgToLoopsPass")
end)

step("the list of passes leaves out those that changed nothing", function()
  vim.cmd("MlirDump")
  expect(current_text, "convert-scf-to-cf on @product: ")
  expect(current_text, "cse on", false)
  vim.cmd.lclose()
end)

step("a dump becomes a test of the next pass", function()
  vim.cmd("MlirDump test")
  expect(current_text, "// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(loop-invariant-code-motion))'")
  vim.cmd.bwipeout({ bang = true })
end)

step("the same history works on the stages of a pipeline", function()
  vim.cmd.edit("product.mlir")
  support.wait_for_server()
  vim.cmd("MlirDump diff")
  expect(support.told, "this file is no pass dump")
  vim.cmd("MlirPreview split pipeline=cse,convert-linalg-to-loops,convert-scf-to-cf")
  expect(support.split, "cf.cond_br")
  vim.fn.win_gotoid(support.split_window())
  support.go_to("cf.cond_br")
  vim.ui.select = function(events, options, choose)
    assert(options.format_item(events[2]) == "stage 4: convert-scf-to-cf made it", vim.inspect(events))
    choose(events[1])
  end
  vim.cmd("MlirDump history")
  expect(current_line, "scf.for")
end)
