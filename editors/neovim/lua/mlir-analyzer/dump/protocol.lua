---@meta
-- The shapes of the requests about pass dumps.

---@class mlir.DumpCommand : lsp.TextDocumentPositionParams
---@field show "diff"|"history"|"test"

---@class mlir.DumpPasses
---@field passes { title: string, summary: string, unchanged: boolean, range: lsp.Range }[]
---@field unchanged lsp.Range[] Each run of passes that changed nothing.

---@class mlir.HistoryEvent
---@field kind string
---@field text string
---@field position lsp.Position
---@field stage? integer In a preview, from 0.

---@class mlir.History
---@field title string
---@field events mlir.HistoryEvent[]
