//! Finds the kernels that a request means, and cuts them out of the text.
//!
//! This works on our own tree, so host code that MLIR cannot read, and mistakes elsewhere, do not get in the way.

use std::collections::HashSet;

use dialects::gpu::launch::{Launch, is_kernel, kernels_and_launches};
use ir::{Op, Value};
use itertools::Itertools;
use ods::Trait;
use syntax::{Item, ItemKind, TextRange, TextSize};

use crate::{Refusal, Request, Source, SourceBuilder};

/// A `gpu.module` or a `gpu.launch`, and the one function of the module that is meant, if not all are.
#[derive(Clone)]
pub(super) struct Selection {
    home: Op,
    function: Option<Op>,
}

pub(super) fn select(source: &Source, request: &Request) -> Result<Selection, Refusal> {
    let language = dialects::language();
    let tree = language.parse(source.text());
    let mut homes = Vec::new();
    for piece in tree.pieces() {
        language.op(&piece).walk_ops(&mut |op| {
            let is_home = matches!(op.name(), "gpu.module" | "gpu.launch");
            homes.extend(is_home.then(|| op.clone()));
            !is_home
        });
    }
    let (names, whole) = (names_of(&homes), |home: &Op| Selection { home: home.clone(), function: None });
    let list = || names.iter().map(|name| format!("`{name}`")).join(", ");
    let Some(first) = homes.first() else {
        return Err(Refusal::unsupported(
            "the file has no kernel; write one in a `gpu.module` or with `gpu.launch`",
            None,
        ));
    };
    if let Some(wanted) = &request.module {
        let index = names.iter().position(|name| name == wanted.trim_start_matches('@'));
        let missing = || Refusal::unsupported(format!("the file has no module `{wanted}`; it has {}", list()), None);
        return index.map(|index| whole(&homes[index])).ok_or_else(missing);
    }
    if let Some(offset) = request.focus {
        let skipped = source.user_range(TextRange::default()).map_or(0.into(), TextRange::start);
        let item = tree.item_at(offset.checked_sub(skipped).unwrap_or_default().min(tree.range().end()));
        let selection = at_cursor(&language.op(&item), &homes).unwrap_or_else(|| whole(first));
        return Ok(if request.whole_module { whole(&selection.home) } else { selection });
    }
    match homes.get(1) {
        None => Ok(whole(first)),
        Some(second) => {
            let message =
                format!("the file has {} modules of kernels; pick one with `--module`: {}", homes.len(), list());
            Err(Refusal::unsupported(message, source.user_range(second.name_range())))
        }
    }
}

/// A launch has the name that outlining gives it. A name that is taken gets a number, as it would there.
fn names_of(homes: &[Op]) -> Vec<String> {
    let mut taken = HashSet::new();
    let name = |home: &Op| {
        let own = symbol_of(home).unwrap_or_else(|| format!("{}_kernel", host_name(home)));
        let mut candidates = [own.clone()].into_iter().chain((0..).map(|number| format!("{own}_{number}")));
        candidates.find(|name| taken.insert(name.clone())).expect("the candidates never end")
    };
    homes.iter().map(name).collect()
}

fn symbol_of(op: &Op) -> Option<String> {
    Some(op.symbol()?.0.text.to_owned())
}

fn host_name(launch: &Op) -> String {
    launch
        .enclosing()
        .find_map(|op| symbol_of(&op).filter(|_| !op.holds_symbols()))
        .unwrap_or_else(|| "main".to_owned())
}

/// The kernel around the cursor, else the one that is launched there or nearby.
fn at_cursor(op: &Op, homes: &[Op]) -> Option<Selection> {
    let around = |op: &Op| [op.clone()].into_iter().chain(op.enclosing()).collect_vec();
    let inside = |op: &Op| {
        let chain = around(op);
        let depth = chain.iter().position(|op| homes.contains(op))?;
        let function =
            chain[..depth].last().filter(|op| chain[depth].name() == "gpu.module" && op.has(Trait::Function));
        Some(Selection { home: chain[depth].clone(), function: function.cloned() })
    };
    let nearby = |op: &Op| {
        let (kernels, launches) = kernels_and_launches(op);
        inside(&launches.into_iter().find_map(|launch| launch.kernel).or(kernels.into_iter().next())?)
    };
    inside(op).or_else(|| around(op).iter().chain([&op.other(op.piece())]).find_map(nearby))
}

impl Selection {
    pub(super) fn function_name(&self) -> Option<String> {
        symbol_of(self.function.as_ref()?)
    }

    /// For a device function that cannot be lowered alone, the module whose kernels use it.
    pub(super) fn widened(&self) -> Option<Self> {
        self.function
            .as_ref()
            .filter(|function| !is_kernel(function))
            .map(|_| Self { home: self.home.clone(), function: None })
    }

    /// The launches of the kernel `name`.
    pub(super) fn launches(&self, name: &str) -> Vec<Launch> {
        if let Some(launch) = Launch::read(&self.home) {
            return vec![launch];
        }
        let is_meant =
            |kernel: &Op| kernel.parent_op().as_ref() == Some(&self.home) && symbol_of(kernel).as_deref() == Some(name);
        let launches = kernels_and_launches(&self.home.other(self.home.piece())).1;
        launches.into_iter().filter(|launch| launch.kernel.as_ref().is_some_and(is_meant)).collect()
    }

    /// A module with the selection and all that it needs.
    pub(super) fn extract(&self, source: &Source) -> Result<Source, Refusal> {
        let home = &self.home;
        let is_launch = home.name() == "gpu.launch";
        let host = if is_launch { host_slice(source, home)? } else { Vec::new() };
        let roots =
            [self.function.as_ref().unwrap_or(home)].into_iter().chain(host.iter().filter_map(HostPart::copied));
        let used = with_symbols(roots.cloned().collect());
        let holder = home.enclosing().find(|op| op.read().attribute("spirv.target_env").is_some());

        let mut text = source.rewrite();
        let headers = holder.iter().chain([home]).map(|op| (op, false));
        for alias in aliases(used.iter().map(|op| (op, true)).chain(headers)) {
            copy_line(&mut text, alias.range());
        }
        text.write("module attributes {gpu.container_module", holder.as_ref().unwrap_or(home).name_range());
        if let Some(env) = holder.as_ref().and_then(|holder| holder.read().attribute("spirv.target_env")) {
            text.write(", spirv.target_env = ", None);
            text.copy(env.range);
        }
        text.write("} {\n", None);
        let body = home.region(0).filter(|body| body.is_closed() && self.function.is_some());
        if let Some(body) = body {
            copy_line(&mut text, TextRange::new(home.range().start(), body.range().start()));
            used.iter()
                .filter(|op| op.parent_op().as_ref() == Some(home))
                .for_each(|op| copy_line(&mut text, op.range()));
            copy_line(&mut text, TextRange::new(body.range().end(), home.range().end()));
        } else if is_launch {
            let symbols = used.iter().filter(|op| op.symbol().is_some() && !op.range().contains_range(home.range()));
            symbols.for_each(|op| copy_line(&mut text, op.range()));
            text.write(&format!("func.func @\"{}\"() {{\n", host_name(home)), home.name_range());
            host.iter().for_each(|part| part.write(&mut text));
            copy_line(&mut text, home.range());
            text.write("return\n}\n", home.name_range());
        } else {
            copy_line(&mut text, home.range());
        }
        text.write("}\n", home.name_range());
        Ok(text.finish())
    }
}

fn copy_line(text: &mut SourceBuilder<'_>, range: TextRange) {
    text.copy(range);
    text.write("\n", range);
}

/// `ops`, and the ops that define the symbols that they use, in the order of the text.
fn with_symbols(mut ops: Vec<Op>) -> Vec<Op> {
    let mut next = 0;
    while let Some(user) = ops.get(next).cloned() {
        user.walk_ops(&mut |op| {
            for found in op.symbol_references().iter().filter_map(|reference| op.resolve_symbol(&reference.path)) {
                if !found.holds_symbols() && !ops.iter().any(|known| known.range().contains_range(found.range())) {
                    ops.push(found);
                }
            }
            true
        });
        next += 1;
    }
    ops.sort_by_key(|op| op.range().start());
    ops
}

/// The aliases that the ops mention, each op with whether its regions count, in the order of the text.
fn aliases<'a>(ops: impl Iterator<Item = (&'a Op, bool)>) -> Vec<Item> {
    let mut found: Vec<Item> = Vec::new();
    for (op, with_regions) in ops {
        let mut pending = vec![op.item().clone()];
        while let Some(user) = pending.pop() {
            user.walk(&mut |item| {
                for alias in item.tokens().filter_map(|token| op.alias(token.name()?)) {
                    if !found.contains(&alias) {
                        found.push(alias.clone());
                        pending.push(alias);
                    }
                }
                with_regions || item.kind() == ItemKind::Alias
            });
        }
    }
    found.sort_by_key(|alias| alias.range().start());
    found
}

/// What stands for the host code before a `gpu.launch`.
enum HostPart {
    /// An op that outlining moves into the kernel, or whose types only MLIR knows.
    Copied(Op),
    /// Values that the kernel takes as arguments, with the text that defines them.
    Placeholder(TextRange, String),
}

impl HostPart {
    fn copied(&self) -> Option<&Op> {
        if let Self::Copied(op) = self { Some(op) } else { None }
    }

    fn start(&self) -> TextSize {
        match self {
            Self::Copied(op) => op.range().start(),
            Self::Placeholder(range, _) => range.start(),
        }
    }

    fn write(&self, text: &mut SourceBuilder<'_>) {
        match self {
            Self::Copied(op) => copy_line(text, op.range()),
            Self::Placeholder(range, definition) => text.write(definition, *range),
        }
    }
}

fn host_slice(source: &Source, launch: &Op) -> Result<Vec<HostPart>, Refusal> {
    let (mut parts, mut pending, mut seen) = (Vec::new(), vec![launch.clone()], HashSet::new());
    while let Some(user) = pending.pop() {
        for (value, type_at_use) in captured_values(&user) {
            let owner = &value.owner;
            if seen.contains(&owner.range()) && value.defining_op().is_some() || !seen.insert(value.range) {
                continue;
            }
            let ty = value.ty().or(type_at_use);
            let sinks =
                owner.has(Trait::ConstantLike) || matches!(owner.name(), "memref.dim" | "arith.select" | "arith.cmpi");
            let is_upstream = owner.def().is_some_and(|def| def.spelling.is_none());
            if value.defining_op().is_some() && (sinks || ty.is_none() && is_upstream) {
                seen.insert(owner.range());
                parts.retain(|part: &HostPart| !owner.range().contains(part.start()));
                parts.push(HostPart::Copied(owner.clone()));
                pending.push(owner.clone());
                continue;
            }
            let unknown = || {
                Refusal::unsupported(
                    format!("the kernel uses `{}`, but its type is not written anywhere", value.name()),
                    source.user_range(value.range),
                )
            };
            let ty = ty.ok_or_else(unknown)?;
            // `%pair:2` defines its values under one name.
            let group = owner
                .result_values()
                .into_iter()
                .filter(|other| other.range == value.range && value.defining_op().is_some());
            let types =
                group.map(|other| other.ty().unwrap_or_else(|| ty.clone())).pad_using(1, |_| ty.clone()).collect_vec();
            let definition =
                format!("{}:{} = \"host.value\"() : () -> ({})\n", value.name(), types.len(), types.iter().join(", "));
            parts.push(HostPart::Placeholder(value.range, definition));
        }
    }
    parts.sort_by_key(HostPart::start);
    Ok(parts)
}

/// The values from outside that `user` or an op inside it uses, each with the type that a use gives it.
fn captured_values(user: &Op) -> Vec<(Value, Option<ir::Type>)> {
    let mut captured = Vec::new();
    user.walk_ops(&mut |op| {
        for operand in op.read().operands {
            let value = op.value(operand.token).filter(|value| !user.range().contains_range(value.range));
            let is_size = op.name() == "gpu.launch" && value.as_ref().is_some_and(|value| value.owner.def().is_none());
            captured.extend(value.map(|value| (value, operand.ty.or_else(|| is_size.then(|| ir::Type::new("index"))))));
        }
        true
    });
    captured.sort_by_key(|(_, ty)| ty.is_none());
    captured
}
