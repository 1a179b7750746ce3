//! One pattern for each kind of call, whatever its spelling. The longer ones have their own files.

use ir::{Op, Type};
use mpi::element::{Class, Element};
use mpi::error_class::ErrorClass;
use mpi::{CallKind, type_name};
use rewrite::text;

use super::code::Code;
use super::value::SsaValue;
use super::view::{self, View};
use super::{Outcome, collective, message, requests, stack, status};
use crate::MpiLibrary;

pub(super) fn lower(code: &mut Code<'_>) -> Outcome {
    let handle = code.conventions.types.handle;
    match code.call.kind {
        CallKind::Init => {
            if code.conventions.abi.library == MpiLibrary::Standard {
                assert_standard_abi(code)?;
            }
            let null = code.address("NULL", 0);
            code.call_own(&[&null, &null])
        }
        CallKind::Finalize => code.call_own(&[]),
        CallKind::CommWorld => code.handle("MPI_COMM_WORLD").map(|world| code.give("comm", world)),
        CallKind::CommRank => on_communicator(code, &[], "rank", "i32"),
        CallKind::CommSize => on_communicator(code, &[], "size", "i32"),
        CallKind::CommSplit => {
            on_communicator(code, &[&code.operand("color"), &code.operand("key")], "newcomm", handle)
        }
        CallKind::Barrier => code.comm().and_then(|comm| code.call_own(&[&comm])),
        CallKind::Send | CallKind::Recv | CallKind::Isend | CallKind::Irecv => message::lower(code),
        CallKind::Bcast => message::broadcast(code),
        CallKind::Wait => requests::wait(code),
        CallKind::Waitall => requests::wait_all(code),
        CallKind::Test => requests::test(code),
        CallKind::Reduce
        | CallKind::Allreduce
        | CallKind::Gather
        | CallKind::Allgather
        | CallKind::ReduceScatterBlock => collective::lower(code),
        CallKind::RetvalCheck => retval_check(code),
        CallKind::ErrorClass => class_of_operand(code).map(|class| code.give("errclass", class)),
        CallKind::StatusGet => status::get(code),
        CallKind::UnwrapMemref => unwrap_memref(code),
        CallKind::GetDtype => {
            let ty = dtype(code)?;
            give_datatype(code, &ty, view::element(code, &ty)?)
        }
        CallKind::Allocate => {
            let ty = item_type(code, &dtype(code)?);
            stack::reserve(code, "vector", code.call.operand("count"), &ty).map(drop)
        }
        CallKind::VectorGet => vector_get(code),
        CallKind::RequestNull => {
            let (slot, null) = (requests::slot_operand(code)?, code.handle("MPI_REQUEST_NULL")?);
            code.store(&null, &slot, handle);
            Ok(())
        }
    }
}

/// A library of MPI 5 with an ABI of its own links all the same, and says so only when asked.
fn assert_standard_abi(code: &mut Code<'_>) -> Outcome {
    let (major, minor) = (code.slot("abi_major", "i32"), code.slot("abi_minor", "i32"));
    code.call_helper("MPI_Abi_get_version", &[&major, &minor])?;
    let (major, zero) = (code.load("abi_major", &major, "i32"), code.constant("zero", 0, "i32"));
    let is_standard = code.compare("is_standard", "sgt", &major, &zero, "i32");
    code.run(text!("cf.assert {}, \"this code is for the MPI-5 standard ABI; link it with -lmpi_abi\"", is_standard));
    Ok(())
}

/// A function that takes the communicator first and writes its result through its last parameter.
fn on_communicator(code: &mut Code<'_>, middle: &[&SsaValue], result: &str, ty: &str) -> Outcome {
    let (comm, slot) = (code.comm()?, code.slot(result, ty));
    code.call_own(&[&[&comm], middle, &[&slot]].concat())?;
    let value = code.load(result, &slot, ty);
    code.give(result, value);
    Ok(())
}

fn class_of_operand(code: &mut Code<'_>) -> Outcome<SsaValue> {
    code.query("class", "MPI_Error_class", &code.operand("val"))
}

/// An error code is not its class, except for success. A class is its own class.
fn retval_check(code: &mut Code<'_>) -> Outcome {
    let class = code.call.keyword("errclass").and_then(|name| ErrorClass::named(&name.text));
    let class = class.expect("the rules know the class");
    let verdict = match class.value(code.conventions.abi.library) {
        None => {
            let remark = format!("{} has no {}", code.conventions.abi.library.name(), class.name);
            code.define("absent", format!("llvm.mlir.constant(false) : i1 // {remark}"))
        }
        Some(value) => {
            let actual = if value == 0 { code.operand("val") } else { class_of_operand(code)? };
            let expected = code.constant(class.name, value, "i32");
            code.compare("matches", "eq", &actual, &expected, "i32")
        }
    };
    code.give("res", verdict);
    Ok(())
}

fn dtype(code: &Code<'_>) -> Outcome<Type> {
    code.call.dtype().ok_or_else(|| code.refuse("`dtype` is an alias that is not defined"))
}

/// The first op outside the dialect that uses a result. `mpi` ops look back at the definition; others cannot.
fn foreign_user(code: &Code<'_>, result: &str) -> Option<Op> {
    let value = code.call.op.result_values().into_iter().nth(code.call.result(result)?)?;
    stack::users(&value).into_iter().find(|user| CallKind::of(user).is_none())
}

fn give_datatype(code: &mut Code<'_>, ty: &Type, element: Element) -> Outcome {
    if let Some(user) = (element.class == Class::Opaque).then(|| foreign_user(code, "datatype")).flatten() {
        let name = user.name();
        return Err(code.refuse(format!("MPI has no portable datatype for `{ty}`, so none can be passed to `{name}`")));
    }
    code.handle(element.datatype).map(|datatype| code.give("datatype", datatype))
}

fn unwrap_memref(code: &mut Code<'_>) -> Outcome {
    let ty = code.call.operand("ref").and_then(|operand| operand.ty.clone());
    let view =
        View::new(code, code.operand("ref"), ty.ok_or_else(|| code.refuse("the memref's type is not defined"))?)?;
    let is_dense = view.layout.is_dense();
    if let Some(user) = (is_dense != Some(true)).then(|| foreign_user(code, "pointer")).flatten() {
        let problem =
            format!("{} has gaps, which the pointer that goes to {} cannot describe", view.value.name(), user.name());
        if is_dense.is_some() {
            return Err(code.refuse(format!("{problem}; pass the memref, or copy it first")));
        }
        let (has_gaps, never) = (view.has_gaps(code), code.constant("false", 0, "i1"));
        let is_dense = code.compare("is_dense", "eq", &has_gaps, &never, "i1");
        code.run(text!("cf.assert {}, \"{}\"", is_dense, problem));
    }
    let (address, elements) = (view.address(code), view.element_count(code));
    let count = code.c_count(&elements, 1, &[])?;
    code.give("pointer", address);
    code.give("count", count);
    give_datatype(code, &view.layout.element, view.element)
}

fn item_type(code: &Code<'_>, element: &Type) -> String {
    if type_name(element) == Some("status") {
        status::record_type(code.conventions.abi)
    } else {
        code.conventions.types.handle.into()
    }
}

fn vector_get(code: &mut Code<'_>) -> Outcome {
    let element = code.call.reading.result_types[0].as_ref().ok_or_else(|| code.refuse("the type is not defined"))?;
    let ty = item_type(code, element);
    let mut value = code.item("element", &code.operand("vector"), &code.operand("index"), "i32", &ty);
    if !code.conventions.types.is_address(element) {
        value = code.load("element", &value, &ty);
    }
    code.give("element", value);
    Ok(())
}
