-- A project's tool runs after a yes, and no longer once that is withdrawn.
local user = require("support")

local tool = vim.fs.joinpath(vim.fn.getcwd(), "build/bin/acme-opt")
vim.fn.mkdir("build/bin", "p")
vim.fn.mkdir(".git")
assert(vim.uv.fs_copyfile(vim.fs.joinpath(vim.env.EXAMPLES, "../tests/editors/acme-opt"), tool))
vim.fn.writefile({ "// RUN: acme-opt %s", "acme.bad" }, "acme.mlir")

local shown, answer = "", nil
vim.ui.select = function(items, options, choose)
  local labels = vim.tbl_map(options.format_item, items)
  shown = options.prompt .. "\n" .. table.concat(labels, "\n")
  answer = function(label)
    for index, item in ipairs(items) do
      if vim.startswith(labels[index], label) then
        return choose(item, index)
      end
    end
    error(label .. " is not offered: " .. shown)
  end
end

local function question()
  return shown
end

local function messages()
  return vim.inspect(user.errors())
end

user.step("asks before it runs the tool of a RUN line", function()
  vim.cmd.edit("acme.mlir")
  user.expect(question, "Allow " .. tool .. " to run")
  assert(not vim.uv.fs_stat(tool .. ".ran"))
end)

user.step("shows the tool's error after a yes", function()
  assert(answer)("Allow")
  user.expect(messages, "a bad op (acme-opt)")
end)

user.step("withdraws the yes", function()
  vim.cmd.MlirTools()
  user.expect(question, "Withdraw " .. tool)
  assert(answer)("Withdraw")
  user.expect(messages, "a bad op", false)
end)
