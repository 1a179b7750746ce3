if vim.g.loaded_mlir_analyzer_run or vim.fn.has("nvim-0.11") == 0 then
  return
end
vim.g.loaded_mlir_analyzer_run = true

vim.api.nvim_create_user_command("MlirRun", function(call)
  require("mlir-analyzer.run").run(call.fargs)
end, {
  desc = "Run the MLIR program in this buffer",
  nargs = "*",
  complete = function(lead)
    return require("mlir-analyzer.run").complete(lead)
  end,
})

vim.lsp.commands["mlir-analyzer.run"] = function(command, context)
  local params = command.arguments[1] --[[@as mlir.RunOptions]]
  require("mlir-analyzer.run").run_from_server(context.bufnr, params)
end
