// All ranks meet after a call that the file does not define.
func.func private @solve()

func.func @main() {
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  mpi.barrier(%world)
  func.call @solve() : () -> ()
  mpi.barrier(%world)
  mpi.finalize
  return
}
