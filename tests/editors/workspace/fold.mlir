// RUN: mlir-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @square
// CHECK-SAME: %[[X:.*]]: i32
// CHECK-NEXT: %[[SQUARE:.*]] = arith.muli %[[X]], %[[X]]
// CHECK-NEXT: return %[[SQUARE]]
func.func @square(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %same = arith.addi %x, %zero : i32
  %square = arith.muli %same, %x : i32
  return %square : i32
}
