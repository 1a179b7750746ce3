-- What a user does and sees in Neovim.
local M = {}

local patience_ms = tonumber(vim.env.PATIENCE_MS) or 90000

local notices = {}
vim.notify = function(message)
  table.insert(notices, message)
end

function M.step(name, run)
  run()
  io.write("ok  neovim: ", name, "\n")
end

function M.wait_for(what, condition)
  assert(
    vim.wait(patience_ms, condition, 20),
    "timed out waiting for " .. what .. "; notices: " .. vim.inspect(notices)
  )
end

--- Waits until `read()` has the text, or with `present` false, lacks it.
function M.expect(read, text, present)
  local found = vim.wait(patience_ms, function()
    return (read():find(text, 1, true) ~= nil) == (present ~= false)
  end, 20)
  assert(
    found,
    ("expected %s%q in:\n%s\n%s"):format(present == false and "no " or "", text, read(), vim.inspect(notices))
  )
end

function M.text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n")
end

function M.go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text, "c") > 0, text .. " is not in the buffer")
  vim.api.nvim_exec_autocmds("CursorMoved", { buffer = 0 })
end

--- Types key by key, with a pause after each in which the server answers. Insert mode ends with the keys.
---@param keys string
function M.type_keys(keys)
  local listener = vim.on_key(function()
    vim.wait(10)
  end)
  vim.o.showmode = false
  vim.api.nvim_feedkeys(vim.keycode(keys), "tx", false)
  vim.on_key(nil, listener)
end

function M.replace(old, new)
  M.go_to(old)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  vim.api.nvim_buf_set_text(0, row - 1, column, row - 1, column + #old, { new })
end

function M.marks(buffer, namespace)
  return vim.api.nvim_buf_get_extmarks(buffer, vim.api.nvim_create_namespace(namespace), 0, -1, { details = true })
end

--- The inline previews, each after the source line that it is under.
function M.inline()
  local text = ""
  for _, mark in ipairs(M.marks(0, "mlir-analyzer.inline")) do
    text = text .. "under " .. vim.trim(vim.fn.getline(mark[2] + 1))
    for _, pieces in ipairs(mark[4].virt_lines) do
      text = text .. "\n"
      for _, piece in ipairs(pieces) do
        text = text .. piece[1]
      end
    end
  end
  return text
end

function M.wait_for_server()
  M.wait_for("the server", function()
    return #vim.lsp.get_clients({ bufnr = 0 }) == 1
  end)
end

---@return lsp.CodeLens[]
function M.lenses()
  return vim.tbl_map(function(found)
    return found.lens or found
  end, vim.lsp.codelens.get(vim.lsp.codelens.enable and { bufnr = 0 } or 0))
end

function M.click_lens(title)
  local lens
  M.wait_for("the lens " .. title, function()
    lens = vim.iter(M.lenses()):find(function(found)
      return found.command.title == title
    end)
    return lens ~= nil
  end)
  vim.lsp.get_clients({ bufnr = 0 })[1]:exec_cmd(lens.command, { bufnr = vim.fn.bufnr() })
end

function M.window_of(filetype)
  return vim.iter(vim.api.nvim_list_wins()):find(function(window)
    return vim.bo[vim.api.nvim_win_get_buf(window)].filetype == filetype
  end)
end

function M.split_window()
  return M.window_of("mlir-preview")
end

--- The heading and the text of the window with that filetype.
function M.shown_in(filetype)
  local window = M.window_of(filetype)
  return window and vim.wo[window].winbar .. "\n" .. M.text_of(vim.api.nvim_win_get_buf(window)) or ""
end

function M.split()
  return M.shown_in("mlir-preview")
end

function M.lit(buffer)
  local namespaces = vim.tbl_filter(function(name)
    return vim.startswith(name, "mlir-analyzer.matches")
  end, vim.tbl_keys(vim.api.nvim_get_namespaces()))
  local marks = vim.tbl_map(function(name)
    return M.marks(buffer, name)
  end, namespaces)
  return vim.iter(marks):flatten():fold("", function(text, mark)
    return text .. vim.fn.getbufoneline(buffer, mark[2] + 1) .. "\n"
  end)
end

function M.told()
  return table.concat(notices, "\n")
end

function M.errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

function M.choose_code_action(pattern)
  local offered
  vim.ui.select = function(items, options, choose)
    offered = vim.tbl_map(options.format_item, items)
    choose(vim.iter(items):find(function(item)
      return item.action.title:find(pattern)
    end))
  end
  vim.lsp.buf.code_action()
  M.wait_for("code actions", function()
    return offered ~= nil
  end)
  assert(
    vim.iter(offered):any(function(title)
      return title:find(pattern)
    end),
    vim.inspect(offered)
  )
end

function M.health()
  vim.cmd.checkhealth("mlir-analyzer")
  M.expect(function()
    return M.text_of(0)
  end, "mlir-analyzer ~")
  local report = M.text_of(0)
  vim.cmd.bwipeout()
  return report
end

return M
