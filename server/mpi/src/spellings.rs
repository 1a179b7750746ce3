//! The ways of writing `mpi` ops that MLIR 22 does not read. Operands keep the names that MLIR 22 gives them.

use ods::{AttributeSlot, AttributeSyntax, Documented, OpDef, Slot, Table, TypeKind, TypeTest};

pub(super) const MLIR_19: &str = "MLIR 19 and 20";
pub(super) const INTERIM: &str = "MLIR between 20 and 21";
pub(super) const COUNT: &str = "MLIR with the `count` proposal";
pub(super) const NEWER: &str = "MLIR after 22";
pub(super) const XDSL: &str = "xDSL";

/// The constraint of a buffer in xDSL. All other buffers are memrefs.
pub(super) const POINTER: &str = "an `!llvm.ptr` to the first element";
pub(super) const STATUS_FIELDS: [&str; 3] = ["MPI_SOURCE", "MPI_TAG", "MPI_ERROR"];

const MEMREF: TypeTest = TypeTest::Kind(TypeKind::RankedMemRef);
const OPTIONAL_RETVAL: &str = "(`->` type($retval)^)?";
const EITHER_REDUCTION: &str = "(`<` $op^ `>`) : ($op)?";

pub(super) fn declare(table: &mut Table) {
    let mut ops = without_communicator(table);
    ops.extend(point_to_point(table));
    ops.extend(allreduce(table));
    ops.extend(newer(table));
    ops.extend(xdsl_calls());
    ops.extend(xdsl_helpers());
    for op in ops {
        table.ops.add(&op.name.clone(), op);
    }
    let documented = |name: &str, summary: &str, has_parameters| Documented {
        name: name.into(),
        summary: summary.into(),
        has_parameters,
        ..Documented::default()
    };
    for record in [
        documented("mpi.datatype", "An `MPI_Datatype` handle (xDSL)", false),
        documented("mpi.vector", "The address of an array of requests, statuses or datatypes (xDSL)", true),
        documented("mpi.operation", "A reduction, as in `!mpi.operation<\"MPI_SUM\">` (xDSL)", true),
    ] {
        table.types.add(&record.name.clone(), record);
    }
    let cases = upstream(table, "mpi.allreduce").attributes[0].cases.clone();
    let reduction = documented("mpi.opclass", "A reduction, in the generic form of MLIR between 20 and 21", true);
    table.attributes.add("mpi.opclass", Documented { cases, ..reduction });
}

fn upstream<'t>(table: &'t Table, name: &str) -> &'t OpDef {
    table.ops.get(name).expect("MLIR 22 has this op")
}

fn int(name: &str) -> Slot {
    Slot::of_type(name, "i32")
}

fn comm() -> Slot {
    Slot::of_type("comm", "!mpi.comm")
}

/// MLIR 22's op with other operands and another format.
fn variant(of: &OpDef, spelling: &'static str, operands: Vec<Slot>, format: &str) -> OpDef {
    let note = |present: bool, text: &'static str| if present { text } else { "" };
    let has = |name: &str| operands.iter().any(|slot| slot.name == name);
    let description = [
        note(!has("comm"), "It has no communicator, and uses `MPI_COMM_WORLD`. "),
        note(has("count"), "`count` selects the first elements in row-major order; the rest stay untouched."),
    ];
    let mut op = OpDef::declare(&of.name, spelling).summary(&of.summary).description(description.concat().trim_end());
    (op.operands, op.attributes, op.results) = (operands, of.attributes.clone(), of.results.clone());
    op.format(format)
}

fn without_communicator(table: &Table) -> Vec<OpDef> {
    let op = |name, spelling, format| variant(upstream(table, name), spelling, Vec::new(), format);
    vec![
        op("mpi.comm_rank", MLIR_19, "attr-dict `:` type(results)"),
        op("mpi.comm_size", INTERIM, "attr-dict `:` type(results)"),
        op("mpi.barrier", INTERIM, "attr-dict (`:` type($retval)^)?"),
    ]
}

fn point_to_point(table: &Table) -> Vec<OpDef> {
    let mut ops = Vec::new();
    for (name, oldest) in [("mpi.send", MLIR_19), ("mpi.recv", MLIR_19), ("mpi.isend", INTERIM), ("mpi.irecv", INTERIM)]
    {
        let current = upstream(table, name);
        let results = if oldest == MLIR_19 { OPTIONAL_RETVAL } else { "`->` type(results)" };
        for (spelling, has_comm) in [(oldest, false), (COUNT, false), (COUNT, true)] {
            let mut operands = current.operands[..3].to_vec();
            if spelling == COUNT {
                operands.insert(1, int("count"));
            }
            let types: Vec<_> = operands.iter().map(|slot| format!("type(${})", slot.name)).collect();
            operands.extend(has_comm.then(comm));
            let values: Vec<_> = operands.iter().map(|slot| format!("${}", slot.name)).collect();
            let format = format!("`(` {} `)` attr-dict `:` {} {results}", values.join(" `,` "), types.join(" `,` "));
            ops.push(variant(current, spelling, operands, &format));
        }
    }
    ops
}

fn two_buffers(rest: &str) -> String {
    format!("`(` $sendbuf `,` $recvbuf {rest} `)` attr-dict `:` type($sendbuf) `,` type($recvbuf) {OPTIONAL_RETVAL}")
}

fn allreduce(table: &Table) -> Vec<OpDef> {
    let current = upstream(table, "mpi.allreduce");
    let spell = |(has_count, has_comm): (bool, bool)| {
        let mut operands = current.operands[..2].to_vec();
        operands.extend(has_count.then(|| int("count")).into_iter().chain(has_comm.then(comm)));
        let (before, after) = (if has_count { "`,` $count" } else { "" }, if has_comm { "`,` $comm" } else { "" });
        let format = two_buffers(&format!("{before} `,` {EITHER_REDUCTION} {after}"));
        variant(current, if has_count { COUNT } else { INTERIM }, operands, &format)
    };
    [(false, false), (false, true), (true, false), (true, true)].map(spell).into()
}

fn newer(table: &Table) -> Vec<OpDef> {
    let allreduce = upstream(table, "mpi.allreduce");
    let like_allreduce = |name: &str, rest: &str| {
        let mut op = variant(allreduce, NEWER, allreduce.operands.clone(), &two_buffers(rest));
        op.name = name.into();
        op
    };
    let mut allgather = like_allreduce("mpi.allgather", "`,` $comm")
        .summary("Gives every rank the buffers of all ranks, as `MPI_Allgather` does")
        .description("`recvbuf` is divided evenly among the ranks of the communicator, in the order of their ranks.");
    allgather.attributes.clear();
    let reduce_scatter = like_allreduce("mpi.reduce_scatter_block", "`,` $op `,` $comm")
        .summary("Reduces the buffers of all ranks and gives each rank one block, as `MPI_Reduce_scatter_block` does")
        .description("`sendbuf` holds one block for each rank, and a block has as many elements as `recvbuf`.");
    vec![allgather, reduce_scatter]
}

fn xdsl(name: &str, summary: &str, operands: impl IntoIterator<Item = Slot>) -> OpDef {
    let mut op = OpDef::declare(name, XDSL).summary(summary);
    op.is_generic_only = true;
    operands.into_iter().fold(op, OpDef::operand)
}

fn pointer(name: &str) -> Slot {
    Slot::any(name, POINTER).allowing(TypeTest::Any(vec![TypeTest::Named("llvm.ptr".into()), MEMREF]))
}

fn datatype(name: &str) -> Slot {
    Slot::of_type(name, "!mpi.datatype")
}

fn request() -> Slot {
    Slot::of_type("req", "!mpi.request")
}

fn status() -> Slot {
    Slot::of_type("status", "!mpi.status")
}

fn attribute(name: &str, constraint: &str, syntax: AttributeSyntax) -> AttributeSlot {
    AttributeSlot { name: name.into(), constraint: constraint.into(), syntax, ..AttributeSlot::default() }
}

fn xdsl_calls() -> Vec<OpDef> {
    let message = |peer| [pointer("ref"), int("count"), datatype("datatype"), int(peer), int("tag")];
    let reduced = |sent| [sent, pointer("recvbuf"), int("count"), datatype("datatype")];
    let reduction = || attribute("operationtype", "`!mpi.operation<\"MPI_SUM\">` or the like", AttributeSyntax::Type);
    let sent = [pointer("sendbuf"), int("sendcount"), datatype("sendtype")];
    let gathered = [pointer("recvbuf"), int("recvcount"), datatype("recvtype")];
    vec![
        xdsl("mpi.comm.rank", "This process's rank in `MPI_COMM_WORLD`, from `MPI_Comm_rank`", []).result(int("rank")),
        xdsl("mpi.comm.size", "The number of ranks in `MPI_COMM_WORLD`, from `MPI_Comm_size`", []).result(int("size")),
        xdsl("mpi.send", "Sends a message with `MPI_Send`", message("dest")),
        xdsl("mpi.recv", "Receives a message with `MPI_Recv`", message("source")).result(status().optional()),
        xdsl("mpi.isend", "Starts a send with `MPI_Isend`, and puts its request in a slot", message("dest"))
            .operand(request()),
        xdsl("mpi.irecv", "Starts a receive with `MPI_Irecv`, and puts its request in a slot", message("source"))
            .operand(request()),
        xdsl("mpi.wait", "Waits with `MPI_Wait` for the request in a slot, which is null afterwards", [request()])
            .result(status().optional()),
        xdsl("mpi.waitall", "Waits with `MPI_Waitall` for the first `count` requests of a vector", [])
            .operand(Slot::of_type("requests", "!mpi.vector<!mpi.request>"))
            .operand(int("count"))
            .result(Slot::of_type("statuses", "!mpi.vector<!mpi.status>").optional()),
        xdsl("mpi.test", "Asks with `MPI_Test` whether a request is complete", [request()])
            .result(Slot::of_type("flag", "i1"))
            .result(status()),
        xdsl(
            "mpi.bcast",
            "Copies the root's buffer to all ranks with `MPI_Bcast`",
            message("root").into_iter().take(4),
        ),
        xdsl(
            "mpi.reduce",
            "Reduces the buffers of all ranks at the root with `MPI_Reduce`",
            reduced(pointer("sendbuf")),
        )
        .operand(int("root"))
        .attribute(reduction()),
        xdsl(
            "mpi.allreduce",
            "Reduces the buffers of all ranks with `MPI_Allreduce`",
            reduced(pointer("sendbuf").optional()),
        )
        .description("Without `sendbuf`, the reduction is in place.")
        .attribute(reduction()),
        xdsl(
            "mpi.gather",
            "Collects the buffers of all ranks at the root with `MPI_Gather`",
            [sent, gathered].concat(),
        )
        .description("Both counts are for one rank.")
        .operand(int("root")),
    ]
}

fn xdsl_helpers() -> Vec<OpDef> {
    let vector = || {
        Slot::any("vector", "`!mpi.vector` of requests, statuses or datatypes")
            .allowing(TypeTest::Named("mpi.vector".into()))
    };
    let mut field = attribute("field", "the name of a field of `MPI_Status`", AttributeSyntax::Plain);
    field.cases = STATUS_FIELDS.into_iter().map(String::from).zip(0..).collect();
    let name = AttributeSlot { optional: true, ..attribute("bindc_name", "a string", AttributeSyntax::Plain) };
    vec![
        xdsl("mpi.status.get", "Reads one field of a status", [status()]).attribute(field).result(int("value")),
        xdsl("mpi.unwrap_memref", "The address, element count and datatype of a memref", [])
            .operand(Slot::any("ref", "a ranked memref").allowing(MEMREF))
            .result(Slot::of_type("pointer", "!llvm.ptr"))
            .result(int("count"))
            .result(datatype("datatype")),
        xdsl("mpi.get_dtype", "The datatype for an element type", [])
            .attribute(attribute("dtype", "an element type", AttributeSyntax::Type))
            .result(datatype("datatype")),
        xdsl("mpi.allocate", "An array of requests, statuses or datatypes on the stack", [int("count")])
            .attribute(attribute("dtype", "`!mpi.request`, `!mpi.status` or `!mpi.datatype`", AttributeSyntax::Type))
            .attribute(name)
            .result(vector()),
        xdsl("mpi.vector_get", "One element of a vector", [vector(), int("index")])
            .result(Slot::any("element", "the vector's element type")),
        xdsl("mpi.request_null", "Puts `MPI_REQUEST_NULL` in a request slot", [request()]),
    ]
}

#[cfg(test)]
mod tests {
    use crate::Call;
    use crate::testing::check;

    #[test]
    fn each_op_finds_its_spelling() {
        let ops = [
            ("mpi.send(%b, %i, %i, %c) : !m, i32, i32", None),
            ("mpi.send(%b, %i, %i) : !m, i32, i32 -> !mpi.retval", Some(super::MLIR_19)),
            ("mpi.recv(%b, %i, %i, %i) {note} : !m, i32, i32, i32", Some(super::COUNT)),
            ("mpi.recv(%b, %i, %i, %i, %c) : !m, i32, i32, i32", Some(super::COUNT)),
            ("mpi.comm_rank : !mpi.retval, i32", Some(super::MLIR_19)),
            ("mpi.barrier", Some(super::INTERIM)),
            ("mpi.barrier : !mpi.retval", Some(super::INTERIM)),
            ("mpi.allreduce(%b, %b, \"MPI_SUM\", %c) : !m, !m", None),
            ("mpi.allreduce(%b, %b, <MPI_SUM>, %c) : !m, !m", Some(super::INTERIM)),
            ("mpi.allreduce(%b, %b, MPI_SUM) : !m, !m", Some(super::INTERIM)),
            ("mpi.allreduce(%b, %b, %i, <MPI_SUM>) : !m, !m", Some(super::COUNT)),
            ("mpi.allreduce(%b, %b, %i, MPI_SUM, %c) : !m, !m", Some(super::COUNT)),
            ("mpi.allgather(%b, %b, %c) : !m, !m", Some(super::NEWER)),
            ("mpi.reduce_scatter_block(%b, %b, MPI_MAX, %c) : !m, !m -> !mpi.retval", Some(super::NEWER)),
            (r#""mpi.send"(%b, %i, %i, %c) : (!m, i32, i32, !mpi.comm) -> ()"#, None),
            (r#""mpi.send"(%b, %i, %i, %i) : (!m, i32, i32, i32) -> ()"#, Some(super::COUNT)),
            (r#""mpi.send"(%p, %i, %d, %i, %i) : (!llvm.ptr, i32, !mpi.datatype, i32, i32) -> ()"#, Some(super::XDSL)),
            (r#""mpi.allreduce"(%b, %b, %c) <{op = 3 : i32}> : (!m, !m, !mpi.comm) -> ()"#, None),
            (r#""mpi.allreduce"(%b, %b) <{op = #mpi.opclass<MPI_SUM>}> : (!m, !m) -> ()"#, Some(super::INTERIM)),
            (
                r#""mpi.allreduce"(%p, %i, %d) {operationtype = !mpi.operation<"MPI_SUM">} : (!llvm.ptr, i32, !mpi.datatype) -> ()"#,
                Some(super::XDSL),
            ),
            (r#""mpi.wait"(%q) : (!mpi.request) -> !mpi.status"#, Some(super::XDSL)),
        ];
        let language = crate::testing::language();
        for (op, spelling) in ops {
            let text = format!(
                "!m = memref<4xf32>\n\
                 func.func @f(%b: !m, %i: i32, %c: !mpi.comm, %p: !llvm.ptr, %d: !mpi.datatype, %q: !mpi.request) {{\n\
                 {op}\nreturn\n}}"
            );
            check(&text);
            let item = ir::Op::of(&language.parse(&text).item_at(syntax::size(text.find(op).unwrap())));
            assert_eq!(Call::read(&item).expect(op).def.spelling(), spelling, "{op}");
        }
    }
}
