; SYNTAX TEST "source.mlir-analyzer-llvm"

   %1 = call i32 @MPI_Init(ptr null) ; why
;  ^^ variable.other.llvm
;       ^^^^ keyword.other.llvm
;            ^^^ support.type.llvm
;                ^^^^^^^^^ entity.name.function.llvm
;                              ^^^^ constant.language.llvm
;                                    ^^^^^ comment.line.semicolon.llvm
