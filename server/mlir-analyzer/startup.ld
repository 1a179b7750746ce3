/* Puts side by side the code that every start runs: LLVM's static constructors, the command-line options that they
   make, and the registration of dialects. It comes from a thousand object files, and Linux maps 64 kB or more around
   each page that is touched, so left in place it costs each process 30 MiB. */
SECTIONS {
  .text.startup : {
    *(.text.startup .text.startup.*)
    *(.text._ZN4llvm2cl* .text._ZNK4llvm2cl* .text._ZNSt17_Function_handler*2cl3opt*)
    *(.text._Z*15DialectRegistry* .text._Z*16DialectExtension*)
  }
} INSERT AFTER .text;
