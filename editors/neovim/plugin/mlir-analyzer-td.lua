if vim.fn.has("nvim-0.11") == 0 then
  return
end

-- On Linux, Neovim watches no files for a server unless the user asks for that.
vim.api.nvim_create_autocmd("BufWritePost", {
  group = vim.api.nvim_create_augroup("mlir-analyzer.td", {}),
  pattern = { "*.td", "*.td.inc" },
  callback = function(event)
    local change = { uri = vim.uri_from_fname(event.match), type = vim.lsp.protocol.FileChangeType.Changed }
    for _, client in ipairs(vim.lsp.get_clients({ name = "mlir_analyzer" })) do
      client:notify("workspace/didChangeWatchedFiles", { changes = { change } })
    end
  end,
})
