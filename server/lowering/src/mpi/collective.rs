//! Collectives on buffers. Reductions are not defined on derived datatypes, so a view with gaps is packed.

use dialects::mpi::Kind;
use dialects::mpi::element::Class;
use itertools::Itertools;

use super::Outcome;
use super::arithmetic::Int;
use super::code::Code;
use super::data::Data;
use super::types::POINTER;
use super::view::View;

pub(super) fn lower(code: &mut Code<'_>) -> Outcome {
    let call = code.call;
    let sent = Data::new(code, call.sent().expect("a collective sends"))?;
    let received = Data::new(code, call.received().expect("a collective receives"))?;
    let target = Dense::new(code, &received)?;
    let source = if sent.name() == received.name() { None } else { Some(Dense::new(code, &sent)?) };
    let (from, to) = (&source.as_ref().unwrap_or(&target).address, &target.address);
    let sides = Sides { sent: &sent, received: &received, from, to, comm: code.comm()? };
    match call.kind {
        Kind::Bcast => bcast(code, &sides),
        Kind::Gather | Kind::Allgather => gather(code, &sides),
        _ => reduce(code, &sides),
    }?;
    if let Some(packed) = &target.packed {
        packed.copy(code, &packed.copy, &packed.view);
    }
    for packed in source.iter().chain([&target]).filter_map(|dense| dense.packed.as_ref()) {
        code.run(format!("memref.dealloc {} : {}", packed.copy.name, packed.copy.ty));
    }
    Ok(())
}

struct Sides<'a> {
    sent: &'a Data<'a>,
    received: &'a Data<'a>,
    from: &'a str,
    to: &'a str,
    comm: String,
}

/// `MPI_Bcast`
fn bcast(code: &mut Code<'_>, sides: &Sides<'_>) -> Outcome {
    let (count, datatype) = (sides.sent.count(code, None)?, sides.sent.datatype(code)?);
    code.call_own(&[sides.to, &count, &datatype, &code.operand("root"), &sides.comm])
}

/// `MPI_Reduce`, `MPI_Allreduce` and `MPI_Reduce_scatter_block`
fn reduce(code: &mut Code<'_>, sides: &Sides<'_>) -> Outcome {
    let (Sides { sent, received, comm, .. }, kind) = (sides, code.call.kind);
    if let Some((ty, _)) = sent.element.as_ref().filter(|(_, element)| element.class == Class::Opaque) {
        return Err(
            code.refuse(format!("MPI has no portable datatype for `{ty}`, so it cannot be reduced; convert it first"))
        );
    }
    let count = match kind {
        Kind::ReduceScatterBlock => {
            let available = per_rank(code, sent, comm)?;
            received.count(code, Some(available))?
        }
        // Only the root's receive buffer has to be large enough.
        Kind::Reduce => sent.count(code, None)?,
        _ => {
            let room = received.capacity(code);
            sent.count(code, room)?
        }
    };
    let root = (kind == Kind::Reduce).then(|| code.operand("root"));
    let rank = root.as_ref().map(|_| code.query("rank", "MPI_Comm_rank", comm)).transpose()?;
    let from = in_place_if(code, sides.from, sides.to, rank.as_ref().zip(root.as_ref()));
    let reduction = code.call.reduction().expect("the rules know the reduction").name;
    let (datatype, reduction) = (sent.datatype(code)?, code.handle(reduction)?);
    let arguments = [&*from, sides.to, &count, &datatype, &reduction].into_iter().chain(root.as_deref());
    code.call_own(&arguments.chain([&**comm]).collect::<Vec<_>>())
}

/// `MPI_Gather` and `MPI_Allgather`
fn gather(code: &mut Code<'_>, sides: &Sides<'_>) -> Outcome {
    let Sides { sent, received, comm, .. } = sides;
    let root = (code.call.kind == Kind::Gather).then(|| code.operand("root"));
    let (send_count, send_type, receive_type) =
        (sent.count(code, None)?, sent.datatype(code)?, received.datatype(code)?);
    let room = received.view.is_some().then(|| per_rank(code, received, comm)).transpose()?;
    let (block, receive_count) = match room {
        Some(block) if root.is_none() => (block.clone(), code.c_count(&block, received.items(), &[])?),
        _ => (received.elements(code), received.count(code, room)?),
    };
    // In place means that a rank's data already lies in its own block of the result.
    let element_bytes = match &received.element {
        Some((_, element)) => Int::Known(element.bytes as i64),
        None => {
            let bytes = code.query("type_size", "MPI_Type_size", &receive_type)?;
            code.widen("element_bytes", &bytes)
        }
    };
    let rank = code.query("rank", "MPI_Comm_rank", comm)?;
    let factors = [block, element_bytes, code.widen("position", &rank)];
    let offset = code.product("block_offset", &factors);
    let offset = code.i64_of(&offset);
    let own_block = code.item("own_block", sides.to, &offset, Some("i64"), "i8");
    let from = in_place_if(code, sides.from, &own_block, Some(&rank).zip(root.as_ref()));
    let arguments = [&*from, &send_count, &send_type, sides.to, &receive_count, &receive_type];
    code.call_own(&arguments.into_iter().chain(root.as_deref()).chain([&**comm]).collect::<Vec<_>>())
}

/// Each rank's share of a view.
fn per_rank(code: &mut Code<'_>, data: &Data<'_>, comm: &str) -> Outcome<Int> {
    let size = code.query("ranks", "MPI_Comm_size", comm)?;
    let (size, all) = (code.widen("ranks", &size), data.capacity(code).expect("it is a view"));
    Ok(code.divide("per_rank", &all, &size))
}

/// The send buffer, or `MPI_IN_PLACE` if it is at `place`. Where there is a root, only that rank may say so.
fn in_place_if(code: &mut Code<'_>, from: &str, place: &str, rank_and_root: Option<(&String, &String)>) -> String {
    let in_place = code.address("MPI_IN_PLACE", code.target.abi.in_place);
    let same = (from != place).then(|| code.compare("is_in_place", "eq", from, place, POINTER));
    let is_root = rank_and_root.map(|(rank, root)| code.compare("is_root", "eq", rank, root, "i32"));
    let both = |left, right| code.define("is_in_place", &format!("llvm.and {left}, {right} : i1"));
    match same.into_iter().chain(is_root).reduce(both) {
        Some(condition) => code.select("sendbuf", &condition, &in_place, from, POINTER),
        None => in_place,
    }
}

/// A buffer's elements without gaps.
struct Dense {
    address: String,
    packed: Option<Packed>,
}

struct Packed {
    view: View,
    copy: View,
    /// Where only the run time knows whether the copy is needed.
    condition: Option<String>,
}

impl Dense {
    /// A receive buffer is copied in too, since the call may write only part of it.
    fn new(code: &mut Code<'_>, data: &Data<'_>) -> Outcome<Self> {
        let Some(view) = data.strided() else { return Ok(Self { address: data.address(code), packed: None }) };
        let sizes = view.sizes(code);
        let shape = sizes.iter().map(|size| if let Int::Known(size) = size { format!("{size}x") } else { "?x".into() });
        let ty = format!("memref<{}{}>", shape.format(""), view.layout.element);
        let as_index = |size: &Int| match size {
            Int::Value(size) => Some(code.define("extent", &format!("arith.index_cast {size} : i64 to index"))),
            Int::Known(_) => None,
        };
        let extents = sizes.iter().filter_map(as_index).join(", ");
        let name = code.define_anew("packed", &format!("memref.alloc({extents}) : {ty}"));
        let copy = View::new(code, name, ir::Type::new(&ty))?;
        let condition = view.layout.is_dense().is_none().then(|| view.has_gaps(code));
        let packed = Packed { view: view.clone(), copy, condition };
        packed.copy(code, view, &packed.copy);
        let mut address = packed.copy.address(code);
        if let Some(has_gaps) = &packed.condition {
            let own = view.address(code);
            address = code.select("dense", has_gaps, &address, &own, POINTER);
        }
        Ok(Self { address, packed: Some(packed) })
    }
}

impl Packed {
    /// `memref.copy` would need MLIR's runtime library.
    fn copy(&self, code: &mut Code<'_>, from: &View, to: &View) {
        let copy = format!("linalg.copy ins({} : {}) outs({} : {})", from.name, from.ty, to.name, to.ty);
        match &self.condition {
            Some(condition) => [format!("scf.if {condition} {{"), format!("  {copy}"), "}".into()]
                .into_iter()
                .for_each(|line| code.run(line)),
            None => code.run(copy),
        }
    }
}
