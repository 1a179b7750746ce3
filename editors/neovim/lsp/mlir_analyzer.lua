---@type vim.lsp.Config
return {
  cmd = { "mlir-analyzer" },
  filetypes = { "mlir" },
  root_markers = { "mlir-analyzer.toml", ".git" },
  -- The server offers its Run lenses only to a client that says this.
  capabilities = { experimental = { commands = { "mlir-analyzer.run" } } },
  before_init = function(params, config)
    params.initializationOptions = vim.tbl_get(config, "settings", "mlir-analyzer")
    require("mlir-analyzer.server").stop_if_silent(config)
  end,
  on_exit = require("mlir-analyzer.server").report_exit,
  handlers = {
    ["workspace/codeLens/refresh"] = function(_, _, context)
      require("mlir-analyzer.lenses").refresh(context)
      return vim.NIL
    end,
    ["mlir-analyzer/testResult"] = function(_, result)
      require("mlir-analyzer.test.output").update(result)
    end,
  },
  commands = {
    ["mlir-analyzer.runTest"] = function(command, context)
      local params = command.arguments[1] --[[@as { runLine: integer? }]]
      require("mlir-analyzer.test").start(context.bufnr, params.runLine, true)
    end,
    ["mlir-analyzer.run"] = function(command, context)
      local params = command.arguments[1] --[[@as mlir.RunOptions]]
      require("mlir-analyzer.run").run_from_server(context.bufnr, params)
    end,
    ["mlir-analyzer.dump"] = function(command, context)
      local params = command.arguments[1] --[[@as mlir.DumpCommand]]
      require("mlir-analyzer.dump").run_from_server(context.bufnr, params)
    end,
    ["mlir-analyzer.verdict"] = function(command, context)
      local params = command.arguments[1] --[[@as mlir.VerdictCommand]]
      require("mlir-analyzer.lenses").show_cause(context.client_id, params)
    end,
    ["mlir-analyzer.preview"] = function(command, context)
      local params = command.arguments[1] --[[@as mlir.PreviewParams]]
      require("mlir-analyzer.command").run_from_server(context.bufnr, params)
    end,
  },
}
