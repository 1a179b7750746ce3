-- What a run has found: its fault as diagnostics, and the timeline of a hang.
local timeline = require("mlir-analyzer.run.timeline")

local M = {}

local namespace = vim.api.nvim_create_namespace("mlir-analyzer.run")

---@param source integer
---@param position lsp.Position
---@return integer
local function column_of(source, position)
  return vim.str_byteindex(vim.fn.getbufoneline(source, position.line + 1), "utf-16", position.character, false)
end

--- A note without a place goes with the error.
---@param source integer
---@param report mlir.RunReport
---@param fallback_row integer
---@return vim.Diagnostic[]
local function diagnostics_of(source, report, fallback_row)
  local diagnostics = {}
  for index, part in ipairs(report.fault) do
    local range = part.range
    if index > 1 and not range then
      diagnostics[1].message = diagnostics[1].message .. "\n" .. part.message
    else
      table.insert(diagnostics, {
        lnum = range and range.start.line or fallback_row,
        col = range and column_of(source, range.start) or 0,
        end_lnum = range and range["end"].line,
        end_col = range and column_of(source, range["end"]),
        severity = index == 1 and vim.diagnostic.severity.ERROR or vim.diagnostic.severity.INFO,
        source = "mlir-analyzer run",
        message = part.message,
      })
    end
  end
  return diagnostics
end

---@type table<integer, { has_changed: boolean }> The text of each source's last run.
local texts = {}

--- Clears what the source's last run found, and gives the function that shows what this one finds.
---@param source integer
---@param fallback_row integer
---@return fun(report: mlir.RunReport)
function M.expect(source, fallback_row)
  vim.diagnostic.reset(namespace, source)
  timeline.close(source)
  local text = { has_changed = false }
  texts[source] = text

  -- Saving moves `changedtick` too, so the lines are watched.
  local function on_change()
    text.has_changed = true
    vim.schedule(function()
      if texts[source] == text and vim.api.nvim_buf_is_valid(source) then
        vim.diagnostic.reset(namespace, source)
        timeline.mark_stale(source)
      end
    end)
    return true
  end
  vim.api.nvim_buf_attach(source, false, { on_lines = on_change, on_reload = on_change, on_detach = on_change })

  return function(report)
    if report.timeline then
      timeline.open(source, report.timeline.table)
    end
    if text.has_changed then
      timeline.mark_stale(source)
    else
      vim.diagnostic.set(namespace, source, diagnostics_of(source, report, fallback_row))
    end
  end
end

return M
