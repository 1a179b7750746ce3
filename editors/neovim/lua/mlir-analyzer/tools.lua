-- `:MlirTools`: the list of a project's programs, in which the user allows one or withdraws an answer.
local server = require("mlir-analyzer.server")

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

local complain = server.complainer("MlirTools")

---@param entry mlir.ToolEntry
---@return string
local function describe(entry)
  return formats[entry.state]:format(entry.program, entry.project)
end

function M.run()
  local buffer = vim.api.nvim_get_current_buf()
  server.request(buffer, "tools", vim.empty_dict(), complain, function(entries)
    if #entries == 0 then
      return vim.notify("MlirTools: no open file names an opt tool that is on PATH or in a build folder")
    end
    vim.ui.select(
      entries,
      { prompt = "Programs that may run with your rights", format_item = describe },
      function(entry)
        if entry then
          local state = entry.state == "allowed" and "found" or "allowed"
          server.request(buffer, "setTool", vim.tbl_extend("force", entry, { state = state }), complain)
        end
      end
    )
  end)
end

return M
