// What MLIR's C API cannot do for a module: carry `external_resources` from the parser to the printers, and name the
// text that it parses.

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Utils.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

// Bytecode is read only from a buffer that is aligned as strictly as the blobs in it.
static constexpr uint64_t bufferAlignment = 4096;

extern "C" FallbackAsmResourceMap *mlirAnalyzerResourcesCreate() { return new FallbackAsmResourceMap; }

extern "C" void mlirAnalyzerResourcesDestroy(FallbackAsmResourceMap *resources) { delete resources; }

extern "C" MlirOperation mlirAnalyzerParse(MlirContext context, MlirStringRef input, MlirStringRef name,
                                           FallbackAsmResourceMap *resources) {
  auto buffer =
      llvm::WritableMemoryBuffer::getNewUninitMemBuffer(input.length, unwrap(name), llvm::Align(bufferAlignment));
  if (!buffer)
    return {nullptr};
  llvm::copy(unwrap(input), buffer->getBufferStart());
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(buffer), SMLoc());
  ParserConfig config(unwrap(context), /*verifyAfterParse=*/true, resources);
  return wrap(parseSourceFile<ModuleOp>(sources, config).release().getOperation());
}

// Replaces the locations that the parser made up for the text called `name`. An op gets that of the op around it, since
// LLVM wants a location on each call in a function that has one.
extern "C" void mlirAnalyzerForgetPositions(MlirOperation root, MlirStringRef name) {
  Location unknown = UnknownLoc::get(unwrap(root)->getContext());
  auto isPosition = [&](Location location) {
    auto place = dyn_cast<FileLineColRange>(location);
    return place && place.getFilename() == unwrap(name);
  };
  unwrap(root)->walk<WalkOrder::PreOrder>([&](Operation *op) {
    Operation *parent = op->getParentOp();
    if (isPosition(op->getLoc()))
      op->setLoc(parent && !isa<ModuleOp>(parent) ? parent->getLoc() : unknown);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          if (isPosition(argument.getLoc()))
            argument.setLoc(unknown);
  });
}

// `Printing` of module.rs.
struct Printing {
  bool generic, localScope, skipRegions, valueUsers, uniqueIds, prettyLocations;
  int64_t maxElements, maxResourceBytes, maxDecimalElements;
};

extern "C" void mlirAnalyzerPrint(MlirOperation root, FallbackAsmResourceMap *resources, bool withLocations,
                                  const Printing *printing, MlirStringCallback callback, void *state) {
  mlir::detail::CallbackOstream stream(callback, state);
  OpPrintingFlags flags;
  flags.enableDebugInfo(withLocations, printing->prettyLocations)
      .printGenericOpForm(printing->generic)
      .useLocalScope(printing->localScope)
      .skipRegions(printing->skipRegions)
      .printValueUsers(printing->valueUsers)
      .printUniqueSSAIDs(printing->uniqueIds)
      .printLargeElementsAttrWithHex(printing->maxDecimalElements);
  if (printing->maxElements >= 0)
    flags.elideLargeElementsAttrs(printing->maxElements);
  if (printing->maxResourceBytes >= 0)
    flags.elideLargeResourceString(printing->maxResourceBytes);
  AsmState printer(unwrap(root), flags, nullptr, resources);
  unwrap(root)->print(stream, printer);
}

extern "C" bool mlirAnalyzerWriteBytecode(MlirOperation root, FallbackAsmResourceMap *resources,
                                          MlirStringCallback callback, void *state) {
  mlir::detail::CallbackOstream stream(callback, state);
  return succeeded(writeBytecodeToFile(unwrap(root), stream, BytecodeWriterConfig(*resources)));
}
