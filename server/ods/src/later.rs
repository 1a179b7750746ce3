//! How versions of MLIR after 22 write ops that it has too.
//!
//! They move an op's own attributes out of its dictionary and into clauses, so `{alignment = 64}` becomes
//! `alignment = 64`. Each such op gets a second definition, which is MLIR 22's with the clauses added.

use crate::definition::{AttributeSlot, AttributeSyntax, OpDef, Origin};
use crate::table::Catalog;

#[derive(Debug, PartialEq, Eq)]
pub struct Clause {
    pub keyword: &'static str,
    /// The attribute that it sets.
    pub attribute: &'static str,
    pub form: ClauseForm,
    /// The type that the value needs in a dictionary, unless it says that itself.
    pub value_type: Option<&'static str>,
    pub follows_comma: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClauseForm {
    /// `keyword`
    Flag,
    /// `keyword value`
    Bare,
    /// `keyword = value`
    Assigned,
    /// `keyword(value)`
    Parenthesized,
    /// `keyword <case>`. MLIR 22's op always does what the first case says.
    Choice(&'static [&'static str]),
    /// `keyword` before the operands, for something that MLIR 22's op cannot do.
    Mode,
    /// `case|case` and no keyword, where MLIR 22 has a number.
    Bits(&'static [(&'static str, u32)]),
}

use ClauseForm::*;

const fn clause(keyword: &'static str, form: ClauseForm) -> Clause {
    Clause { keyword, attribute: keyword, form, value_type: None, follows_comma: false }
}

impl Clause {
    const fn sets(self, attribute: &'static str) -> Self {
        Self { attribute, ..self }
    }

    const fn typed(self, value_type: &'static str) -> Self {
        Self { value_type: Some(value_type), ..self }
    }

    const fn after_comma(self) -> Self {
        Self { follows_comma: true, ..self }
    }
}

const ALIGNMENT: Clause = clause("alignment", Assigned);
const OFFSETS: Clause = clause("offsets", Assigned);
const STRIDES: Clause = clause("strides", Assigned).after_comma();

/// The mask of LLVM's `llvm.amdgcn.sched.barrier`.
const INSTRUCTION_GROUPS: &[(&str, u32)] = &[
    ("none", 0),
    ("non_mem_non_sideeffect", 0x1),
    ("valu", 0x2),
    ("salu", 0x4),
    ("mfma_wmma", 0x8),
    ("all_vmem", 0x10),
    ("vmem_read", 0x20),
    ("vmem_write", 0x40),
    ("all_ds", 0x80),
    ("ds_read", 0x100),
    ("ds_write", 0x200),
    ("transcendental", 0x400),
    ("ldsdma", 0x800),
    ("all", 0xfff),
];

const SYNTAX: &[(&[&str], &[Clause])] = &[
    (&["arith.extui", "arith.uitofp"], &[clause("nneg", Flag).sets("nonNeg")]),
    (&["memref.alloc", "memref.alloca", "memref.realloc", "memref.global"], &[ALIGNMENT]),
    (
        &["memref.load"],
        &[clause("alignment", Parenthesized), clause("nontemporal", Parenthesized), clause("invariant", Parenthesized)],
    ),
    (&["memref.store"], &[clause("alignment", Parenthesized), clause("nontemporal", Parenthesized)]),
    (&["vector.load", "vector.store"], &[ALIGNMENT, clause("nontemporal", Assigned)]),
    (&["vector.maskedload", "vector.maskedstore", "vector.gather", "vector.scatter"], &[ALIGNMENT]),
    (&["vector.expandload", "vector.compressstore"], &[ALIGNMENT]),
    (&["vector.extract_strided_slice"], &[OFFSETS, clause("sizes", Assigned).after_comma(), STRIDES]),
    (&["vector.insert_strided_slice"], &[OFFSETS, STRIDES]),
    (&["vector.scan"], &[clause("reduction_dim", Assigned), clause("inclusive", Assigned).after_comma()]),
    (
        // MLIR 22's barrier fences every address space, which does for any list of them.
        &["gpu.barrier"],
        &[
            clause("memfence", Bare).sets("address_spaces"),
            clause("scope", Choice(&["workgroup", "subgroup", "cluster"])),
        ],
    ),
    (
        &["gpu.subgroup_mma_load_matrix", "gpu.subgroup_mma_store_matrix"],
        &[clause("leadDimension", Bare).typed("index"), clause("transpose", Flag)],
    ),
    (&["gpu.subgroup_mma_compute"], &[clause("a_transpose", Flag), clause("b_transpose", Flag)]),
    (&["nvgpu.mma.sync"], &[clause("mmaShape", Assigned), clause("tf32Enabled", Flag)]),
    (&["nvgpu.ldmatrix"], &[clause("numTiles", Assigned).typed("i32"), clause("transpose", Assigned)]),
    (&["nvgpu.device_async_copy"], &[clause("bypassL1", Flag)]),
    (&["nvgpu.device_async_wait"], &[clause("numGroups", Assigned).typed("i32")]),
    (&["pdl.apply_native_constraint"], &[clause("is_negated", Assigned).sets("isNegated")]),
    (&["amdgpu.gather_to_lds"], &[clause("async", Mode)]),
    (&["rocdl.sched.barrier", "rocdl.sched.group.barrier"], &[clause("", Bits(INSTRUCTION_GROUPS)).sets("mask")]),
];

/// Enum attributes of MLIR 22, each with a case that came later.
pub const LATER_CASES: &[(&str, &str)] = &[("#gpu.address_space", "constant")];

/// Ops of MLIR 22, each with a kind of type that it takes only in later versions.
pub const LATER_TYPES: &[(&str, &str)] =
    &[("affine.linearize_index", "vector"), ("affine.delinearize_index", "vector")];

/// Ops of MLIR 22, each with the quoted keywords that its verifier rejects for any type, and a later one takes.
pub const LATER_KEYWORDS: &[(&str, &[&str])] = &[("affine.parallel", &["xori", "maxnumf", "minnumf"])];

pub(crate) fn declare(ops: &mut Catalog<OpDef>) {
    for (names, clauses) in SYNTAX {
        for name in *names {
            let later = with_clauses(ops.get(name).expect("MLIR 22 has the op").clone(), clauses);
            ops.add(name, later);
        }
    }
}

fn with_clauses(mut def: OpDef, clauses: &'static [Clause]) -> OpDef {
    let mut format = def.format.take().expect("the op has a format");
    let mut any_order = Vec::new();
    for Clause { keyword, attribute, form, follows_comma, .. } in clauses {
        if def.attributes.iter().all(|slot| slot.name != *attribute) {
            let syntax = match form {
                Flag | Mode => AttributeSyntax::Unit,
                Choice(_) => AttributeSyntax::AngledKeyword,
                _ => AttributeSyntax::Plain,
            };
            let cases = if let Choice(cases) = form { *cases } else { &[] };
            let cases = cases.iter().map(ToString::to_string).zip(0..).collect();
            let name = attribute.to_string();
            def.attributes.push(AttributeSlot { name, optional: true, syntax, cases, ..AttributeSlot::default() });
        }
        let start = format!("{}`{keyword}`", if *follows_comma { "`,` " } else { "" });
        match form {
            Flag | Bare | Choice(_) => any_order.push(format!("{start} ${attribute}")),
            Assigned => any_order.push(format!("{start} `=` ${attribute}")),
            Parenthesized => any_order.push(format!("{start} `(` ${attribute} `)`")),
            Mode => format = format!("({start} ${attribute}^)? {format}"),
            Bits(_) => format = format.replacen(&format!("${attribute}"), &format!("custom<Bits>(${attribute})"), 1),
        }
    }
    if !any_order.is_empty() {
        format = format.replacen("attr-dict", &format!("oilist({}) attr-dict", any_order.join(" | ")), 1);
    }
    OpDef { origin: Origin::Later(clauses), ..def.format(&format) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Table;

    #[test]
    fn each_later_format_parses_and_comes_after_the_linked_one() {
        let table = Table::upstream();
        for name in SYNTAX.iter().flat_map(|row| row.0) {
            let [linked, later] = table.ops.spellings(name) else { panic!("{name} has not two definitions") };
            assert!(linked.is_linked() && later.elements().is_some() && later.format != linked.format, "{name}");
        }
    }
}
