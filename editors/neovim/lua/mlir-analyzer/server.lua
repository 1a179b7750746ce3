-- Finding the language server, and telling the user when it is missing or gone.
local M = {}

---@type table<integer, boolean> The clients that were stopped because they never answered.
local silent = {}

M.answer_patience_ms = 15000
M.install_advice = "Run `make install` in the mlir-analyzer checkout, or see :help mlir-analyzer-server"

---@param buffer integer
---@return vim.lsp.Client?
function M.client(buffer)
  return vim.lsp.get_clients({ name = "mlir_analyzer", bufnr = buffer })[1]
end

--- The previews that a running server has announced. A preview's own buffer has no client, so any will do.
---@return mlir.PreviewKind[]
function M.preview_kinds()
  local client = M.client(0) or vim.lsp.get_clients({ name = "mlir_analyzer" })[1]
  return client and vim.tbl_get(client.server_capabilities, "experimental", "previews") or {}
end

--- The configured program, unless the user starts the server through a function.
---@return string?
function M.program()
  local command = vim.lsp.config.mlir_analyzer.cmd
  return type(command) == "table" and command[1] or nil
end

function M.report_if_missing()
  local program = M.program()
  if program and vim.fn.executable(program) == 0 and vim.lsp.is_enabled("mlir_analyzer") then
    vim.notify_once(("mlir-analyzer: `%s` was not found. %s"):format(program, M.install_advice), vim.log.levels.WARN)
  end
end

---@param client vim.lsp.Client
---@return string
local function command_of(client)
  local command = client.config.cmd
  return type(command) == "table" and table.concat(command, " ") or "the server"
end

--- Neovim waits for ever for a program's first answer, and gives that client to every later buffer.
---@param config vim.lsp.ClientConfig
function M.stop_if_silent(config)
  vim.defer_fn(function()
    for _, client in ipairs(vim.lsp.get_clients({ name = "mlir_analyzer", _uninitialized = true })) do
      if client.config == config and not client.initialized and not client:is_stopped() then
        silent[client.id] = true
        client:stop(true)
      end
    end
  end, M.answer_patience_ms)
end

--- Runs outside the main loop, while Neovim still knows the client.
---@param code integer
---@param signal integer
---@param client_id integer
function M.report_exit(code, signal, client_id)
  local client = vim.lsp.get_client_by_id(client_id)
  local stopped_on_request = code == 0 and (signal == 0 or signal == vim.uv.constants.SIGTERM)
  local problem = not stopped_on_request and "mlir-analyzer stopped."
  if client and not client.initialized and (silent[client_id] or signal ~= vim.uv.constants.SIGTERM) then
    local fault = silent[client_id] and "does not answer" or ("ended with status %d"):format(code)
    problem = ("mlir-analyzer could not start: `%s` %s. Correct `cmd`; see :help mlir-analyzer-server."):format(
      command_of(client),
      fault
    )
  end
  vim.schedule(function()
    if problem and vim.v.exiting == vim.NIL then
      local advice = " `:set filetype=mlir` starts it again; its log is " .. vim.lsp.log.get_filename()
      vim.notify(problem .. advice, vim.log.levels.ERROR)
    end
  end)
end

--- Code lenses lead to the previews, and Neovim hides them by default.
---@param buffer integer
function M.show_code_lenses(buffer)
  if vim.lsp.codelens.enable then
    vim.lsp.codelens.enable(true, { bufnr = buffer })
    return
  end
  local function refresh()
    ---@diagnostic disable-next-line: deprecated (Neovim 0.11 has nothing else.)
    vim.lsp.codelens.refresh({ bufnr = buffer })
  end
  vim.api.nvim_create_autocmd({ "DiagnosticChanged", "TextChanged", "InsertLeave" }, {
    group = vim.api.nvim_create_augroup("mlir-analyzer.lenses." .. buffer, {}),
    buffer = buffer,
    callback = refresh,
  })
  refresh()
end

return M
