---@meta
-- The shapes of the `mlir-analyzer/preview` request.

---@class mlir.PreviewOptions
---@field target? string
---@field scope? string
---@field mpi? string
---@field api? string
---@field pipeline? string

---@class mlir.PreviewParams : mlir.PreviewOptions
---@field textDocument lsp.TextDocumentIdentifier
---@field position lsp.Position

---@class mlir.Origin
---@field line integer A line of the stage's text, from 0.
---@field range lsp.Range The source that it came from.

---@class mlir.Stage
---@field name string
---@field language "mlir"|"llvm"|"spirv"|"text"
---@field text string
---@field sourceMap mlir.Origin[]
---@field unchanged boolean

---@class mlir.Refusal
---@field message string
---@field range? lsp.Range
---@field broken boolean The text has errors, rather than being unsupported.

---@class mlir.PreviewResult
---@field target string
---@field title string
---@field scope string
---@field range lsp.Range
---@field mpi? string
---@field api? string
---@field stages mlir.Stage[]
---@field defaultStage integer From 0.
---@field refusal? mlir.Refusal
