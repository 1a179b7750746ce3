func.func private @pause() -> i32

func.func @main() {
  vector.print str "waiting\n"
  %woken = func.call @pause() : () -> i32
  return
}
