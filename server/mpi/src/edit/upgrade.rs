//! Respells ops for MLIR 22, where that can say the same.

use ir::Op;
use ir::views::Layout;
use itertools::Itertools;
use ods::Trait;
use rewrite::{line_above, unused_name};
use rules::editing::Rewrite;
use syntax::{Name, Namespace, Region, TextRange, TokenKind, code_tokens};

use crate::reduction::Domain;
use crate::rules::has_right_shape;
use crate::{Buffer, Call, CallKind};

/// How far into a function to look for an `mpi.comm_world` to reuse.
const SEARCHED_OPS: usize = 200;
/// Stands for the world communicator until it has a name.
const WORLD: &str = "\0";

/// A larger piece is not searched for a second op to upgrade on each move of the cursor.
const MAX_SEARCHED_BYTES: u32 = 256 << 10;

/// None if MLIR 22 reads the op already or has no way to say it.
pub fn rewrites(op: &Op) -> Vec<Rewrite> {
    let Some(own) = respell(op).and_then(|edit| edits(&scope_of(op)?, 0, vec![edit])) else { return Vec::new() };
    let mut rewrites = vec![Rewrite::ready("Upgrade to MLIR 22's spelling", Ok(own))];
    let (piece, mut has_another) = (Op::of(op.piece()), false);
    if piece.range().len() <= MAX_SEARCHED_BYTES.into() {
        piece.walk_ops(&mut |other| {
            has_another = has_another || other != op && respell(other).is_some();
            !has_another
        });
    }
    if has_another {
        rewrites.push(Rewrite::deferred("Upgrade all `mpi` ops to MLIR 22's spelling", move || Ok(all_in(&piece))));
    }
    rewrites
}

/// The edits for every such op in a function, a module or a piece.
fn all_in(outer: &Op) -> Vec<(TextRange, String)> {
    let mut respelled = Vec::new();
    outer.walk_ops(&mut |op| {
        respelled.extend(respell(op).and_then(|edit| Some((scope_of(op)?, edit))));
        true
    });
    let by_scope = respelled.into_iter().into_group_map_by(|(scope, _)| scope.range().start());
    let (mut all, mut around) = (Vec::new(), Vec::<TextRange>::new());
    for (_, ops) in by_scope.into_iter().sorted_by_key(|(start, _)| *start) {
        let scope = ops[0].0.clone();
        around.retain(|outer| outer.contains_range(scope.range()));
        all.extend(edits(&scope, around.len(), ops.into_iter().map(|(_, edit)| edit).collect()).into_iter().flatten());
        around.push(scope.range());
    }
    all.sort_by_key(|edit| edit.0.start());
    all
}

/// The outermost region whose values `op` is known to see. An op that we don't know may be isolated from above.
fn scope_of(op: &Op) -> Option<Region> {
    let owner = op.enclosing().find(|outer| outer.def().is_none() || outer.has(Trait::IsolatedFromAbove));
    owner.unwrap_or_else(|| Op::of(op.piece())).regions().find(|region| region.range().contains_range(op.range()))
}

/// Names the world communicator in the new texts, and defines it at the top of `scope` if nothing does. `depth` scopes
/// around this one get a name at the same time.
fn edits(scope: &Region, depth: usize, mut edits: Vec<(TextRange, String)>) -> Option<Vec<(TextRange, String)>> {
    let Some(first_use) = edits.iter().find(|edit| edit.1.contains(WORLD)).map(|edit| edit.0.start()) else {
        return Some(edits);
    };
    let first = Op::from(scope.ops().next()?);
    let entry_block = std::iter::once(first.item().clone()).chain(first.following());
    let earlier = entry_block.take(SEARCHED_OPS).take_while(|item| item.is_op() && item.range().end() <= first_use);
    let mut worlds = earlier.filter(|item| item.name() == "mpi.comm_world");
    let existing = worlds.find_map(|item| Some(item.results().next()?.token.text.to_string()));
    let mut names = (depth..).map(|depth| unused_name(&first, &format!("{}world", "inner_".repeat(depth))));
    // Not even a function may define a name of its module again.
    let is_free =
        |name: &String| !first.enclosing().any(|outer| outer.sees_earlier(Name::new(Namespace::Value, &name[1..])));
    let world = existing.clone().or_else(|| names.find(is_free))?;
    edits.iter_mut().for_each(|edit| edit.1 = edit.1.replace(WORLD, &world));
    if existing.is_none() {
        let (range, line) = line_above(&first, &format!("{world} = mpi.comm_world : !mpi.comm"));
        match edits.first_mut().filter(|edit| edit.0.start() == range.start()) {
            Some(edit) => edit.1.insert_str(0, &line),
            None => edits.insert(0, (range, line)),
        }
    }
    Some(edits)
}

/// The op's text from its name to its last type, and what replaces it.
fn respell(op: &Op) -> Option<(TextRange, String)> {
    let call = Call::read(op).filter(|call| call.def.is_ours() && has_right_shape(call))?;
    let name = |operand: &str| call.operand(operand).map(|operand| operand.token.text);
    let comm = name("comm").unwrap_or(WORLD);
    let result_types = call.reading.result_type_ranges.iter().map(|range| Some(op.slice((*range)?)));
    let results = result_types.collect::<Option<Vec<_>>>()?.join(", ");
    let arrow = if results.is_empty() { String::new() } else { format!(" -> {results}") };
    let is_own = |name: &str| call.def.attributes.iter().any(|slot| slot.name == name);
    let others = call.reading.attributes.iter().filter(|attribute| !is_own(attribute.name));
    let dictionary = others
        .map(|it| format!("{}{}{}", key(it.name), if it.text.is_empty() { "" } else { " = " }, it.text))
        .join(", ");
    let dictionary = if dictionary.is_empty() { dictionary } else { format!(" {{{dictionary}}}") };
    // xDSL's statuses and request slots have no counterpart.
    let is_expressible = call.result("status").is_none() && name("req").is_none();
    let text = match call.kind {
        CallKind::CommRank => format!("mpi.comm_rank({comm}){dictionary} : {results}"),
        CallKind::CommSize => format!("mpi.comm_size({comm}){dictionary} : {results}"),
        CallKind::Barrier => format!("mpi.barrier({comm}){dictionary}{arrow}"),
        CallKind::Send | CallKind::Recv | CallKind::Isend | CallKind::Irecv if is_expressible => {
            let (buffer, ty) = whole_memref(call.buffers().next()?)?;
            let (tag, peer) = (name("tag")?, call.peer()?.token.text);
            format!("{}({buffer}, {tag}, {peer}, {comm}){dictionary} : {ty}, i32, i32{arrow}", op.name())
        }
        CallKind::Allreduce => {
            let ((sent, sent_type), (received, ty)) = (whole_memref(call.sent()?)?, whole_memref(call.received()?)?);
            let reduction = call.reduction().filter(|reduction| reduction.domain != Domain::Nothing)?.name;
            format!("mpi.allreduce({sent}, {received}, {reduction}, {comm}){dictionary} : {sent_type}, {ty}{arrow}")
        }
        _ => return None,
    };
    let end = op.location().map_or(op.range().end(), TextRange::start);
    let tokens = op.body_tokens().take_while(|token| token.range.start() < end);
    Some((tokens.fold(op.name_range(), |range, token| range.cover(token.range)), text))
}

/// An attribute's name, in quotes if it needs them.
fn key(name: &str) -> String {
    let is_bare = code_tokens(name).next().is_some_and(|token| token.kind == TokenKind::Ident && token.text == name);
    if is_bare { name.into() } else { format!("\"{name}\"") }
}

/// The name and type of the memref, if the call covers exactly that.
fn whole_memref(buffer: Buffer<'_>) -> Option<(String, String)> {
    let (name, ty) = buffer.memref()?;
    let layout = Layout::of(&ty)?;
    let written = buffer.written_type().filter(|_| buffer.datatype.is_none()).unwrap_or(ty.as_str());
    (buffer.is_whole() && buffer.element()? == layout.element).then(|| (name, written.to_string()))
}

#[cfg(test)]
mod tests {
    fn upgraded(before: &str) -> Option<String> {
        let language = crate::testing::language();
        let edits = super::all_in(&ir::Op::of(&language.parse(before).piece_at(0.into())));
        let mut text = before.to_string();
        edits.iter().rev().for_each(|(range, new)| text.replace_range(std::ops::Range::<usize>::from(*range), new));
        (!edits.is_empty()).then_some(text)
    }

    #[test]
    fn old_spellings_get_one_communicator() {
        let before = r#"func.func @f(%buf: memref<4xf32>, %world: i32) {
  mpi.barrier : !mpi.retval
  %code, %rank = mpi.comm_rank : !mpi.retval, i32 loc("f.c":1:2)
  %four = arith.constant 4 : i32
  mpi.send(%buf, %four, %rank, %world) {fast, "a b" = 1} : memref<4xf32>, i32, i32, i32 // Stays.
  %p, %n, %t = "mpi.unwrap_memref"(%buf) : (memref<4xf32>) -> (!llvm.ptr, i32, !mpi.datatype)
  "mpi.recv"(%p, %n, %t, %rank, %four) : (!llvm.ptr, i32, !mpi.datatype, i32, i32) -> ()
  mpi.allreduce(%buf, %buf, <MPI_MAX>) : memref<4xf32>, memref<4xf32>
  return
}"#;
        let after = r#"func.func @f(%buf: memref<4xf32>, %world: i32) {
  %world_1 = mpi.comm_world : !mpi.comm
  mpi.barrier(%world_1) -> !mpi.retval
  %code, %rank = mpi.comm_rank(%world_1) : !mpi.retval, i32 loc("f.c":1:2)
  %four = arith.constant 4 : i32
  mpi.send(%buf, %rank, %world, %world_1) {fast, "a b" = 1} : memref<4xf32>, i32, i32 // Stays.
  %p, %n, %t = "mpi.unwrap_memref"(%buf) : (memref<4xf32>) -> (!llvm.ptr, i32, !mpi.datatype)
  mpi.recv(%buf, %four, %rank, %world_1) : memref<4xf32>, i32, i32
  mpi.allreduce(%buf, %buf, MPI_MAX, %world_1) : memref<4xf32>, memref<4xf32>
  return
}"#;
        assert_eq!(upgraded(before).unwrap(), after);
        assert_eq!(upgraded(after), None);
    }

    #[test]
    fn a_partial_count_has_no_upgrade() {
        let text =
            "func.func @f(%b: memref<4xf32>, %n: i32) {\n  mpi.send(%b, %n, %n, %n) : memref<4xf32>, i32, i32, i32\n}";
        assert_eq!(upgraded(text), None);
    }

    #[test]
    fn a_broken_op_has_no_upgrade() {
        for op in [
            r#""mpi.comm.rank"() : () -> ()"#,
            "mpi.send(%b, %four, %four, %c) : memref<4xf32>, i32, i32, !mpi.comm",
            "mpi.allreduce(%b, %b, <MPI_NO_OP>) : memref<4xf32>, memref<4xf32>",
        ] {
            let start = "func.func @f(%b: memref<4xf32>, %c: !mpi.comm) {\n  %four = arith.constant 4 : i32";
            assert_eq!(upgraded(&format!("{start}\n  {op}\n}}")), None, "{op}");
        }
    }

    #[test]
    fn each_region_that_may_be_isolated_gets_a_communicator() {
        let before = r#"mpi.barrier
"acme.task"() ({
  mpi.barrier
}, {
  mpi.barrier
}) : () -> ()"#;
        let after = r#"%world = mpi.comm_world : !mpi.comm
mpi.barrier(%world)
"acme.task"() ({
  %inner_world = mpi.comm_world : !mpi.comm
  mpi.barrier(%inner_world)
}, {
  %inner_world = mpi.comm_world : !mpi.comm
  mpi.barrier(%inner_world)
}) : () -> ()"#;
        assert_eq!(upgraded(before).unwrap(), after);
    }

    #[test]
    fn a_name_of_the_module_is_not_taken() {
        let text = upgraded("%world = mpi.comm_world : !mpi.comm\nfunc.func @f() {\n  mpi.barrier\n}").unwrap();
        assert!(
            text.ends_with("  %inner_world = mpi.comm_world : !mpi.comm\n  mpi.barrier(%inner_world)\n}"),
            "{text}"
        );
    }
}
