-- Reaching the language server, and telling the user when it is missing or gone.
local M = {}

---@type table<integer, boolean> The clients that were stopped because they never answered.
local silent = {}

M.answer_patience_ms = 15000
M.not_attached = "mlir-analyzer is not attached to this buffer; see :checkhealth mlir-analyzer"
M.install_advice = "Run `make install` in the mlir-analyzer checkout, or see :help mlir-analyzer-server"

---@param buffer integer
---@return vim.lsp.Client?
function M.client(buffer)
  return vim.lsp.get_clients({ name = "mlir_analyzer", bufnr = buffer })[1]
end

--- The function by which a command warns the user.
---@param command string
---@return fun(message: string)
function M.complainer(command)
  return function(message)
    vim.notify(command .. ": " .. message, vim.log.levels.WARN)
  end
end

--- Sends one of the server's own requests. An answer is dropped if its buffer has gone meanwhile.
---@param buffer integer
---@param method string Without `mlir-analyzer/`.
---@param params table
---@param on_failure fun(message: string)
---@param on_result? fun(result: any, client: vim.lsp.Client)
function M.request(buffer, method, params, on_failure, on_result)
  local client = M.client(buffer)
  if not client then
    return on_failure(M.not_attached)
  end
  ---@diagnostic disable-next-line: param-type-mismatch (Neovim lists only the standard methods.)
  client:request("mlir-analyzer/" .. method, params, function(failure, result)
    if failure then
      on_failure(failure.message)
    elseif on_result and vim.api.nvim_buf_is_loaded(buffer) then
      on_result(result, client)
    end
  end, buffer)
end

--- The cursor's place, in the columns that the current buffer's server counts.
---@return lsp.TextDocumentPositionParams
function M.cursor()
  local client = M.client(0)
  return vim.lsp.util.make_position_params(0, client and client.offset_encoding or "utf-8")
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
  -- The first releases of Neovim 0.11 cannot tell.
  local is_enabled = not vim.lsp.is_enabled or vim.lsp.is_enabled("mlir_analyzer")
  if program and vim.fn.executable(program) == 0 and is_enabled then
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

return M
