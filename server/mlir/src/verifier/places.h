// Locations that are offsets in the text being verified.
//
// For each op, MLIR's parser works out a line and a column and enters them in the context's hash table. On a long text
// that is a fifth of its time, and grows faster than the text. A place is in no table.

#pragma once

#include "mlir/IR/Location.h"
#include <optional>

namespace analyzer {

// While this lives, what this thread parses of `text` gets places.
class Placing {
public:
  Placing(mlir::MLIRContext *context, llvm::StringRef text);
  Placing(const Placing &) = delete;
  ~Placing();

  // None if `at` is in another text.
  std::optional<mlir::Location> place(llvm::SMLoc at) const;

private:
  mlir::Dialect *dialect;
  llvm::StringRef text;
};

std::optional<uint32_t> offsetOfPlaceIn(mlir::Location location);

} // namespace analyzer
