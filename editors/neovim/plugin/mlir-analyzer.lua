if vim.g.loaded_mlir_analyzer then
  return
end
vim.g.loaded_mlir_analyzer = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("mlir-analyzer needs Neovim 0.11 or later", vim.log.levels.ERROR)
  return
end

vim.filetype.add({ extension = { ttir = "mlir", ttgir = "mlir", ttcir = "mlir", tttcir = "mlir", ttsharedir = "mlir" } })
vim.lsp.enable("mlir_analyzer")

vim.api.nvim_create_user_command("MlirPreview", function(call)
  require("mlir-analyzer.command").run(call.args, call.bang)
end, {
  desc = "Show how the MLIR at the cursor is lowered",
  nargs = "*",
  bang = true,
  complete = function(lead, line, cursor)
    return require("mlir-analyzer.command").complete(lead, line:sub(1, cursor))
  end,
})

vim.api.nvim_create_user_command("MlirTest", function(call)
  require("mlir-analyzer.test").run(vim.trim(call.args), call.bang)
end, {
  desc = "Run this lit test, and again after each edit",
  nargs = "?",
  bang = true,
  complete = function()
    return { "stop" }
  end,
})

vim.api.nvim_create_user_command("MlirTools", function()
  require("mlir-analyzer.tools").run()
end, { desc = "Allow a tool of the project, or withdraw an answer" })

local group = vim.api.nvim_create_augroup("mlir-analyzer", {})

vim.api.nvim_create_autocmd("FileType", {
  group = group,
  pattern = "mlir",
  callback = function()
    require("mlir-analyzer.server").report_if_missing()
  end,
})

vim.api.nvim_create_autocmd("LspAttach", {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == "mlir_analyzer" then
      require("mlir-analyzer.server").show_code_lenses(event.buf)
    end
  end,
})

for name, link in pairs({
  MlirPreviewBlock = "CursorLine",
  MlirPreviewTitle = "Title",
  MlirPreviewHint = "Comment",
  MlirPreviewMatch = "Visual",
  MlirPreviewStale = "DiagnosticWarn",
  MlirPreviewRefusal = "DiagnosticError",
  MlirTestMatched = "DiffAdd",
  MlirTestFailed = "DiagnosticUnderlineError",
  MlirTestNearest = "DiffText",
  MlirTestCursor = "Visual",
}) do
  vim.api.nvim_set_hl(0, name, { link = link, default = true })
end
