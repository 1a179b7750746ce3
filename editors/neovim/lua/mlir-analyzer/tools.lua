-- `:MlirTools`: the list of a project's programs, in which the user allows one or withdraws an answer.
local M = {}

---@class mlir.ToolEntry
---@field program string
---@field project? string
---@field state "allowed"|"refused"|"found"|"setting"

local formats = {
  allowed = "Withdraw %s (allowed for %s)",
  refused = "Allow %s (refused for %s)",
  found = "Allow %s (found for %s)",
  setting = "%s (allowed everywhere by your settings)",
}

---@param message string
local function complain(message)
  vim.notify("MlirTools: " .. message, vim.log.levels.WARN)
end

---@param client vim.lsp.Client
---@param method string
---@param params table
---@param on_result? fun(result: any)
local function request(client, method, params, on_result)
  ---@diagnostic disable-next-line: param-type-mismatch (Neovim's types list only LSP's own methods.)
  client:request(method, params, function(failure, result)
    if failure then
      complain(failure.message)
    elseif on_result then
      on_result(result)
    end
  end)
end

---@param entry mlir.ToolEntry
---@return string
local function describe(entry)
  return formats[entry.state]:format(entry.program, entry.project)
end

function M.run()
  local client = require("mlir-analyzer.server").client(0)
  if not client then
    return complain("mlir-analyzer is not attached to this buffer; see :checkhealth mlir-analyzer")
  end
  request(client, "mlir-analyzer/tools", vim.empty_dict(), function(entries)
    if #entries == 0 then
      return vim.notify("MlirTools: no open file names an opt tool that is on PATH or in a build folder")
    end
    vim.ui.select(
      entries,
      { prompt = "Programs that may run with your rights", format_item = describe },
      function(entry)
        if entry then
          local state = entry.state == "allowed" and "found" or "allowed"
          request(client, "mlir-analyzer/setTool", vim.tbl_extend("force", entry, { state = state }))
        end
      end
    )
  end)
end

return M
