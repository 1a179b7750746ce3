// Pi, as the area under 4 / (1 + x^2). Each rank has a kernel measure its share of the strips.
//
//   mlir-analyzer run --ranks 4 examples/pi.mlir

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %blocks = arith.constant 16 : index
  %threads = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %root = arith.constant 0 : i32

  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32

  %areas = memref.alloca() : memref<16xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %strips_each = arith.constant 1024 : i32
    %half = arith.constant 0.5 : f32
    %one = arith.constant 1.0 : f32
    %four = arith.constant 4.0 : f32
    %id = gpu.global_id x
    %own = arith.index_cast %id : index to i32
    %first = arith.muli %rank, %strips_each : i32
    %strip = arith.addi %first, %own : i32
    %strips = arith.muli %size, %strips_each : i32
    %count = arith.sitofp %strips : i32 to f32
    %left = arith.sitofp %strip : i32 to f32
    %middle = arith.addf %left, %half : f32
    %x = arith.divf %middle, %count : f32
    %denominator = math.fma %x, %x, %one : f32
    %height = arith.divf %four, %denominator : f32
    %area = arith.divf %height, %count : f32
    %sum = gpu.all_reduce add %area uniform {} : (f32) -> f32
    memref.store %sum, %areas[%bx] : memref<16xf32>
    gpu.terminator
  }

  %all = vector.load %areas[%c0] : memref<16xf32>, vector<16xf32>
  %share = vector.reduction <add>, %all, %zero : vector<16xf32> into f32
  %total = memref.alloca() : memref<f32>
  memref.store %share, %total[] : memref<f32>
  mpi.allreduce(%total, %total, MPI_SUM, %world) : memref<f32>, memref<f32>
  %is_root = arith.cmpi eq, %rank, %root : i32
  scf.if %is_root {
    %pi = memref.load %total[] : memref<f32>
    vector.print %pi : f32
  }
  mpi.finalize
  return
}
