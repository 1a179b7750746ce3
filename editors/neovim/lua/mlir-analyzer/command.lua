-- `:MlirPreview`: its arguments, their completion, and what they do.
local Anchor = require("mlir-analyzer.preview.anchor")
local Preview = require("mlir-analyzer.preview")
local every_op = require("mlir-analyzer.preview.every_op")
local server = require("mlir-analyzer.server")

local M = {}

-- Their values may hold spaces, so each takes the rest of the line.
local keys = { "stage", "pipeline", "save" }

--- The bare words, each with the argument that it sets. Targets and choices come from the server.
---@return table<string, string>
local function words()
  local found = {}
  for _, kind in ipairs(server.preview_kinds()) do
    found[kind.target] = not vim.list_contains(keys, kind.target) and "target" or nil
    for _, choice in ipairs(kind.choices) do
      for _, value in ipairs(choice.values) do
        found[tonumber(value.id) and choice.id .. "=" .. value.id or value.id] = choice.id
      end
    end
  end
  found.inline, found.split = "view", "view"
  found.all, found.new = "which", "which"
  found.next, found.previous, found.diff, found.close = "action", "action", "action", "action"
  return found
end

---@class mlir.Arguments : mlir.PreviewOptions
---@field view? "inline"|"split"
---@field which? "all"|"new"
---@field action? string
---@field stage? string
---@field save? string

local complain = server.complainer("MlirPreview")

---@param text string
---@return mlir.Arguments? arguments
---@return string? unknown_word
local function parse(text)
  local arguments, known = {}, words()
  for start, word in text:gmatch("()(%S+)") do
    local key = word:match("^(%l+)=")
    if vim.list_contains(keys, key) then
      arguments[key] = vim.trim(text:sub(start + #key + 1))
      break
    end
    local value = word:match("=(.*)") or word
    local kind = known[word] or known[value] == key and key
    if not kind then
      return nil, word
    end
    arguments[kind] = value
  end
  return arguments
end

---@param given mlir.PreviewOptions
---@return mlir.PreviewOptions
local function options_in(given)
  local options = { target = given.pipeline and "pipeline" or given.target, pipeline = given.pipeline }
  for _, kind in ipairs(server.preview_kinds()) do
    for _, choice in ipairs(kind.choices) do
      options[choice.id] = given[choice.id]
    end
  end
  return options
end

---@param preview mlir.Preview
---@param arguments mlir.Arguments
---@param overwrite boolean
local function act(preview, arguments, overwrite)
  if arguments.stage and not preview:select(arguments.stage) then
    complain(("no stage `%s`; there are: %s"):format(arguments.stage, table.concat(preview:stage_names(), ", ")))
  end
  if arguments.action == "next" or arguments.action == "previous" then
    preview:step(arguments.action == "next" and 1 or -1)
  elseif arguments.action == "diff" then
    preview:toggle_diff()
  end
  local problem = arguments.save and preview:save(vim.fs.normalize(arguments.save), overwrite)
  if problem then
    complain(problem)
  end
end

--- Opens an inline preview, or closes the one that shows the same.
---@param preview mlir.Preview
---@param options mlir.PreviewOptions
local function toggle(preview, options)
  preview:configure(nil, options, function()
    local twin = preview.view.kind == "inline" and preview:inline_twin()
    if twin then
      twin:close()
      preview:close()
    end
  end)
end

--- The open preview that the arguments are about, unless they ask for another.
---@param arguments mlir.Arguments
---@param options mlir.PreviewOptions
---@return mlir.Preview?
local function addressed(arguments, options)
  local preview = Preview.at_cursor()
  if preview and preview.view and preview.view.buffer == vim.api.nvim_get_current_buf() then
    return preview
  elseif arguments.which == "new" then
    return nil
  elseif not next(arguments) then
    local is_inline = preview and preview.view and preview.view.kind == "inline"
    return preview and is_inline and (preview.options.scope == "op" or preview.stale) and preview or nil
  elseif options.target then
    return preview and preview.options.target == options.target and preview or nil
  end
  return preview or not (arguments.view or options.scope) and Preview.latest() or nil
end

---@param text string
---@param overwrite boolean
function M.run(text, overwrite)
  local arguments, unknown = parse(text)
  if not arguments then
    local has_server = #server.preview_kinds() > 0
    return complain(
      has_server and ("unknown argument `%s`; see :help :MlirPreview"):format(unknown) or server.not_attached
    )
  end
  if arguments.pipeline == "" then
    return vim.ui.input({ prompt = "Pass pipeline: " }, function(passes)
      if passes and vim.trim(passes) ~= "" then
        M.run(text .. passes, overwrite)
      end
    end)
  end

  local buffer, options = vim.api.nvim_get_current_buf(), options_in(arguments)
  if arguments.which == "all" and arguments.action == "close" then
    return vim.iter(Preview.of(buffer)):each(Preview.close)
  end
  local preview = arguments.which ~= "all" and addressed(arguments, options)
  if arguments.action == "close" or (preview and not next(arguments)) then
    return preview and preview:close()
  elseif not preview and not server.client(buffer) then
    return complain(server.not_attached)
  elseif arguments.which == "all" then
    return every_op.toggle(buffer, options)
  elseif not next(arguments) then
    return toggle(Preview.new(buffer, Anchor.at_cursor()), options)
  end

  local shown = preview or Preview.new(buffer, Anchor.at_cursor())
  shown:configure(arguments.view, options, function()
    act(shown, arguments, overwrite)
  end)
end

--- A code lens or code action was chosen.
---@param buffer integer
---@param params mlir.PreviewParams
function M.run_from_server(buffer, params)
  local client = assert(server.client(buffer), "the command came from this client")
  toggle(Preview.new(buffer, Anchor.at(buffer, params.position, client.offset_encoding)), options_in(params))
end

---@param lead string The word being typed.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local candidates = {}
  local key, typed = line:match("%s(%l+)=(.*)$")
  if vim.list_contains(keys, key) then
    local preview = Preview.at_cursor() or Preview.latest()
    local values = key == "save" and vim.fn.getcompletion(typed, "file")
      or key == "stage" and preview and preview:stage_names()
      or {}
    -- Only the last word of a value is replaced.
    local kept = #key + 1 + #typed - #lead
    for _, value in ipairs(values) do
      table.insert(candidates, (key .. "=" .. value):sub(kept + 1))
    end
  else
    candidates = vim.tbl_keys(words())
    for _, name in ipairs(keys) do
      table.insert(candidates, name .. "=")
    end
    table.sort(candidates)
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates)
end

return M
