-- Showing the lenses and keeping them current, and those that say how far an analysis got.
local M = {}

---@class mlir.VerdictCommand
---@field textDocument lsp.TextDocumentIdentifier
---@field range lsp.Range

--- Code lenses lead to the previews, and Neovim hides them by default.
---@param buffer integer
function M.show(buffer)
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

--- Neovim 0.12 ignores the server's call for new lenses once a buffer is edited, as it never forgets its timer. Its own
--- refresh is worth the reach inside: the only other way, switching the lenses off and on, makes the text jump.
---@param buffer integer
---@return boolean
local function forget_timer(buffer)
  local provider = vim.tbl_get(vim.lsp, "_capability", "all", "codelens", "active", buffer)
  return provider ~= nil and pcall(provider.reset_timer, provider)
end

---@param context lsp.HandlerContext
function M.refresh(context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  for buffer in pairs(client and client.attached_buffers or {}) do
    if not vim.lsp.codelens.enable then
      ---@diagnostic disable-next-line: deprecated (Neovim 0.11 has nothing else.)
      vim.lsp.codelens.refresh({ bufnr = buffer })
    elseif vim.lsp.codelens.is_enabled({ bufnr = buffer }) and not forget_timer(buffer) then
      vim.lsp.codelens.enable(false, { bufnr = buffer })
      vim.lsp.codelens.enable(true, { bufnr = buffer })
    end
  end
  local refresh_all = vim.lsp.handlers[context.method]
  if refresh_all then
    refresh_all(nil, nil, context)
  end
end

--- Goes to the fault or to where the analysis stopped, and shows the hover, which has the cause.
---@param client_id integer
---@param verdict mlir.VerdictCommand
function M.show_cause(client_id, verdict)
  local client = assert(vim.lsp.get_client_by_id(client_id))
  local place = { uri = verdict.textDocument.uri, range = verdict.range }
  if vim.lsp.util.show_document(place, client.offset_encoding, { focus = true, reuse_win = true }) then
    vim.lsp.buf.hover()
  end
end

return M
