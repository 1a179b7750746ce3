module {
  func.func @sum(%cells: memref<?xf32>, %count: index) -> f32 {
    %first = arith.constant 0 : index
    %step = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %sum = scf.for %index = %first to %count step %step iter_args(%so_far = %zero) -> (f32) {
      %cell = memref.load %cells[%index] : memref<?xf32>
      %next = arith.addf %so_far, %cell : f32
      memref.store %next, %cells[%index] : memref<?xf32>
      %root = math.sqrt %next : f32
      scf.yield %next : f32
    }
    %world = mpi.comm_world : !mpi.comm
    mpi.barrier(%world)
    return %sum : f32
  }
}
