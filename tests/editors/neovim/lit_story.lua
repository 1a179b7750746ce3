-- A lit test in real Neovim: run it, break a CHECK line, see it underlined, update it, and see the test pass.
local support = require("support")
local step, expect = support.step, support.expect

local function output_window()
  return support.window_of("mlir-test")
end

local function heading()
  return output_window() and vim.wo[output_window()].winbar or ""
end

local function lit_in_output()
  local buffer = vim.api.nvim_win_get_buf(output_window())
  return vim.iter(support.marks(buffer, "mlir-analyzer.test.cursor")):fold("", function(text, mark)
    return text .. vim.trim(vim.fn.getbufoneline(buffer, mark[2] + 1))
  end)
end

local function errors()
  return vim.iter(support.errors()):fold("", function(text, found)
    return text .. ("%d: %s\n"):format(found.lnum + 1, found.message)
  end)
end

step(":MlirTest runs a test and lights what a CHECK line matched", function()
  vim.cmd.edit("fold.mlir")
  support.wait_for_server()
  vim.cmd.MlirTest()
  expect(heading, "passes")
  support.go_to("SQUARE:")
  assert(lit_in_output() == "%0 = arith.muli %arg0, %arg0 : i32", lit_in_output())
end)

step("hover shows what a variable captured", function()
  support.go_to("X]], ")
  vim.lsp.buf.hover()
  expect(function()
    local window = vim.b.lsp_floating_preview
    return window and support.text_of(vim.api.nvim_win_get_buf(window)) or ""
  end, "`X` captured `arg0`")
end)

step("a broken CHECK line is underlined without saving", function()
  support.replace("return %[[SQUARE]]", "retrun %[[SQUARE]]")
  expect(errors, "6: `CHECK-NEXT` has no match: the output has `return %0 : i32` there")
  expect(heading, "fails")
  expect(lit_in_output, "return %0 : i32")
end)

step("updating it makes the test pass", function()
  local shown = ""
  vim.fn.confirm = function(question)
    shown = question
    return 1
  end
  support.choose_code_action("^Update the CHECK lines that fail")
  expect(heading, "passes")
  assert(shown:find("+ // CHECK-NEXT: return %[[SQUARE]]", 1, true), shown)
  expect(errors, "CHECK", false)
end)

step("stopping closes the output, and the lens opens it again", function()
  vim.cmd.MlirTest("stop")
  expect(heading, "passes", false)
  support.go_to("RUN:")
  support.click_lens("▷ Run test")
  expect(heading, "passes")
end)
