//! Go to definition, find references and highlight.

use rules::Dialects;
use rules::settings::Settings;
use syntax::{TextRange, TextSize, Tree};

use crate::definition::{Mention, own_name_at};
use crate::{check_variables, point};

#[derive(Debug, PartialEq, Eq)]
pub struct Jump {
    /// The name that the jump starts from.
    pub origin: TextRange,
    /// The name in the definition.
    pub name: TextRange,
    /// All of the definition.
    pub whole: TextRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub range: TextRange,
    pub is_definition: bool,
}

pub fn definition(tree: &Tree, offset: TextSize) -> Option<Jump> {
    if let Some(variable) = check_variables::at(tree, offset) {
        return variable.definitions.first().map(|&name| Jump { origin: variable.at, name, whole: name });
    }
    let Some(Mention { range, definition, .. }) = Mention::at(tree, offset) else {
        let found = own_name_at(tree, offset)?;
        return Some(Jump { origin: found.at, name: found.definition, whole: found.definition });
    };
    Some(Jump { origin: range, name: definition.range(), whole: definition.owner().range() })
}

/// In text order. From `%x#1`, only the uses of that result are found; from the definition, those of all results.
pub fn references(tree: &Tree, offset: TextSize) -> Vec<Reference> {
    if let Some(variable) = check_variables::at(tree, offset) {
        return variable.all.iter().map(|it| Reference { range: it.range, is_definition: it.is_definition }).collect();
    }
    let Some(mention) = Mention::at(tree, offset) else {
        let Some(found) = own_name_at(tree, offset) else { return Vec::new() };
        return found.all.iter().map(|&range| Reference { range, is_definition: range == found.definition }).collect();
    };
    let (defined, occurrences) = (mention.definition.range(), mention.definition.occurrences());
    let here = occurrences.iter().find(|occurrence| occurrence.range.start() == mention.range.start());
    let number = here.and_then(|here| here.result_number);
    let wanted = occurrences.iter().filter(|occurrence| {
        occurrence.range == defined || number.is_none_or(|number| occurrence.result_number.unwrap_or(0) == number)
    });
    wanted.map(|occurrence| Reference { range: occurrence.range, is_definition: occurrence.range == defined }).collect()
}

/// On an op's name, the ops that it communicates with, such as the receives of a send. This may analyse the program.
pub fn partners(tree: &Tree, offset: TextSize, settings: &Settings) -> Vec<Jump> {
    let Some(op) = point::op_at(tree, offset).filter(|op| op.name_range().contains_inclusive(offset)) else {
        return Vec::new();
    };
    let target = |name: TextRange| Jump { origin: op.name_range(), name, whole: tree.item_at(name.start()).range() };
    Dialects::of(op.language()).iter().flat_map(|dialect| dialect.partners(&op, settings)).map(target).collect()
}

#[cfg(test)]
mod tests {
    use crate::fixture::{at_cursor, check_ranges};

    #[track_caller]
    fn check_definition(fixture: &str) {
        check_ranges(fixture, |tree, offset| super::definition(tree, offset).iter().map(|it| it.name).collect());
    }

    #[track_caller]
    fn check_references(fixture: &str) {
        check_ranges(fixture, |tree, offset| super::references(tree, offset).iter().map(|it| it.range).collect());
    }

    #[test]
    fn a_value_leads_to_its_definition_past_errors_and_unknown_ops() {
        check_definition("func.func @f(«%a_»: i32) {\n  %b = arith.muli %a_, : i32\n  acme.mix(%a_$0)\n}");
        check_definition("«%b» = acme.make\nacme.use %b$0\nacme.next");
        check_definition("acme.loop «%i» = 0 to 4 {\n  acme.use $0%i\n}");
        check_definition("%a, «%r»:2 = acme.make\nacme.use %r#$01");
        check_definition("%a = acme.make\nfunc.func @f() {\n  acme.use %$0a\n}");
    }

    #[test]
    fn each_part_of_a_nested_symbol_has_its_own_definition() {
        let launch = |path: &str| format!("func.func @f() {{\n  acme.launch {path}\n}}\nfunc.func private @k()\n");
        check_definition(&(launch("@$0m::@k") + "gpu.module «@m» {\n  gpu.func @k() kernel {}\n}"));
        check_definition(&(launch("@m::@$0k") + "gpu.module @m {\n  gpu.func «@k»() kernel {}\n}"));
        check_definition("module attributes {main = @$0f} {\n  func.func private «@f»()\n}");
    }

    #[test]
    fn a_symbol_in_an_alias_is_looked_up_where_the_alias_is_used() {
        check_definition(
            "#a = @$0f\nfunc.func private @f()\nmodule {\n  func.func private «@f»()\n  %r = acme.a #a\n}",
        );
    }

    #[test]
    fn references_stay_in_scope() {
        check_references(
            "func.func @f(«%$0a»: i32) {\n  scf.if %c {\n    acme.use «%a», «%a»\n  }\n}\nfunc.func @g(%a: i32) {}",
        );
        check_references("func.func @f() {\n  cf.br «^$0b»\n«^b»:\n  acme.op {\n  ^b:\n    cf.br ^b\n  }\n}");
        check_references("«#m» = 1\nacme.use {a = «#$0m», b = #m<1>}\n// -----\n#m = 2");
        check_references("«%$0a» = acme.a\nacme.if «%a» {\n  acme.for %a = 0 {\n    acme.b %a\n  }\n  acme.b «%a»\n}");
        check_references("«!t» = i32\n#t = 1\n!u = tuple<«!$0t»>");
    }

    #[test]
    fn a_numbered_use_finds_only_its_own_result() {
        check_references("«%r»:2 = acme.make\nacme.use %r#0, «%$0r»#1, %r, «%r»#1");
        check_references("«%$0r»:2 = acme.make\nacme.use «%r»#0, «%r»#1");
    }

    #[test]
    fn a_symbol_is_found_however_it_is_spelt() {
        check_references(
            r#""func.func"() <{sym_name = «"$0f"»}> ({}) : () -> ()
"func.call"() <{callee = «@f»}> : () -> ()
func.call «@"f"»() : () -> ()
func.call «@"\66"»() : () -> ()
module {
  func.func private @f()
  func.call @f() : () -> ()
}"#,
        );
    }

    #[test]
    fn sair_dimensions_and_loop_names_are_names_too() {
        let copy = |dim: &str, name: &str| {
            format!(
                "%c = sair.copy[{dim}:%I] %v {{instances = [{{loop_nest = [{{name = \"{name}\", \
                 iter = #sair.mapping_expr<d0>}}]}}]}} : !sair.value<d0:static_range<8>, f32>\n"
            )
        };
        check_references(&format!("sair.program {{\n{}{}}}", copy("d0", "«ro$0w»"), copy("d0", "«row»")));
        check_definition("%c = sair.copy[«d0»:%I] %v(d$00) : !sair.value<d0:static_range<8>, f32>");
    }

    #[test]
    fn a_send_leads_to_its_receive() {
        let fixture = "func.func @main() {
  mpi.init
  %comm = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%comm) : i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %b = memref.alloc() : memref<f32>
  %first = arith.cmpi eq, %rank, %zero : i32
  scf.if %first {
    mpi.se$0nd(%b, %zero, %one, %comm) : memref<f32>, i32, i32
  } else {
    «mpi.recv»(%b, %zero, %zero, %comm) : memref<f32>, i32, i32
  }
  mpi.finalize
  return
}";
        let names = |targets: Vec<super::Jump>| targets.iter().map(|it| it.name).collect();
        check_ranges(fixture, |tree, offset| names(super::partners(tree, offset, &Default::default())));
    }

    #[test]
    fn a_deep_nest_is_navigable() {
        let (open, close) = ("acme.nest {\n".repeat(10_000), "}\n".repeat(10_000));
        check_references(&format!("«%a» = acme.make\n{open}acme.use «%$0a»\n{close}"));
        let (tree, offset) = at_cursor(&format!("%$0a = acme.make\n{}{close}", open.replace("{", "%a {")));
        assert_eq!(super::references(&tree, offset).len(), 10_001);
    }
}
