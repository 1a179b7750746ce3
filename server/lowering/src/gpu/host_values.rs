//! The host code that some values come from, as text that MLIR can read without the rest of it.

use std::collections::BTreeMap;

use gpu::launch::Launch;
use ir::{Op, Origin, Type, Value};
use itertools::Itertools;
use rewrite::{Extent, MappedText, Selection};
use syntax::{Item, ItemKind, TextRange, TextSize, TokenKind};

use crate::{Refusal, Source};

/// A value, with the type that its user gives it.
pub(super) type Use = (Value, Option<Type>);

/// One op for each part, in the order of the text.
pub(super) struct HostSlice(BTreeMap<TextSize, Part>);

enum Part {
    Copied(Op),
    /// The values of one name, as in `%pair:2`, defined by an op that no pass knows. Only those in use have types.
    Placeholder(Value, Vec<Option<Type>>),
}

impl HostSlice {
    /// The definitions of `uses`. An op is copied if it is `wanted`, or if only MLIR knows its types.
    pub(super) fn new(source: &Source, uses: Vec<Use>, wanted: impl Fn(&Op) -> bool) -> Result<Self, Refusal> {
        let (mut parts, mut pending) = (BTreeMap::new(), vec![uses]);
        while let Some(uses) = pending.pop() {
            for (value, type_at_use) in uses {
                let (owner, member) = (value.defining_op(), member_number(&value));
                let is_copied = owner.is_some_and(|op| matches!(parts.get(&op.range().start()), Some(Part::Copied(_))));
                let has_type = matches!(parts.get(&value.range.start()), Some(Part::Placeholder(_, types)) if types[member].is_some());
                if is_copied || has_type {
                    continue;
                }
                let ty = type_at_use.or_else(|| value.ty());
                let is_upstream = |op: &&Op| op.def().is_some_and(|def| def.is_linked());
                if let Some(op) = owner.filter(is_upstream).filter(|op| wanted(op) || ty.is_none()) {
                    op.results().for_each(|result| drop(parts.remove(&result.token.range.start())));
                    parts.insert(op.range().start(), Part::Copied(op.clone()));
                    pending.push(captured_values(op));
                    continue;
                }
                if ty.is_none() {
                    let message = format!("the kernel uses `{}`, but its type is not written anywhere", value.name());
                    return Err(Refusal::unsupported(message, source.user_range(value.range)));
                }
                let blank = || Part::Placeholder(value.clone(), vec![None; members(&value).len()]);
                if let Part::Placeholder(_, types) = parts.entry(value.range.start()).or_insert_with(blank) {
                    types[member] = ty;
                }
            }
        }
        Ok(Self(parts))
    }

    pub(super) fn copied(&self) -> impl Iterator<Item = &Op> {
        self.0.values().filter_map(|part| if let Part::Copied(op) = part { Some(op) } else { None })
    }

    /// The user's names for the results of each op that [`Self::write`] writes.
    pub(super) fn names(&self) -> Vec<Vec<String>> {
        let values = |part: &Part| match part {
            Part::Copied(op) => op.result_values(),
            Part::Placeholder(value, _) => members(value),
        };
        self.0.values().map(|part| values(part).iter().map(name_of).collect()).collect()
    }

    pub(super) fn write(&self, text: &mut MappedText) {
        for part in self.0.values() {
            match part {
                Part::Copied(op) => copy_line(text, op),
                Part::Placeholder(value, types) => {
                    let list = types.iter().map(|ty| ty.as_ref().map_or("none", Type::as_str)).join(", ");
                    let definition = format!("{}:{} = \"host.value\"() : () -> ({list})\n", value.name(), types.len());
                    text.write(&definition, value.range);
                }
            }
        }
    }
}

/// The values that share the name of `value`.
fn members(value: &Value) -> Vec<Value> {
    match value.origin {
        Origin::Result(_) if value.group_size() > 1 => {
            value.owner.result_values().into_iter().filter(|other| other.range == value.range).collect()
        }
        _ => vec![value.clone()],
    }
}

fn member_number(value: &Value) -> usize {
    members(value).iter().position(|member| member == value).unwrap_or(0)
}

/// `x` for `%x`, and `pair#1` for `%pair#1`.
pub(super) fn name_of(value: &Value) -> String {
    let name = value.name().trim_start_matches('%');
    if value.group_size() > 1 { format!("{name}#{}", member_number(value)) } else { name.to_owned() }
}

/// The values from outside that `user` or an op inside it uses. Uses that give a type come first.
pub(super) fn captured_values(user: &Op) -> Vec<Use> {
    let mut captured = Vec::new();
    user.walk_ops(&mut |op| {
        for operand in op.read().operands {
            let value = op.value(operand.token).filter(|value| !user.range().contains_range(value.range));
            let ty = || operand.ty.or_else(|| launch_operand_type(op, operand.token.range));
            captured.extend(value.map(|value| (value, ty())));
        }
        true
    });
    captured.sort_by_key(|(_, ty)| ty.is_none());
    captured
}

/// The custom form of `gpu.launch` writes no types. Its dependencies come first, in square brackets.
fn launch_operand_type(op: &Op, operand: TextRange) -> Option<Type> {
    let launch = Launch::read(op).filter(|_| op.name() == "gpu.launch")?;
    let first_sizes = op.body_tokens().find(|token| token.kind == TokenKind::LParen)?;
    Some(Type::new(match &launch.shared_bytes {
        Some(bytes) if bytes.range == operand => "i32",
        _ if operand.start() < first_sizes.range.start() => "!gpu.async.token",
        _ => "index",
    }))
}

pub(super) fn copy_line(text: &mut MappedText, item: &Item) {
    text.copy(&item.text(), item.range().start());
    text.write("\n", item.range());
}

/// Copies the aliases that the ops need, in the order of the text.
pub(super) fn copy_aliases<'a>(text: &mut MappedText, ops: impl Iterator<Item = (&'a Op, Extent)>) {
    let needed = Selection::with_globals(ops.map(|(op, extent)| (op.item().clone(), extent)), |_, _| false).items();
    needed.iter().filter(|item| item.kind() == ItemKind::Alias).for_each(|alias| copy_line(text, alias));
}
