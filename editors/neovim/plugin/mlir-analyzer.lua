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

vim.api.nvim_create_user_command("MlirRun", function(call)
  require("mlir-analyzer.run").run(call.fargs)
end, {
  desc = "Run the MLIR program in this buffer",
  nargs = "*",
  complete = function(lead)
    return require("mlir-analyzer.run").complete(lead)
  end,
})

vim.api.nvim_create_user_command("MlirDump", function(call)
  require("mlir-analyzer.dump").run(call.args)
end, {
  desc = "Show what the passes of an MLIR dump did",
  nargs = "?",
  complete = function(lead)
    return require("mlir-analyzer.dump").complete(lead)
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
      require("mlir-analyzer.lenses").show(event.buf)
      require("mlir-analyzer.dump.folds").fold_if_new(event.buf)
    end
  end,
})

-- On Linux, Neovim watches no files for a server unless the user asks for that.
vim.api.nvim_create_autocmd("BufWritePost", {
  group = group,
  pattern = { "*.td", "*.td.inc" },
  callback = function(event)
    local change = { uri = vim.uri_from_fname(event.match), type = vim.lsp.protocol.FileChangeType.Changed }
    for _, client in ipairs(vim.lsp.get_clients({ name = "mlir_analyzer" })) do
      client:notify("workspace/didChangeWatchedFiles", { changes = { change } })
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
