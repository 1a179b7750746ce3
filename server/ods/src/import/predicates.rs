//! The C++ predicate of a type constraint as a [`TypeTest`]. It knows the phrases of MLIR's own `.td` files, and any
//! other phrase is unknown.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::classes::Classes;
use super::records::Record;
use crate::verifier::TypeKind::{self, *};
use crate::verifier::TypeTest::{self, All, Any, Element, Kind, Named, Not, OneOf, Rank, SomeOf, Unknown};

const MAX_DEPTH: u32 = 64;
const MAX_RECORDS: u32 = 5000;
const MAX_BYTES: usize = 1 << 18;

pub(super) struct Predicates<'a> {
    pub classes: Classes<'a>,
    /// By the name of the predicate's record.
    compiled: RefCell<FxHashMap<&'a str, TypeTest>>,
}

impl<'a> Predicates<'a> {
    pub fn new(classes: Classes<'a>) -> Self {
        Self { classes, compiled: RefCell::default() }
    }

    pub fn test_of(&self, constraint: Record<'a>) -> TypeTest {
        let Some(predicate) = constraint.child("predicate") else { return Unknown };
        let compile = || {
            let Some(code) = code_of(predicate, 0, &mut { MAX_RECORDS }) else { return Unknown };
            self.expression(&code.split_whitespace().collect::<String>(), "$_self", 0)
        };
        self.compiled.borrow_mut().entry(predicate.text("!name")).or_insert_with(compile).clone()
    }

    /// `code` has no white space, and `variable` is the type under test.
    fn expression(&self, code: &str, variable: &str, depth: u32) -> TypeTest {
        let inner = |code| self.expression(code, variable, depth + 1);
        if depth > MAX_DEPTH || split(code, "?").len() > 1 {
            return Unknown;
        }
        for (operator, join) in [("||", any as fn(Vec<TypeTest>) -> TypeTest), ("&&", all)] {
            let parts = split(code, operator);
            if parts.len() > 1 {
                return join(parts.into_iter().map(inner).collect());
            }
        }
        if let Some(("", inside)) = last_call(code) {
            return inner(inside);
        }
        match code.strip_prefix('!').map(inner) {
            Some(Unknown) => Unknown,
            Some(test) => Not(Box::new(test)),
            None => self.phrase(code, variable, depth).unwrap_or_default(),
        }
    }

    fn phrase(&self, code: &str, variable: &str, depth: u32) -> Option<TypeTest> {
        match code {
            "true" => return Some(All(Vec::new())),
            "false" => return Some(Any(Vec::new())),
            _ => {}
        }
        if let Some((subject, comparison)) = code.rsplit_once(".getRank()") {
            return about(subject, variable, rank(comparison)?);
        }
        let (callee, argument) = last_call(code)?;
        // [](::mlir::Type elementType) { return ...; }(argument)
        if let Some(lambda) = callee.strip_prefix("[](::mlir::Type") {
            let (parameter, body) = lambda.strip_suffix(";}")?.split_once("){return")?;
            return about(argument, variable, self.expression(body, parameter, depth + 1));
        }
        if let Some(classes) = template_argument(callee, "isa") {
            return about(argument, variable, any(classes.split(',').map(|class| self.class(class)).collect()));
        }
        let (subject, name) = callee.rsplit_once('.')?;
        about(subject, variable, method(name, argument)?)
    }

    fn class(&self, class: &str) -> TypeTest {
        let upstream = class.trim_start_matches("::").strip_prefix("mlir::");
        upstream.and_then(upstream_class).or_else(|| self.classes.type_name(class).map(Named)).unwrap_or_default()
    }
}

/// The C++ that ODS would generate.
fn code_of(predicate: Record<'_>, depth: u32, budget: &mut u32) -> Option<String> {
    *budget = budget.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
    let Some(kind) = predicate.reference("kind") else { return Some(predicate.text("predExpr").into()) };
    let parts = predicate.each_child("children").map(|child| code_of(child?, depth + 1, budget));
    let parts = parts.collect::<Option<Vec<_>>>()?;
    let (pattern, replacement) = (predicate.text("pattern"), predicate.text("replacement"));
    let code = match (kind, &parts[..]) {
        ("PredCombinerAnd", []) => "true".into(),
        ("PredCombinerOr", []) => "false".into(),
        ("PredCombinerAnd", _) => format!("({})", parts.join("&&")),
        ("PredCombinerOr", _) => format!("({})", parts.join("||")),
        ("PredCombinerNot", [only]) => format!("(!({only}))"),
        ("PredCombinerConcat", [only]) => format!("({}{only}{})", predicate.text("prefix"), predicate.text("suffix")),
        ("PredCombinerSubstLeaves", [only]) if only.matches(pattern).count() * replacement.len() < MAX_BYTES => {
            only.replace(pattern, replacement)
        }
        _ => return None,
    };
    (code.len() < MAX_BYTES).then_some(code)
}

/// The parts between the operators that are in no bracket.
fn split<'c>(code: &'c str, operator: &str) -> Vec<&'c str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, byte) in code.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            _ if depth == 0 && at >= start && code.as_bytes()[at..].starts_with(operator.as_bytes()) => {
                parts.push(&code[start..at]);
                start = at + operator.len();
            }
            _ => {}
        }
    }
    parts.push(&code[start..]);
    parts
}

/// The `a` and `b` of `a(b)`.
fn last_call(code: &str) -> Option<(&str, &str)> {
    let (code, mut depth) = (code.strip_suffix(')')?, 1);
    let open = code.rfind(|next| {
        depth += i32::from(next == ')') - i32::from(next == '(');
        depth == 0
    })?;
    Some((&code[..open], &code[open + 1..]))
}

/// The `T` of `::llvm::isa<T>`.
fn template_argument<'c>(callee: &'c str, function: &str) -> Option<&'c str> {
    let callee = callee.trim_start_matches("::").trim_start_matches("llvm::").trim_start_matches("mlir::");
    let argument = callee.strip_prefix(function)?.strip_prefix('<')?.strip_suffix('>')?;
    (!argument.contains(['(', '<'])).then_some(argument)
}

/// A test of `subject` as one of `variable`, if the subject is that type or one of its element types.
fn about(mut subject: &str, variable: &str, mut test: TypeTest) -> Option<TypeTest> {
    for _ in 0..MAX_DEPTH {
        if subject == variable || test == Unknown {
            return Some(test);
        }
        let (callee, argument) = last_call(subject)?;
        subject = match callee.strip_suffix(".getElementType") {
            Some(container) if test == All(Vec::new()) => container,
            Some(container) => {
                test = Element(Box::new(test));
                container
            }
            None => (callee.is_empty() || template_argument(callee, "cast").is_some()).then_some(argument)?,
        };
    }
    None
}

fn rank(comparison: &str) -> Option<TypeTest> {
    let (operator, number) = comparison.split_at(comparison.find(|next: char| next.is_ascii_digit())?);
    let number: u32 = number.parse().ok()?;
    Some(match operator {
        "==" => Rank(number, number),
        ">=" => Rank(number, u32::MAX),
        ">" => Rank(number.checked_add(1)?, u32::MAX),
        "<=" => Rank(0, number),
        "<" => Rank(0, number.checked_sub(1)?),
        _ => return None,
    })
}

fn exactly(ty: &str) -> TypeTest {
    OneOf(vec![ty.into()])
}

fn kinds(kinds: &[TypeKind]) -> TypeTest {
    any(kinds.iter().copied().map(Kind).collect())
}

fn method(name: &str, argument: &str) -> Option<TypeTest> {
    if !argument.is_empty() {
        let width: u32 = argument.parse().ok()?;
        let prefixes: &[&str] = match name {
            "isInteger" => &["i", "si", "ui"],
            "isSignlessInteger" => &["i"],
            "isSignedInteger" => &["si"],
            "isUnsignedInteger" => &["ui"],
            _ => return None,
        };
        return Some(OneOf(prefixes.iter().map(|prefix| format!("{prefix}{width}")).collect()));
    }
    Some(match name {
        "isInteger" => Kind(Integer),
        "isSignlessInteger" => Kind(Signless),
        "isSignedInteger" => Kind(Signed),
        "isUnsignedInteger" => Kind(Unsigned),
        "isIndex" => exactly("index"),
        "isIntOrIndex" => any(vec![Kind(Integer), exactly("index")]),
        "isSignlessIntOrIndex" => any(vec![Kind(Signless), exactly("index")]),
        "isIntOrFloat" => kinds(&[Integer, Float, Lookalike]),
        "isSignlessIntOrFloat" => kinds(&[Signless, Float, Lookalike]),
        "isIntOrIndexOrFloat" => any(vec![kinds(&[Integer, Float, Lookalike]), exactly("index")]),
        "isF16" | "isF32" | "isF64" | "isF80" | "isF128" | "isBF16" | "isTF32" => exactly(&name[2..].to_lowercase()),
        "hasRank" => Kind(Ranked),
        "hasStaticShape" => Kind(StaticShape),
        "hasTrait<::mlir::ValueSemantics>" => kinds(&[RankedTensor, UnrankedTensor, Vector, Lookalike]),
        _ => return None,
    })
}

/// A class of the namespace `mlir`.
fn upstream_class(class: &str) -> Option<TypeTest> {
    Some(match class.strip_suffix("Type")? {
        "" => All(Vec::new()),
        "Integer" => Kind(Integer),
        "Float" => kinds(&[Float, Lookalike]),
        "Complex" => Kind(Complex),
        "Tuple" => Kind(Tuple),
        "Function" => Kind(Function),
        "Vector" => Kind(Vector),
        "FixedVector" | "ScalableVector" => All(vec![Kind(Vector), Unknown]),
        "RankedTensor" => Kind(RankedTensor),
        "UnrankedTensor" => Kind(UnrankedTensor),
        "Tensor" => kinds(&[RankedTensor, UnrankedTensor]),
        "MemRef" => Kind(RankedMemRef),
        "UnrankedMemRef" => Kind(UnrankedMemRef),
        "BaseMemRef" => kinds(&[RankedMemRef, UnrankedMemRef]),
        "Shaped" => kinds(&[RankedTensor, UnrankedTensor, RankedMemRef, UnrankedMemRef, Vector, Lookalike]),
        "Index" => exactly("index"),
        "None" => exactly("none"),
        "BFloat16" => exactly("bf16"),
        "FloatTF32" => exactly("tf32"),
        // These have no records.
        quantized if quantized.starts_with("quant::") => SomeOf("quant".into()),
        float => {
            let name = float.strip_prefix("Float").filter(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))?;
            exactly(&format!("f{name}"))
        }
    })
}

fn all(tests: Vec<TypeTest>) -> TypeTest {
    let mut flat = Vec::new();
    for test in tests.into_iter().flat_map(|test| if let All(inner) = test { inner } else { vec![test] }) {
        if !flat.contains(&test) {
            flat.push(test);
        }
    }
    if flat.len() == 1 { flat.swap_remove(0) } else { All(flat) }
}

fn any(tests: Vec<TypeTest>) -> TypeTest {
    let (mut flat, mut types) = (Vec::new(), Vec::new());
    for test in tests.into_iter().flat_map(|test| if let Any(inner) = test { inner } else { vec![test] }) {
        match test {
            OneOf(more) => types.extend(more),
            _ if flat.contains(&test) => {}
            _ => flat.push(test),
        }
    }
    flat.extend((!types.is_empty()).then_some(OneOf(types)));
    if flat.len() == 1 { flat.swap_remove(0) } else { Any(flat) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::import::Records;

    fn compiled(code: &str) -> TypeTest {
        let records = Records(json!({}));
        Predicates::new(Classes::of(&records)).expression(&code.replace(' ', ""), "$_self", 0)
    }

    #[test]
    fn phrases_combine_and_other_code_is_unknown() {
        let narrow = OneOf(vec!["i8".into(), "f16".into()]);
        assert_eq!(compiled("($_self.isSignlessInteger(8)) || ($_self.isF16())"), narrow);
        assert_eq!(compiled("isa<mlir::VectorType>($_self) && isPretty($_self)"), All(vec![Kind(Vector), Unknown]));
        assert_eq!(compiled("!(cast<mlir::ShapedType>($_self).getRank() > 1)"), Not(Box::new(Rank(2, u32::MAX))));
        assert_eq!(
            compiled("[](::mlir::Type e) { return e.isIndex(); }(cast<mlir::ShapedType>($_self).getElementType())"),
            Element(Box::new(exactly("index")))
        );
        for code in [
            "isa<FloatType>($_self)",
            "pointee($_self).isF32()",
            "$_self.isF32() == isWide($_self)",
            "isWide($_self) == $_self.isF32()",
            "$_self.isF32() ? a() : b() || $_self.isF16()",
            "cast<mlir::ShapedType>($_self).getRank() == 2 * n",
            ")(é&&&",
        ] {
            assert_eq!(compiled(code), Unknown, "{code}");
        }
    }
}
