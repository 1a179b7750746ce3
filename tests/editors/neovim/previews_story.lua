-- Previews are readable and never mislead, and typed text is as the formatter wants it.
local support = require("support")

local step, wait_for, expect, told = support.step, support.wait_for, support.expect, support.told
local go_to, inline, split, type_keys = support.go_to, support.inline, support.split, support.type_keys

---@param path string
local function open(path)
  vim.cmd("silent! only")
  vim.cmd.edit({ path, bang = true })
  support.wait_for_server()
end

---@param name string
local function open_example(name)
  vim.fn.writefile(vim.fn.readfile(vim.fs.joinpath(vim.env.EXAMPLES, name)), name)
  open(name)
end

---@param count integer
local function expect_inline_previews(count)
  wait_for(count .. " inline previews", function()
    return #support.marks(0, "mlir-analyzer.inline") == count
  end)
end

---@param ... string
---@return string[]
local function barriers_in(...)
  local text = ""
  for _, name in ipairs({ ... }) do
    text = text .. ("func.func @N(%N: !mpi.comm) {\n  mpi.barrier(%N)\n  return\n}\n"):gsub("N", name)
  end
  return vim.split(text, "\n", { trimempty = true })
end

step("a program typed key by key passes `fmt --check`", function()
  open("typed.ttir")
  type_keys(
    "ifunc.func @main(%c: i1) {<CR>mpi.init<CR>scf.if %c {<CR>%a = arith.constant 1 : i4<CR>} else {<CR>}<CR>"
      .. "cf.br ^end<CR>^end:<CR>mpi.finalize<CR>return<CR>}<Esc>"
  )
  vim.cmd("silent write")
  assert(vim.fn.getline(4) == "    %a = arith.constant 1 : i4", support.text_of(0))
  assert(vim.system({ "mlir-analyzer", "fmt", "--check", "typed.ttir" }):wait().code == 0, support.text_of(0))
end)

step("an op's preview wraps, names its choices, and can show MLIR's own passes", function()
  open_example("ring.mlir")
  go_to("mpi.send")
  vim.cmd.MlirPreview()
  expect(inline, "stage 1/3: MPI calls · MPICH · Ours")
  expect(inline, "-> i32")
  for row in inline():gmatch("│[^\n]*") do
    assert(vim.fn.strdisplaywidth(vim.trim(row)) + 4 <= vim.o.columns, row)
  end
  vim.cmd.MlirPreview("new split upstream")
  expect(split, "UPSTREAM")
  expect(inline, "Ours")
  vim.cmd.MlirPreview("all close")
end)

step("a half-typed op leaves the last good result and its stage, which is not saved unasked", function()
  go_to("mpi.send")
  vim.cmd.MlirPreview("split stage=2")
  expect(split, "2/3")
  for _, keys in ipairs({ "ompi.", "Abar", "Arier(" }) do
    type_keys(keys)
    expect(split, "stale")
    assert(split():find("2/3") and split():find("MPI_Send"), split())
  end
  vim.cmd.MlirPreview("save=stale.mlir")
  expect(told, "this preview is stale")
  assert(not vim.uv.fs_stat("stale.mlir"))
  type_keys("A%world)")
  expect(split, "stale", false)
  assert(split():find("2/3") and split():find("MPI_Barrier"), split())
end)

step("a diff names its pass, and a second split leaves the first", function()
  local pass = vim.fn.getcompletion("MlirPreview stage=", "cmdline")[2]:match("=(.*)")
  vim.cmd.MlirPreview("diff")
  expect(split, "changes by " .. pass)
  assert(vim.wo[support.split_window()].wrap)
  vim.cmd.MlirPreview("split pipeline=cse")
  wait_for("a third window", function()
    return #vim.api.nvim_list_wins() == 3
  end)
  vim.cmd.MlirPreview("all close")
end)

step("a preview keeps to its function when the file changes on disk or is pasted over", function()
  vim.fn.writefile(barriers_in("alpha", "beta"), "two.mlir")
  open("two.mlir")
  go_to("mpi.barrier(%beta")
  vim.cmd.MlirPreview()
  expect(inline, "@beta")
  vim.fn.writefile(barriers_in("beta", "gamma", "alpha"), "two.mlir")
  vim.uv.fs_utime("two.mlir", 1, 1)
  vim.cmd("silent checktime")
  expect(inline, "under mpi.barrier(%beta)")
  assert(vim.fn.line("$") == 12)

  vim.api.nvim_buf_set_lines(0, 0, -1, true, barriers_in("alpha", "delta"))
  expect(inline, "no longer in the file")
  expect(inline, "@beta")
  vim.fn.setreg("p", barriers_in("alpha", "delta", "beta"))
  type_keys('ggVG"pp')
  expect(inline, "stale", false)
  expect(inline, "under mpi.barrier(%beta)")
end)

step("one command opens a preview under every op, and closes them again", function()
  open_example("deadlock.mlir")
  go_to("%tag")
  vim.cmd.MlirPreview("all")
  expect_inline_previews(7)
  vim.cmd.MlirPreview("all openmpi")
  expect(inline, "MPICH", false)
  vim.cmd.MlirPreview("all")
  expect_inline_previews(0)
end)

step("the timeline fits eight ranks, and is stale while a call is broken", function()
  vim.cmd.MlirPreview("mpi-timeline ranks=8")
  expect(split, "rank 7 is stuck")
  for _, line in ipairs(vim.fn.getbufline(vim.fn.winbufnr(support.split_window()), 1, "$")) do
    assert(#line <= vim.o.columns, line)
  end
  go_to("(%mine, %tag")
  type_keys("x")
  expect(split, "stale")
  expect(split, "deadlock")
  vim.cmd.MlirPreview("all close")
end)

step("a schedule has colour", function()
  open_example("sair-matmul.mlir")
  go_to("sair.program")
  vim.cmd.MlirPreview("sair-schedule")
  expect(inline, "for tile")
  assert(vim.inspect(support.marks(0, "mlir-analyzer.inline")):find("mlirScheduleKeyword"))
end)
