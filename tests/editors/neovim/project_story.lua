-- A user works on a project's own dialect.
local support = require("support")

vim.fn.system({ "cp", "-R", vim.env.EXAMPLES .. "/audio", "." })
vim.cmd.cd("audio")
vim.cmd.edit("announcement.mlir")
local source = vim.api.nvim_get_current_buf()

---@param op string
---@return fun(): string
local function hover_on(op)
  return function()
    vim.api.nvim_set_current_buf(source)
    support.go_to(op)
    local params = vim.lsp.util.make_position_params(0, "utf-8")
    return vim.inspect(vim.lsp.buf_request_sync(source, "textDocument/hover", params))
  end
end

support.step("a project's op leads to its record", function()
  support.expect(hover_on("audio.duck"), "Lowers the music")
  vim.lsp.buf.definition()
  support.expect(vim.api.nvim_get_current_line, "def Audio_DuckOp")
end)

support.step("a broken .td file is marked, and the last good definitions stay", function()
  support.replace("let summary", "let sumary")
  vim.cmd("silent write")
  support.wait_for("the error", function()
    return #support.errors() == 1
  end)
  support.replace("let sumary", "let summary")
  support.expect(hover_on("audio.duck"), "Lowers the music")
  vim.cmd("silent wall")
end)

support.step("a .td file in a new folder is read when it is saved", function()
  support.replace("audio.peak", "audio.mute")
  vim.cmd.edit("more/deep/Mute.td")
  local lines = { 'include "AudioOps.td"', 'def Mute : Audio_Op<"mute"> { let summary = "Silences"; }' }
  vim.api.nvim_buf_set_lines(0, 0, -1, true, lines)
  vim.cmd("silent write ++p")
  support.expect(hover_on("audio.mute"), "Silences")
end)
