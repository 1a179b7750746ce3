use ir::views::Loop;
use ir::{Constant, Extension, Op, Operand, Origin, Value};
use itertools::Itertools;
use rules::settings::Settings;
use rules::{Context, Finding};
use syntax::{Item, ItemKind};

use super::constant;
use crate::{Call, CallKind, abi, dlti};

rules::rule! {
    /// A wildcard or `MPI_PROC_NULL` while no MPI library is named.
    ///
    /// These are written as negative numbers, and the libraries disagree on them: a receive from -1 takes any sender in
    /// Open MPI and returns at once in MPICH. Name the library with `--mpi`, with the `mpi` setting, or in the module.
    ///
    /// ```mlir,bad
    /// func.func @f(%buf: memref<8xf32>, %tag: i32, %comm: !mpi.comm) {
    ///   %anyone = arith.constant -1 : i32
    ///   mpi.recv(%buf, %tag, %anyone, %comm) : memref<8xf32>, i32, i32
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// module attributes {dlti.map = #dlti.map<"MPI:Implementation" = "OpenMPI">} {
    ///   func.func @f(%buf: memref<8xf32>, %tag: i32, %comm: !mpi.comm) {
    ///     %anyone = arith.constant -1 : i32
    ///     mpi.recv(%buf, %tag, %anyone, %comm) : memref<8xf32>, i32, i32
    ///     return
    ///   }
    /// }
    /// ```
    pub static UNNAMED_LIBRARY = Error "mpi-unnamed-library";
}

/// The operands that can hold such a number.
pub(crate) const OPERANDS: [&str; 3] = ["dest", "source", "tag"];

pub(super) fn check(cx: &mut Context<'_>, call: &Call<'_>) -> Option<()> {
    let finding = first_finding(call, cx.settings, |operand| constant(call, operand))?;
    cx.add(finding);
    Some(())
}

/// Whether [`check`] reports the op, so that nothing else needs to.
pub(crate) fn has_constant(op: &Op, settings: &Settings) -> bool {
    Call::read(op).is_some_and(|call| first_finding(&call, settings, |operand| constant(&call, operand)).is_some())
}

/// The numbers that are one side of a choice, as a neighbour at the edge of a grid is. This needs no known rank.
pub(crate) fn in_choices(function: &Op, settings: &Settings) -> Vec<(Op, Finding)> {
    let mut found = Vec::new();
    function.walk_ops(&mut |op| {
        if let Some(call) =
            CallKind::of(op).filter(|kind| kind.is_send() || kind.is_receive()).and_then(|_| Call::read(op))
        {
            let finding = first_finding(&call, settings, |operand| negative_side(call.value(operand)?, op));
            found.extend(finding.map(|finding| (op.clone(), finding)));
        }
        true
    });
    found
}

fn first_finding(
    call: &Call<'_>,
    settings: &Settings,
    number: impl Fn(&Operand<'_>) -> Option<Constant>,
) -> Option<Finding> {
    let finding = OPERANDS.iter().find_map(|name| {
        let operand = call.operand(name)?;
        let Constant { value, origin } = number(operand)?;
        let mut finding = Finding::new(&UNNAMED_LIBRARY, operand.token.range, problem(call.kind, name, value)?);
        finding.related(origin, "the number is defined here");
        Some(finding)
    })?;
    is_unnamed(call.op, settings).then_some(finding)
}

/// A misspelt name is reported where it stands.
pub(crate) fn is_unnamed(op: &Op, settings: &Settings) -> bool {
    dlti::library(op, settings).is_none() && dlti::entry(op, dlti::IMPLEMENTATION).is_none()
}

/// What the number means in which library, and what to do. `None` if it is special in none.
pub(crate) fn problem(kind: CallKind, operand: &str, number: i64) -> Option<String> {
    let meaning = |abi: &abi::Abi| match operand {
        "tag" => (kind.is_receive() && number == abi.any_tag).then_some("`MPI_ANY_TAG`"),
        "source" if number == abi.any_source => Some("`MPI_ANY_SOURCE`"),
        _ => (number == abi.proc_null).then_some("`MPI_PROC_NULL`"),
    };
    abi::ALL.iter().find_map(meaning)?;
    let in_libraries = |meant: Option<&str>| {
        let names = abi::ALL.iter().filter(|abi| meaning(abi) == meant).map(|abi| abi.library.name());
        format!("{} in {}", meant.unwrap_or("an error"), names.format(" and "))
    };
    let meanings = abi::ALL.iter().map(meaning).unique().map(in_libraries).join(", but ");
    Some(format!(
        "{number} is {meanings}; name the library with `--mpi`, the `mpi` setting or `\"{}\"`",
        dlti::IMPLEMENTATION
    ))
}

/// The negative constant that an `arith.select` or an `scf.if` may give, unless a test could keep it from `user`.
fn negative_side(mut value: Value, user: &Op) -> Option<Constant> {
    if let Some(extension) = value.defining_op()?.integer_cast() {
        value = value.owner.value(*value.owner.used_values().first()?)?;
        if extension == Extension::Zero && value.ty()?.arithmetic_width()? < 32 {
            return None;
        }
    }
    let (choice, Origin::Result(result)) = (&value.owner, value.origin) else { return None };
    let operand = |op: &Op, index: usize| op.value(*op.used_values().get(index)?)?.constant();
    let sides = match choice.name() {
        "arith.select" => [1, 2].map(|index| operand(choice, index)),
        "scf.if" => [0, 1].map(|region| operand(&choice.ops_in(region).next_back()?, result)),
        _ => return None,
    };
    let negative = sides.into_iter().flatten().find(|side| side.value < 0)?;
    let is_below = |item: &Item| item.range().start() > choice.range().start();
    let around: Vec<_> = user.enclosing().take_while(|outer| is_below(outer)).collect();
    let mut between = around.last().unwrap_or(user).preceding().take_while(is_below);
    (around.iter().all(Loop::is) && between.all(|item| item.kind() != ItemKind::Label)).then_some(negative)
}

#[cfg(test)]
mod tests {
    use rules::settings::{Given, MpiLibrary, Settings};

    use crate::rules::fixture::{check, check_with};

    #[test]
    fn each_meaning_is_told() {
        check(
            r#"
  %one = arith.constant -1 : i32
  %two = arith.constant -2 : i32
  mpi.recv(%buf, %n, %one, %comm) : memref<8xf32>, i32, i32
  //                 ^^^^ error[mpi-unnamed-library]: -1 is `MPI_PROC_NULL` in MPICH, but `MPI_ANY_SOURCE` in Open MPI and the MPI-5 standard ABI; name
  mpi.recv(%buf, %two, %n, %comm) : memref<8xf32>, i32, i32
  //             ^^^^ error[mpi-unnamed-library]: -2 is an error in MPICH and Open MPI, but `MPI_ANY_TAG` in the MPI-5
  mpi.send(%buf, %n, %one, %comm) : memref<8xf32>, i32, i32
  //                 ^^^^ error[mpi-unnamed-library]: -1 is `MPI_PROC_NULL` in MPICH, but an error in"#,
        );
    }

    #[test]
    fn a_chosen_number_counts_unless_a_test_holds_it_back() {
        check(
            r#"
  %none = arith.constant -1 : i32
  %has_peer = arith.cmpi sgt, %n, %len : i32
  %peer = arith.select %has_peer, %n, %none : i32
  scf.if %has_peer {
    mpi.send(%buf, %n, %peer, %comm) : memref<8xf32>, i32, i32
  }
  mpi.recv(%buf, %n, %peer, %comm) : memref<8xf32>, i32, i32
  //                 ^^^^^ error[mpi-unnamed-library]"#,
        );
    }

    #[test]
    fn a_number_that_is_extended_with_zeros_is_not_negative() {
        check(
            r#"
  %last = arith.constant -1 : i8
  %zero = arith.constant 0 : i8
  %is_far = arith.cmpi sgt, %n, %len : i32
  %byte = arith.select %is_far, %last, %zero : i8
  %peer = arith.extui %byte : i8 to i32
  mpi.send(%buf, %n, %peer, %comm) : memref<8xf32>, i32, i32"#,
        );
    }

    #[test]
    fn a_setting_is_enough() {
        check_with(
            r#"
  %one = arith.constant -1 : i32
  mpi.recv(%buf, %one, %one, %comm) : memref<8xf32>, i32, i32"#,
            Settings { mpi: Given::Setting(MpiLibrary::OpenMpi), ..Settings::default() },
        );
    }
}
