//! Functions without a body. One may make any MPI call, unless its declaration rules that out.

use ir::views::{FunctionLike, Signature};
use ir::{Attr, Type};
use program::Action;

use super::Step;
use crate::rules::misspelt_mark::NO_MPI;

/// Symbols that the linker finds in the C library, MLIR's runner library or MPI, by their signatures. In these, `i` is
/// an integer, `f` a float, `p` a pointer or a memref, and `*` any further inputs. A declaration with another
/// signature is of some other function.
const RETURNING: [(&str, &str); 15] = [
    ("p*>i", "printf fprintf"),
    ("p>i", "puts fflush time"),
    ("i>i", "putchar sleep usleep"),
    ("i>p", "malloc"),
    ("ii>p", "calloc"),
    ("ppi>p", "memcpy"),
    ("pii>p", "memset"),
    (">i", "rand clock"),
    (">f", "rtclock MPI_Wtime"),
    ("f>f", "sqrt exp log sin cos"),
    ("ff>f", "pow"),
    ("i>", "srand printI64 printU64"),
    ("f>", "printF16 printBF16 printF32 printF64 printFlops"),
    (">", "printOpen printClose printComma printNewline"),
    (
        "p>",
        "free printString printMemrefI8 printMemrefI16 printMemrefI32 printMemrefI64 printMemrefInd printMemrefF16 \
         printMemrefBF16 printMemrefF32 printMemrefF64 printMemrefC32 printMemrefC64",
    ),
];
const HALTING: [(&str, &str); 5] = [
    ("i>", "exit _exit _Exit quick_exit"),
    (">", "abort"),
    ("ppip>", "__assert_fail"),
    ("ii>i", "MPI_Abort"),
    ("pi>i", "MPI_Abort"),
];

pub(super) fn action(declaration: FunctionLike<'_>) -> Action<Step> {
    if is_among(declaration, &HALTING) {
        Action::Halt
    } else if is_among(declaration, &RETURNING) {
        Action::Other
    } else if is_marked(declaration) || touches_no_state(declaration) {
        Action::Dialect(Step::External { may_communicate: false })
    } else if is_of_mpi(declaration) {
        Action::Opaque
    } else {
        Action::Dialect(Step::External { may_communicate: true })
    }
}

/// Also as Fortran spells it.
fn is_of_mpi(declaration: FunctionLike<'_>) -> bool {
    declaration.name().is_some_and(|name| ["MPI_", "PMPI_", "MPIX_", "mpi_"].iter().any(|it| name.starts_with(it)))
}

fn is_marked(declaration: FunctionLike<'_>) -> bool {
    declaration.op.attr(NO_MPI).is_some_and(|mark| mark.integer() != Some(0))
}

/// Every MPI call changes the library's state, which a function cannot do if it writes only through its arguments.
fn touches_no_state(declaration: FunctionLike<'_>) -> bool {
    let leaves_alone = |effects: &Attr, memory| {
        effects.parameter(memory).is_some_and(|access| matches!(access.keyword(), Some("none" | "read")))
    };
    let effects = declaration.op.attr("memory_effects");
    declaration.op.attr("llvm.readnone").is_some()
        || effects.is_some_and(|effects| leaves_alone(&effects, "other") && leaves_alone(&effects, "inaccessibleMem"))
}

fn is_among(declaration: FunctionLike<'_>, table: &[(&str, &str)]) -> bool {
    let has_name = |names: &str| names.split(' ').any(|name| Some(name) == declaration.name());
    let fits = |pattern: &str| {
        let Some(Signature { inputs, results, .. }) = declaration.signature() else { return false };
        let spelled: String = inputs.iter().map(class).chain(['>']).chain(results.iter().map(class)).collect();
        match pattern.split_once('*') {
            Some((start, end)) => spelled.starts_with(start) && spelled.ends_with(end),
            None => spelled == pattern,
        }
    };
    table.iter().any(|(pattern, names)| has_name(names) && fits(pattern))
}

fn class(ty: &Type) -> char {
    match ty {
        _ if ty.arithmetic_width().is_some() => 'i',
        _ if ty.float_width().is_some() => 'f',
        _ if ty.shaped().is_some() || ty.dialect() == Some("llvm") => 'p',
        _ => '?',
    }
}
