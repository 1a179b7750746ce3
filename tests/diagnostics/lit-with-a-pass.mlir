// RUN: mlir-opt %s --convert-to-llvm --verify-diagnostics --split-input-file="// ==="

// expected-error @below {{the pass may say this}}
func.func private @declared()

// ===

func.func private @declared()
