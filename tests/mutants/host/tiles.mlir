// Sums a grid tile by tile, through views, vectors and a table.
// SWAP: %c0 %c1 %c2 %c4
// SWAP: %c8 %c12
// SWAP: %top %left %row

!grid = memref<8x12xi32>
!tile = memref<?x?xi32, strided<[12, 1], offset: ?>>

memref.global "private" constant @corners : memref<2xindex> = dense<[0, 95]>

func.func @main() {
  %c0 = arith.constant 0 : index // KEEP
  %c1 = arith.constant 1 : index // KEEP
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c12 = arith.constant 12 : index
  %one = arith.constant 1 : i32
  %grid = memref.alloc() : !grid
  linalg.fill ins(%one : i32) outs(%grid : !grid)
  scf.for %top = %c0 to %c8 step %c2 {
    scf.for %left = %c0 to %c12 step %c4 {
      %tile = memref.subview %grid[%top, %left] [%c2, %c4] [1, 1] : !grid to !tile
      scf.for %row = %c0 to %c2 step %c1 {
        %four = vector.load %tile[%row, %c0] : !tile, vector<4xi32>
        %sum = vector.reduction <add>, %four : vector<4xi32> into i32
        memref.store %sum, %tile[%row, %c1] : !tile
      }
    }
  }
  %count = arith.muli %c8, %c12 : index
  %flat = memref.reinterpret_cast %grid to offset: [0], sizes: [%count], strides: [1] : !grid to memref<?xi32>
  %corners = memref.get_global @corners : memref<2xindex>
  scf.for %k = %c0 to %c2 step %c1 {
    %at = memref.load %corners[%k] : memref<2xindex>
    %cell = memref.load %flat[%at] : memref<?xi32>
    vector.print %cell : i32
  }
  return
}
