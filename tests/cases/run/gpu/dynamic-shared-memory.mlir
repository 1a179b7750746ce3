// what: Views of different types into dynamic shared memory, two of which overlap.
// KERNEL: main_kernel
// GRID: 1 1 1
// BLOCK: 4 1 1
// ARG: f32[4] = 2.5 -4 -3.5 0.5
// ARG: i32[4] = -1
// OUTPUT: 1 = 16179 -16238 -16207 16464
!bytes = memref<?xi8, #gpu.address_space<workgroup>>
!floats = memref<4xf32, #gpu.address_space<workgroup>>
!halves = memref<8xi16, #gpu.address_space<workgroup>>
!longs = memref<4xi64, #gpu.address_space<workgroup>>
func.func @main(%in: memref<4xf32>, %out: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %size = arith.constant 48 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) dynamic_shared_memory_size %size {
    %bytes = gpu.dynamic_shared_memory : !bytes
    %floats = memref.view %bytes[%c0][] : !bytes to !floats
    %halves = memref.view %bytes[%c0][] : !bytes to !halves
    %longs = memref.view %bytes[%c16][] : !bytes to !longs
    %v = memref.load %in[%t] : memref<4xf32>
    memref.store %v, %floats[%t] : !floats
    %length = memref.dim %bytes, %c0 : !bytes
    %tag = arith.addi %t, %length : index
    %wide = arith.index_cast %tag : index to i64
    memref.store %wide, %longs[%t] : !longs
    gpu.barrier
    %other = affine.apply affine_map<(d0) -> (3 - d0)>(%t)
    %upper = affine.apply affine_map<(d0) -> (d0 * 2 + 1)>(%other)
    %half = memref.load %halves[%upper] : !halves
    %long = memref.load %longs[%other] : !longs
    %a = arith.extsi %half : i16 to i32
    %b = arith.trunci %long : i64 to i32
    %sum = arith.addi %a, %b : i32
    memref.store %sum, %out[%t] : memref<4xi32>
    gpu.terminator
  }
  return
}
