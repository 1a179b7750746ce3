-- Running programs in real Neovim: a fault, its repair, a hang, and a run that is stopped.
local support = require("support")
local step, expect, click, window_of = support.step, support.expect, support.click_lens, support.window_of

local function text_in(filetype)
  return function()
    return support.shown_in(filetype)
  end
end
local printed, timeline = text_in("mlir-run"), text_in("mlir-run-timeline")

local function faults()
  local found = vim.diagnostic.get(0, { namespace = vim.api.nvim_create_namespace("mlir-analyzer.run") })
  return vim.iter(found):fold("", function(text, it)
    return text .. ("%d: [%s]\n"):format(it.lnum + 1, vim.fn.getline(it.lnum + 1):sub(it.col + 1, it.end_col))
  end)
end

local function open(file)
  vim.cmd.only({ mods = { silent = true } })
  vim.cmd("silent edit " .. vim.fn.fnameescape(file))
  support.wait_for_server()
end

step("the lens runs a file of any name, and its fault is a diagnostic", function()
  local name = "$(over); %{run}.mlir"
  assert(os.rename("overrun.mlir", name))
  open(name)
  click("▷ Run")
  expect(faults, "13: [memref.store]")
  expect(printed, "0\n1\n2\n3\n")
end)

step("an edit clears it, and the unsaved text is what runs", function()
  support.replace("%size, %one", "%size, %zero")
  expect(faults, "13", false)
  vim.cmd.MlirRun("unchecked")
  expect(printed, "0\n1\n2\ntime: program")
  assert(vim.bo.modified)
end)

step("a hang opens the timeline of the run", function()
  open("exchange.mlir")
  vim.ui.input = function(_, answer)
    answer("2")
  end
  click("Run on ranks…")
  expect(timeline, "The run with 2 ranks hangs")
  expect(faults, "17: [mpi.recv]")
  vim.api.nvim_set_current_win(window_of("mlir-run-timeline"))
  support.go_to("STUCK")
  support.type_keys("<CR>")
  assert(vim.fn.line(".") == 17 and vim.bo.filetype == "mlir")
  support.replace("greets", "calls")
  expect(timeline, "stale")
end)

step("a lens says how far the check got, leads there, and follows an edit", function()
  open("solver.mlir")
  click("◐ checked up to line 8")
  assert(vim.fn.line(".") == 8)
  expect(text_in("markdown"), "checked up to line 8")
  support.replace("func.call", "// func.call")
  expect(function()
    return vim.inspect(support.lenses())
  end, "✓ no deadlock")
end)

step("output streams, and the run can be stopped", function()
  open("endless.mlir")
  vim.cmd.MlirRun("ranks=0")
  expect(support.told, "not a number of ranks")
  vim.cmd.MlirRun()
  expect(printed, "waiting")
  local job = vim.bo[vim.api.nvim_win_get_buf(window_of("mlir-run"))].channel
  assert(vim.fn.jobwait({ job }, 0)[1] == -1, "it has ended by itself")
  vim.cmd.MlirRun("stop")
  support.wait_for("its end", function()
    return vim.fn.jobwait({ job }, 0)[1] ~= -1
  end)
end)

step("a function is timed", function()
  open(vim.env.EXAMPLES .. "/sair-matmul.mlir")
  click("Time this function")
  expect(printed, "@scaled_product: ")
  open("endless.mlir")
  vim.cmd.MlirRun("time")
  expect(support.told, "put the cursor in a function")
end)
