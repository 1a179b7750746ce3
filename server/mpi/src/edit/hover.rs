//! What hover says about `mpi` ops and keywords, as Markdown.

use ir::Op;
use ir::views::Layout;
use itertools::Itertools;
use ods::OpDef;
use rules::editing::KeywordMeaning;

use crate::abi::{self, Abi};
use crate::element::Element;
use crate::error_class::ErrorClass;
use crate::function::CFunction;
use crate::reduction::Reduction;
use crate::{Buffer, Call, CallKind};

/// Which of the dialect's spellings a definition is, unless it is MLIR 22's.
pub fn spelling(def: &OpDef) -> Option<String> {
    def.spelling().filter(|_| def.name.starts_with("mpi.")).map(|spelling| format!("As written for {spelling}."))
}

/// The C call that an op becomes, with the user's values as its arguments, and the function's prototype.
pub fn c_call(op: &Op) -> Option<String> {
    let call = Call::read(op)?;
    let code = match CFunction::of(call.kind) {
        Some(function) => {
            let mut arguments = function.signature().map(|(parameter, _)| argument(&call, parameter));
            format!("{}({});\n// {}", function.name, arguments.join(", "), function.prototype())
        }
        None => without_function(&call)?,
    };
    Some(format!("```c\n{code}\n```"))
}

/// The meaning of an error class, with its value in each ABI, or of a reduction, with the elements that it takes.
pub fn keyword(name: &str) -> Option<KeywordMeaning> {
    if let Some(reduction) = Reduction::named(name) {
        let markdown = format!("`{name}`: {}. Defined on {}.", reduction.meaning, reduction.domain_in_words());
        return Some(KeywordMeaning { summary: reduction.meaning, markdown });
    }
    let class = ErrorClass::named(name)?;
    let value = |abi: &Abi| class.value(abi.library).map_or("absent".into(), |value| value.to_string());
    let values = abi::ALL.iter().map(|abi| format!("- {} in {}", value(abi), abi.library.name())).join("\n");
    Some(KeywordMeaning { summary: class.meaning, markdown: format!("`{name}`: {}.\n\n{values}", class.meaning) })
}

fn without_function(call: &Call<'_>) -> Option<String> {
    let first = call.reading.operands.first().map_or("", |operand| c_name(operand.token.text));
    Some(match call.kind {
        CallKind::CommWorld => "MPI_COMM_WORLD".into(),
        CallKind::RetvalCheck => match call.keyword("errclass")?.text.as_str() {
            "MPI_SUCCESS" => format!("{first} == MPI_SUCCESS"),
            class => format!("MPI_Error_class({first}, &class);\nclass == {class}"),
        },
        CallKind::StatusGet => format!("{first}->{}", call.keyword("field")?.text),
        CallKind::GetDtype => Element::of(&call.dtype()?)?.datatype.into(),
        CallKind::RequestNull => format!("*{first} = MPI_REQUEST_NULL;"),
        _ => return None,
    })
}

/// `%0` keeps its sigil, since it would read as a number.
fn c_name(value: &str) -> &str {
    value.strip_prefix('%').filter(|name| !name.starts_with(|first: char| first.is_ascii_digit())).unwrap_or(value)
}

fn argument(call: &Call<'_>, parameter: &str) -> String {
    let operand = |name: &str| call.operand(name).map(|operand| c_name(operand.token.text).to_string());
    let buffer = match parameter {
        "recvcount" | "recvtype" => call.received(),
        _ => call.sent().or_else(|| call.received()),
    };
    let known = match parameter {
        "argc" | "argv" => Some("NULL".into()),
        "comm" => operand("comm").or(Some("MPI_COMM_WORLD".into())),
        "buf" => operand("ref"),
        "sendbuf" => {
            operand("sendbuf").filter(|sent| Some(sent) != operand("recvbuf").as_ref()).or(Some("MPI_IN_PLACE".into()))
        }
        "recvcount" if call.kind == CallKind::Allgather => buffer.map(|it| format!("{} / size", describe(call, it).0)),
        "count" | "sendcount" | "recvcount" => buffer.map(|it| describe(call, it).0).or_else(|| operand("count")),
        "datatype" | "sendtype" | "recvtype" => buffer.map(|it| describe(call, it).1),
        "op" => call.reduction_name().map(|name| name.text),
        "errorcode" => operand("val"),
        "request" => operand("req").map(|request| if call.is_xdsl() { request } else { format!("&{request}") }),
        "status" if call.result("status").is_none() => Some("MPI_STATUS_IGNORE".into()),
        "statuses" if call.result("statuses").is_none() => Some("MPI_STATUSES_IGNORE".into()),
        _ => operand(parameter),
    };
    known.unwrap_or_else(|| format!("&{parameter}"))
}

/// The count and the datatype.
fn describe(call: &Call<'_>, buffer: Buffer<'_>) -> (String, String) {
    let layout = buffer.data.ty.as_ref().and_then(Layout::of);
    let is_message = call.kind.is_send() || call.kind.is_receive();
    if is_message && layout.as_ref().is_some_and(|layout| layout.is_dense() != Some(true)) {
        return ("1".into(), "strided_type".into());
    }
    let count = match (buffer.count, layout.and_then(|layout| layout.element_count())) {
        (Some(count), _) => c_name(count.token.text).into(),
        (None, Some(elements)) => elements.to_string(),
        (None, None) => format!("elements({})", c_name(buffer.data.token.text)),
    };
    match buffer.element().as_ref().and_then(Element::of) {
        Some(element) if element.items() > 1 => (format!("{count} * {}", element.items()), element.datatype.into()),
        Some(element) => (count, element.datatype.into()),
        None => (count, buffer.datatype.map_or("datatype", |operand| c_name(operand.token.text)).into()),
    }
}

#[cfg(test)]
mod tests {
    fn call_of(text: &str) -> String {
        let language = crate::testing::language();
        let hover = super::c_call(&ir::Op::of(&language.parse(text).item_at(0.into()))).unwrap();
        hover.lines().nth(1).unwrap().into()
    }

    #[test]
    fn arguments_are_in_the_order_of_c() {
        assert_eq!(
            call_of("mpi.send(%buf, %tag, %to, %comm) : memref<3x4xf32>, i32, i32"),
            "MPI_Send(buf, 12, MPI_FLOAT, to, tag, comm);"
        );
        assert_eq!(
            call_of("%r = mpi.irecv(%buf, %n, %tag, %from) : memref<?xf16>, i32, i32, i32 -> !mpi.request"),
            "MPI_Irecv(buf, n * 2, MPI_BYTE, from, tag, MPI_COMM_WORLD, &request);"
        );
        assert_eq!(
            call_of("mpi.allreduce(%x, %x, MPI_SUM, %comm) : memref<?xi64>, memref<?xi64>"),
            "MPI_Allreduce(MPI_IN_PLACE, x, elements(x), MPI_INT64_T, MPI_SUM, comm);"
        );
    }

    #[test]
    fn a_numbered_value_does_not_pass_for_a_number() {
        let call = call_of("mpi.send(%buf, %0, %1) : memref<4xf32>, i32, i32");
        assert_eq!(call, "MPI_Send(buf, 4, MPI_FLOAT, %1, %0, MPI_COMM_WORLD);");
    }

    #[test]
    fn an_error_class_shows_each_value() {
        let hover = super::keyword("MPI_ERR_ERRHANDLER").unwrap().markdown;
        assert!(hover.ends_with("- 80 in MPICH\n- absent in Open MPI\n- 61 in the MPI-5 standard ABI"), "{hover}");
    }
}
