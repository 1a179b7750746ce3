if vim.g.loaded_mlir_analyzer_dump or vim.fn.has("nvim-0.11") == 0 then
  return
end
vim.g.loaded_mlir_analyzer_dump = true

vim.api.nvim_create_user_command("MlirDump", function(call)
  require("mlir-analyzer.dump").run(call.args)
end, {
  desc = "Show what the passes of an MLIR dump did",
  nargs = "?",
  complete = function(lead)
    return require("mlir-analyzer.dump").complete(lead)
  end,
})

vim.lsp.commands["mlir-analyzer.dump"] = function(command, context)
  local params = command.arguments[1] --[[@as mlir.DumpCommand]]
  require("mlir-analyzer.dump").run_from_server(context.bufnr, params)
end

vim.api.nvim_create_autocmd("LspAttach", {
  group = vim.api.nvim_create_augroup("mlir-analyzer.dump", {}),
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == "mlir_analyzer" then
      require("mlir-analyzer.dump.folds").fold_if_new(client, event.buf)
    end
  end,
})
