use ir::Type;
use rules::Context;
use rules::common::definition::attributes;

use super::{Shape, misspelt_name};
use crate::element::Element;
use crate::spellings::STATUS_FIELDS;
use crate::{Call, CallKind, type_name};

rules::rule! {
    /// An `mpi` op in generic form that lacks an attribute, or has one of the wrong kind.
    ///
    /// ```mlir,bad
    /// func.func @f(%status: !mpi.status) {
    ///   %from = "mpi.status.get"(%status) {field = "MPI_SENDER"} : (!mpi.status) -> i32
    ///   return
    /// }
    /// ```
    ///
    /// ```mlir,good
    /// func.func @f(%status: !mpi.status) {
    ///   %from = "mpi.status.get"(%status) {field = "MPI_SOURCE"} : (!mpi.status) -> i32
    ///   return
    /// }
    /// ```
    pub static INVALID_ATTRIBUTE = Error "mpi-invalid-attribute";
}

pub(super) fn check(cx: &mut Context<'_>, call: &Call<'_>) -> Shape {
    if let Some(finding) = attributes::missing(call.fitting(), &INVALID_ATTRIBUTE) {
        cx.add(finding);
        return Shape::Wrong;
    }
    let Some(slot) = call.def.attributes.iter().find(|slot| !slot.optional) else { return Shape::Right };
    let Some(attribute) = call.reading.attribute(&slot.name) else { return Shape::Right };
    let value = call.op.attr_of(attribute);
    let is_right = match call.kind {
        CallKind::StatusGet if value.as_ref().is_some_and(|value| value.string().is_some()) => {
            let field = call.keyword("field").filter(|field| !STATUS_FIELDS.contains(&field.text.as_str()));
            let Some(field) = field else { return Shape::Right };
            let what = "`MPI_SOURCE`, `MPI_TAG` or `MPI_ERROR`";
            misspelt_name::report(cx, &INVALID_ATTRIBUTE, &field, what, &STATUS_FIELDS);
            return Shape::Wrong;
        }
        CallKind::StatusGet => false,
        CallKind::Allocate => call.dtype().is_none_or(|ty| is_vector_element(&ty)),
        CallKind::GetDtype => call.dtype().is_none_or(|ty| Element::of(&ty).is_some() || ty.dialect().is_some()),
        _ if call.is_xdsl() => {
            value.as_ref().and_then(|value| type_name(value.ty()?)) == Some("operation")
                && call.keyword(&slot.name).is_some()
        }
        _ => call.keyword(&slot.name).is_some(),
    };
    if is_right {
        return Shape::Right;
    }
    cx.report(&INVALID_ATTRIBUTE, attribute.range, format!("expected {} as `{}`", slot.constraint, slot.name));
    Shape::Wrong
}

pub(super) fn is_vector_element(ty: &Type) -> bool {
    matches!(type_name(ty), Some("request" | "status" | "datatype"))
}

#[cfg(test)]
mod tests {
    use crate::rules::fixture::check;

    #[test]
    fn attributes_of_xdsl_are_checked() {
        check(
            r#"
  %a = "mpi.get_dtype"() : () -> !mpi.datatype
  //   ^^^^^^^^^^^^^^^ error[mpi-invalid-attribute]: `mpi.get_dtype` needs the attribute `dtype`
  %b = "mpi.get_dtype"() <{dtype = 4 : i32}> : () -> !mpi.datatype
  //                               ^^^^^^^ error[mpi-invalid-attribute]: expected an element type
  %c = "mpi.allocate"(%n) {dtype = i32} : (i32) -> !mpi.vector<i32>
  //                               ^^^ error[mpi-invalid-attribute]
  "mpi.allreduce"(%p, %n, %t) {operationtype = #mpi.operation<"MPI_SUM">} : (!llvm.ptr, i32, !mpi.datatype) -> ()
  //                                           ^^^^^^^^^^^^^^^^^^^^^^^^^ error[mpi-invalid-attribute]
  %d = "mpi.get_dtype"() <{"dtype" = f64}> : () -> !mpi.datatype"#,
        );
    }
}
