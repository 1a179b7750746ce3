// what: A kernel sees what the host wrote to a global, reads a constant one, and takes values of several types.
// OUTPUT: 1117.5
memref.global "private" @state : memref<f32> = dense<0.0>
memref.global "private" constant @table : memref<2xf32> = dense<[100.0, 200.0]>
func.func private @sum(%flag: i1, %byte: i8, %lanes: vector<3xf32>, %at: index, %table: memref<2xf32>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %state = memref.get_global @state : memref<f32>
    %old = memref.load %state[] : memref<f32>
    %looked_up = memref.load %table[%at] : memref<2xf32>
    %small = arith.sitofp %byte : i8 to f32
    %total = vector.reduction <add>, %lanes, %old : vector<3xf32> into f32
    %more = arith.addf %small, %looked_up : f32
    %picked = arith.select %flag, %more, %old : f32
    %new = arith.addf %total, %picked : f32
    memref.store %new, %state[] : memref<f32>
    gpu.terminator
  }
  return
}
func.func @main() {
  %state = memref.get_global @state : memref<f32>
  %table = memref.get_global @table : memref<2xf32>
  %start = arith.constant 1000.0 : f32
  memref.store %start, %state[] : memref<f32>
  %flag = arith.constant true
  %byte = arith.constant -3 : i8
  %lanes = arith.constant dense<[0.5, 4.0, 16.0]> : vector<3xf32>
  %c0 = arith.constant 0 : index
  call @sum(%flag, %byte, %lanes, %c0, %table) : (i1, i8, vector<3xf32>, index, memref<2xf32>) -> ()
  %end = memref.load %state[] : memref<f32>
  vector.print %end : f32
  return
}
