use ir::Op;
use ods::{Element, OpDef, Trait, Variable};
use syntax::Name;

use crate::check::Context;

crate::rule! {
    /// A call or reference to a `@symbol` that its module doesn't have.
    ///
    /// A pass dump may hold a function without its callees, so nothing is reported there outside a whole module.
    ///
    /// ```mlir,bad
    /// func.func @main() {
    ///   call @setup() : () -> ()
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func private @setup()
    /// func.func @main() {
    ///   call @setup() : () -> ()
    ///   return
    /// }
    /// ```
    pub static UNDEFINED_SYMBOL = Error "undefined-symbol";
}

crate::rule! {
    /// Two ops of one module that define the same `@symbol`.
    ///
    /// ```mlir,bad
    /// func.func private @setup()
    /// func.func private @setup(i32)
    /// ```
    ///
    /// ```mlir,good
    /// func.func private @setup()
    /// func.func private @setup_with(i32)
    /// ```
    pub static REDEFINED_SYMBOL = Error "redefined-symbol";
}

/// Ops whose first symbol must exist. Many others may name a symbol that is linked in later.
const MUST_RESOLVE: [&str; 5] = ["func.call", "func.constant", "memref.get_global", "llvm.call", "llvm.mlir.addressof"];

pub(super) fn check(cx: &mut Context<'_>, op: &Op) {
    let Some((name, range)) = op.leading_symbol() else { return };
    let Some(parent) = op.parent().map(Op::of) else { return };
    let is_whole = |table: &Op| !table.is_dump() && table.holds_symbols() && (table.def().is_some() || !table.is_op());
    if surely_defines_symbol(op) {
        let first = parent.nested_symbol(name).filter(|first| first != op && surely_defines_symbol(first));
        if let Some(first) = first.filter(|_| is_whole(&parent)) {
            cx.report(&REDEFINED_SYMBOL, range, format!("`{name}` is already defined"))
                .related(first.leading_symbol().map_or(first.name_range(), |symbol| symbol.1), "the first definition");
        }
    } else if MUST_RESOLVE.contains(&op.name()) && op.body_tokens().next().is_some_and(|first| first.range == range) {
        let table = op.regions_around().map(|region| Op::of(region.owner())).find(Op::holds_symbols);
        // Any op that we don't know may be the definition.
        let may_define = |item| Some(()).filter(|()| Op::of(&item).is_external() || Op::of(&item).symbol().is_some());
        if let Some(table) = table.filter(is_whole)
            && op.regions_around().all(|region| region.find_declaring(name, may_define).is_none())
            && !is_defined_through_alias(cx, &table, name)
        {
            cx.report(&UNDEFINED_SYMBOL, range, format!("`{name}` is not defined in this module"));
        }
    }
}

/// MLIR also reads `sym_name = #alias`.
fn is_defined_through_alias(cx: &Context<'_>, table: &Op, name: Name<'_>) -> bool {
    let is_defined = table.holds_aliased_symbol(name);
    if is_defined {
        cx.widen_reach(table);
    }
    is_defined
}

/// A project's C++ parser may make anything of the first `@name` in an op.
fn surely_defines_symbol(op: &Op) -> bool {
    let is_named_in_format = |def: &OpDef| {
        let slot = def.attributes.iter().position(|slot| slot.name == "sym_name");
        slot.zip(def.elements()).is_some_and(|(slot, all)| all.contains(&Element::Variable(Variable::Attribute(slot))))
    };
    op.def().is_some_and(|def| !def.is_project() || def.has(Trait::Function) || is_named_in_format(def))
        && op.symbol().is_some()
}

#[cfg(test)]
mod tests {
    use crate::common::testing::check;

    #[test]
    fn an_unknown_op_may_define_the_callee() {
        check(
            r#"func.func @f() {
  call @"f"() : () -> ()
  call @"\66"() : () -> ()
  call @theirs() : () -> ()
  call @nobody() : () -> ()
  //   ^^^^^^^ error[undefined-symbol]: `@nobody` is not defined in this module
}
  acme.func @theirs()
//^^^^^^^^^ information[unknown-dialect]"#,
        );
    }

    #[test]
    fn a_dumped_function_may_call_what_the_dump_leaves_out() {
        check("// -----// IR Dump After CSE (cse) //----- //\nfunc.func @f() {\n  call @g() : () -> ()\n}\n");
    }
}
