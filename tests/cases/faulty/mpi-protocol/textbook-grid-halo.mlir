// what: A 2-D process grid exchanges rows and strided columns with its neighbours. The west receive uses the tag of the other direction.
// RANKS: 6

func.func private @report(i64) attributes {mlir_analyzer.no_mpi}

func.func @main() -> i32 {
  %c3_i32 = arith.constant 3 : i32
  %c1_i32 = arith.constant 1 : i32
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  %c2_i32 = arith.constant 2 : i32
  %c0_i32 = arith.constant 0 : i32
  %c2 = arith.constant 2 : index
  %c10_i32 = arith.constant 10 : i32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %x = arith.remsi %rank, %c3_i32 : i32
  %y = arith.divsi %rank, %c3_i32 : i32
  %rows = arith.divsi %size, %c3_i32 : i32
  %u = memref.alloc() : memref<6x6xi32>
  linalg.fill ins(%rank : i32) outs(%u : memref<6x6xi32>)
  %0 = arith.muli %y, %c3_i32 : i32
  %1 = arith.addi %x, %c1_i32 : i32
  %2 = arith.remsi %1, %c3_i32 : i32
  %east = arith.addi %0, %2 : i32
  %3 = arith.muli %y, %c3_i32 : i32
  %4 = arith.addi %x, %c3_i32 : i32
  %5 = arith.subi %4, %c1_i32 : i32
  %6 = arith.remsi %5, %c3_i32 : i32
  %west = arith.addi %3, %6 : i32
  %7 = arith.addi %y, %c1_i32 : i32
  %8 = arith.remsi %7, %rows : i32
  %9 = arith.muli %8, %c3_i32 : i32
  %south = arith.addi %9, %x : i32
  %10 = arith.addi %y, %rows : i32
  %11 = arith.subi %10, %c1_i32 : i32
  %12 = arith.remsi %11, %rows : i32
  %13 = arith.muli %12, %c3_i32 : i32
  %north = arith.addi %13, %x : i32
  scf.for %step = %c0 to %c3 step %c1 {
    %14 = memref.subview %u[1, 0] [4, 1] [1, 1] : memref<6x6xi32> to memref<4xi32, strided<[6], offset: 6>>
    %a = mpi.irecv(%14, %c1_i32, %west, %world) : memref<4xi32, strided<[6], offset: 6>>, i32, i32 -> !mpi.request // FAULT
    %15 = memref.subview %u[1, 5] [4, 1] [1, 1] : memref<6x6xi32> to memref<4xi32, strided<[6], offset: 11>>
    %b = mpi.irecv(%15, %c1_i32, %east, %world) : memref<4xi32, strided<[6], offset: 11>>, i32, i32 -> !mpi.request
    %16 = memref.subview %u[0, 1] [1, 4] [1, 1] : memref<6x6xi32> to memref<4xi32, strided<[1], offset: 1>>
    %c = mpi.irecv(%16, %c2_i32, %north, %world) : memref<4xi32, strided<[1], offset: 1>>, i32, i32 -> !mpi.request
    %17 = memref.subview %u[5, 1] [1, 4] [1, 1] : memref<6x6xi32> to memref<4xi32, strided<[1], offset: 31>>
    %d = mpi.irecv(%17, %c3_i32, %south, %world) : memref<4xi32, strided<[1], offset: 31>>, i32, i32 -> !mpi.request
    %18 = memref.subview %u[1, 4] [4, 1] [1, 1] : memref<6x6xi32> to memref<4xi32, strided<[6], offset: 10>>
    mpi.send(%18, %c0_i32, %east, %world) : memref<4xi32, strided<[6], offset: 10>>, i32, i32 // FAULT
    %19 = memref.subview %u[1, 1] [4, 1] [1, 1] : memref<6x6xi32> to memref<4xi32, strided<[6], offset: 7>>
    mpi.send(%19, %c1_i32, %west, %world) : memref<4xi32, strided<[6], offset: 7>>, i32, i32
    %20 = memref.subview %u[4, 1] [1, 4] [1, 1] : memref<6x6xi32> to memref<4xi32, strided<[1], offset: 25>>
    mpi.send(%20, %c2_i32, %south, %world) : memref<4xi32, strided<[1], offset: 25>>, i32, i32
    %21 = memref.subview %u[1, 1] [1, 4] [1, 1] : memref<6x6xi32> to memref<4xi32, strided<[1], offset: 7>>
    mpi.send(%21, %c3_i32, %north, %world) : memref<4xi32, strided<[1], offset: 7>>, i32, i32
    %22 = memref.load %u[%c2, %c2] : memref<6x6xi32>
    %23 = memref.load %u[%c3, %c3] : memref<6x6xi32>
    %24 = arith.addi %22, %23 : i32
    memref.store %24, %u[%c2, %c2] : memref<6x6xi32>
    mpi.wait(%a) : !mpi.request // FAULT
    mpi.wait(%b) : !mpi.request
    mpi.wait(%c) : !mpi.request
    mpi.wait(%d) : !mpi.request
  }
  %25 = memref.load %u[%c1, %c0] : memref<6x6xi32>
  %26 = memref.load %u[%c0, %c1] : memref<6x6xi32>
  %27 = arith.muli %c10_i32, %26 : i32
  %28 = arith.addi %25, %27 : i32
  %29 = arith.extsi %28 : i32 to i64
  func.call @report(%29) : (i64) -> ()
  mpi.finalize
  return %c0_i32 : i32
}
