-- An inline preview under every op of the function at the cursor.
local Anchor = require("mlir-analyzer.preview.anchor")
local Preview = require("mlir-analyzer.preview")
local server = require("mlir-analyzer.server")

local M = {}

-- Each open preview is lowered again after an edit.
local most_opened_at_once = 100

local complain = server.complainer("MlirPreview")

---@param buffer integer
---@param op mlir.PreviewableOp
---@return mlir.Preview?
local function open_at(buffer, op)
  return vim.iter(Preview.of(buffer)):find(function(preview)
    return preview.anchor.row == op.position.line and preview.view ~= nil and preview.view.kind == "inline"
  end)
end

---@param ops mlir.PreviewableOp[]
---@return mlir.PreviewableOp[]
local function wanted_of(ops)
  local own = vim.tbl_filter(function(op)
    return op.own
  end, ops)
  local wanted = #own > 0 and own or ops
  if #wanted == 0 then
    complain("nothing to preview here; see :help :MlirPreview")
  elseif #wanted > most_opened_at_once then
    vim.notify(("MlirPreview: only the first %d of %d ops are previewed"):format(most_opened_at_once, #wanted))
  end
  return vim.list_slice(wanted, 1, most_opened_at_once)
end

--- Opens the previews that are missing and gives `options` to all. With nothing to do, it closes them.
---@param buffer integer
---@param options mlir.PreviewOptions
function M.toggle(buffer, options)
  local tick = vim.b[buffer].changedtick
  server.request(buffer, "previewable", server.cursor(), complain, function(result, client)
    if tick ~= vim.b[buffer].changedtick then
      return complain("the text has changed")
    end
    local ops = wanted_of(type(result) == "table" and result.ops or {})
    local closing = not next(options)
      and vim.iter(ops):all(function(op)
        return open_at(buffer, op) ~= nil
      end)
    for _, op in ipairs(ops) do
      local preview = open_at(buffer, op)
      if preview and closing then
        preview:close()
      elseif preview then
        preview:configure(nil, options)
      elseif not closing then
        preview = Preview.new(buffer, Anchor.at(buffer, op.position, client.offset_encoding))
        preview.quiet = true
        preview:configure("inline", vim.tbl_extend("force", options, { target = op.target, scope = "op" }))
      end
    end
  end)
end

return M
