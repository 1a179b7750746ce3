//! Types as text, taken apart on demand.

use std::fmt;

use syntax::{TokenKind, code_tokens, tokenize};

use crate::affine::{AffineExpr, AffineMap};
use crate::attribute::Attr;
use crate::cursor::{CONTAINERS, Cursor};

/// A type with its aliases expanded. Types that differ only in white space are equal.
#[derive(Clone, Eq)]
pub struct Type(Box<str>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    MemRef,
    Tensor,
    Vector,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shaped<'a> {
    pub container: Container,
    /// `None` if unranked. A size is `None` if it is dynamic or scalable.
    pub sizes: Option<Vec<Option<u64>>>,
    pub element: Type,
    /// A memref's `strided<...>` or `affine_map<...>`.
    pub layout: Option<&'a str>,
    /// A memref's memory space, or a tensor's encoding.
    pub memory_space: Option<&'a str>,
    /// The text of the sizes, such as `4x?x`.
    dimensions: &'a str,
}

impl Shaped<'_> {
    /// A memref's layout. The identity map is no layout.
    pub fn layout_attr(&self) -> Option<Attr> {
        self.layout.map(Attr::parse).filter(|layout| layout.affine_map().is_none_or(|map| !map.is_identity()))
    }

    /// A memref's memory space, of which 0 is none, or a tensor's encoding.
    pub fn memory_space_attr(&self) -> Option<Attr> {
        self.memory_space
            .map(Attr::parse)
            .filter(|space| self.container != Container::MemRef || space.integer() != Some(0))
    }

    /// The size of each dimension. An unranked type has none.
    pub fn known_sizes(&self) -> &[Option<u64>] {
        self.sizes.as_deref().unwrap_or_default()
    }

    /// The product of the sizes, if all are static.
    pub fn element_count(&self) -> Option<u64> {
        self.sizes.as_ref()?.iter().try_fold(1_u64, |count, size| count.checked_mul((*size)?))
    }
}

impl Type {
    /// The text must hold no aliases or comments. [`crate::Op::type_at`] sees to that for text of a document.
    pub fn new(text: &str) -> Self {
        Self(text.trim().into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is(&self, text: &str) -> bool {
        let solid = |byte: &u8| !byte.is_ascii_whitespace();
        *self.0 == *text || self.0.bytes().filter(solid).eq(text.bytes().filter(solid))
    }

    /// Whether MLIR takes two types for the same. `None` where they differ only in what may be two spellings of one
    /// thing, such as a layout or the parameters of a dialect's type.
    pub fn same(&self, other: &Type) -> Option<bool> {
        if self == other {
            return Some(true);
        }
        if let (Some(own), Some(others)) = (self.shaped(), other.shaped()) {
            let is_nested = own.element.shaped().is_some_and(|element| element.element.shaped().is_some());
            let solid = |text: &str| text.split_whitespace().collect::<String>();
            let parts = [
                Some(own.container == others.container && solid(own.dimensions) == solid(others.dimensions)),
                if is_nested { None } else { own.element.same(&others.element) },
                same_attribute(own.layout_attr(), others.layout_attr()),
                same_attribute(own.memory_space_attr(), others.memory_space_attr()),
            ];
            return if parts.contains(&Some(false)) {
                Some(false)
            } else {
                parts.into_iter().try_fold(true, |_, part| part)
            };
        }
        let [own, others] =
            [self, other].map(|ty| tokenize(&ty.0, 0.into()).next().map(|first| (first.kind, first.text)));
        let may_be_respelled = match own.zip(others)? {
            // `!llvm.ptr` is `!llvm.ptr<0>`, and `!llvm<ptr>` too.
            ((TokenKind::Type, own), (TokenKind::Type, others)) => {
                own == others || self.dialect() == other.dialect() && !(own.contains('.') && others.contains('.'))
            }
            // The parts of tuples and function types may hold such types, and one result may have parentheses.
            ((_, own), (_, others)) => own == others && own != "complex",
        };
        (!may_be_respelled).then_some(false)
    }

    /// Whether the two are certainly not the same type.
    pub fn differs(&self, other: &Type) -> bool {
        self.same(other) == Some(false)
    }

    pub fn is_index(&self) -> bool {
        self.is("index")
    }

    pub fn is_memref(&self) -> bool {
        self.parameters_of("memref").is_some()
    }

    pub fn ranked_memref(&self) -> Option<Shaped<'_>> {
        self.shaped().filter(|shaped| shaped.container == Container::MemRef && shaped.sizes.is_some())
    }

    pub fn integer(&self) -> Option<(u32, Signedness)> {
        let (letters, width) = self.0.split_once('i')?;
        let signedness = match letters {
            "" => Signedness::Signless,
            "s" => Signedness::Signed,
            "u" => Signedness::Unsigned,
            _ => return None,
        };
        Some((width.parse().ok()?, signedness))
    }

    /// The width in bits of a floating-point type.
    pub fn float_width(&self) -> Option<u32> {
        let digits = ["f", "bf", "tf"].into_iter().find_map(|letters| self.0.strip_prefix(letters))?;
        digits.split('E').next()?.parse().ok()
    }

    pub fn complex_element(&self) -> Option<Type> {
        self.parameters_of("complex").map(Self::new)
    }

    /// The text between the outermost `<>`, if the type is `name<...>`.
    pub fn parameters_of(&self, name: &str) -> Option<&str> {
        self.0.strip_prefix(name)?.trim_start().strip_prefix('<')?.strip_suffix('>')
    }

    /// The `mpi` of `!mpi.comm`. Also for an alias that resolves to nothing.
    pub fn dialect(&self) -> Option<&str> {
        self.0.strip_prefix('!')?.split(['.', '<']).next()
    }

    /// The name and the parameters of `!mpi.vector<i8>`, which may also be written `!mpi<vector<i8>>`.
    pub fn dialect_parts(&self) -> Option<(String, Option<&str>)> {
        fn split(text: &str) -> Option<(&str, Option<&str>)> {
            let Some((name, rest)) = text.split_once('<') else { return Some((text.trim(), None)) };
            Some((name.trim(), Some(rest.trim_end().strip_suffix('>')?)))
        }
        let (name, parameters) = split(self.0.strip_prefix('!')?)?;
        if name.contains('.') {
            return Some((name.into(), parameters));
        }
        let is_word = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
        let (mnemonic, parameters) = split(parameters?).filter(|parts| is_word(parts.0))?;
        Some((format!("{name}.{mnemonic}"), parameters))
    }

    /// Whether it is one of the builtin types that we know.
    pub fn is_builtin(&self) -> bool {
        let is_container = |word: &&str| self.parameters_of(word).is_some();
        self.integer().is_some()
            || self.float_width().is_some()
            || matches!(&*self.0, "index" | "none")
            || self.0.starts_with('(')
            || CONTAINERS.iter().any(is_container)
    }

    /// Whether the text is one whole type.
    pub(crate) fn is_single(&self) -> bool {
        let tokens: Vec<_> = code_tokens(&self.0).collect();
        let mut at = Cursor::new(&tokens);
        at.take_type().is_some() && at.is_done()
    }

    /// The element type of a tensor, memref, vector or complex number.
    pub fn element(&self) -> Option<Type> {
        self.complex_element().or_else(|| Some(self.shaped()?.element))
    }

    pub fn shaped(&self) -> Option<Shaped<'_>> {
        let kinds = [("memref", Container::MemRef), ("tensor", Container::Tensor), ("vector", Container::Vector)];
        let (inside, container) = kinds.into_iter().find_map(|(name, kind)| Some((self.parameters_of(name)?, kind)))?;
        let (mut sizes, mut rest) = (Some(Vec::new()), inside.trim_start());
        while rest.starts_with(|first: char| first.is_ascii_digit() || "?*[".contains(first)) {
            let (size, after) = rest.split_once('x')?;
            match (size.trim(), &mut sizes) {
                ("*", _) | (_, None) => sizes = None,
                (size, Some(sizes)) => sizes.push(size.parse().ok()),
            }
            rest = after.trim_start();
        }
        let mut parts = split_commas(rest);
        let element = Self::new(parts.next()?);
        let (second, third) = (parts.next(), parts.next());
        let is_layout = |part: &&str| {
            container == Container::MemRef
                && (third.is_some() || part.starts_with("strided") || part.starts_with("affine_map"))
        };
        let layout = second.filter(is_layout);
        let memory_space = if layout.is_some() { third } else { second };
        Some(Shaped {
            container,
            sizes,
            element,
            layout,
            memory_space,
            dimensions: &inside[..inside.len() - rest.len()],
        })
    }

    /// The type of a comparison of two values of this type.
    pub(crate) fn boolean(&self) -> Option<Type> {
        match self.shaped() {
            None => self.dialect().is_none().then(|| Self::new("i1")),
            Some(Shaped { container: Container::Vector, dimensions, .. }) => {
                Some(Self::new(&format!("vector<{dimensions}i1>")))
            }
            Some(Shaped { container: Container::Tensor, dimensions, memory_space: None, .. }) => {
                Some(Self::new(&format!("tensor<{dimensions}i1>")))
            }
            Some(_) => None,
        }
    }
}

fn same_attribute(left: Option<Attr>, right: Option<Attr>) -> Option<bool> {
    // MLIR simplifies affine maps, and a dialect may print an attribute in its own way.
    let is_canonical = |attr: &Option<Attr>| matches!(attr, None | Some(Attr::Strided { .. }));
    match (&left, &right) {
        _ if left == right => Some(true),
        (Some(Attr::Integer(left, _)), Some(Attr::Integer(right, _))) => (left != right).then_some(false),
        (Some(Attr::AffineMap(left)), Some(Attr::AffineMap(right))) if differ_somewhere(left, right) => Some(false),
        (Some(Attr::AffineMap(map)), None) | (None, Some(Attr::AffineMap(map)))
            if differ_somewhere(map, &AffineMap::identity(map.dimensions)) =>
        {
            Some(false)
        }
        (Some(Attr::AffineMap(_) | Attr::Opaque(_)), _) | (_, Some(Attr::AffineMap(_) | Attr::Opaque(_))) => None,
        _ => (is_canonical(&left) || is_canonical(&right)).then_some(false),
    }
}

/// No simplification makes two maps equal that differ at some point. One point finds most of them.
fn differ_somewhere(left: &AffineMap, right: &AffineMap) -> bool {
    let value = |result: &AffineExpr| result.value(|input| Some(1009 + 101 * input as i64));
    let differ = |(left, right)| value(left).zip(value(right)).is_some_and(|(left, right)| left != right);
    left.results.len() != right.results.len() || left.results.iter().zip(&right.results).any(differ)
}

fn split_commas(text: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut previous) = (0, ' ');
    let separates = move |next: char| {
        match next {
            '<' | '(' | '[' | '{' => depth += 1,
            '>' if previous == '-' => {}
            '>' | ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        previous = next;
        next == ',' && depth == 0
    };
    text.split(separates).map(str::trim)
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.is(&other.0)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sameness_is_unknown_where_spellings_may_differ() {
        let same = |left, right| Type::new(left).same(&Type::new(right));
        assert_eq!(same("memref<4xf32, affine_map<(i) -> (i)>, 0>", "memref<4 x f32>"), Some(true));
        assert_eq!(same("memref<4xf32, strided<[1], offset: 0>>", "memref<4xf32, strided<[1]>>"), Some(true));
        assert_eq!(
            same("memref<4xf32, #gpu<address_space<global>>>", "memref<4xf32, #gpu.address_space<global>>"),
            Some(true)
        );
        assert_eq!(same("memref<4xf32, strided<[1]>>", "memref<4xf32>"), Some(false));
        assert_eq!(same("tensor<4x!acme.a<1>>", "tensor<8x!acme.a<0x1>>"), Some(false));
        assert_eq!(same("vector<[4]xf32>", "vector<[8]xf32>"), Some(false));
        assert_eq!(same("memref<4x4xf32, affine_map<(i, j) -> (j, i)>>", "memref<4x4xf32>"), Some(false));
        assert_eq!(same("i32", "si32"), Some(false));
        assert_eq!(same("!acme.a", "!acme.b"), Some(false));
        assert_eq!(same("!llvm.ptr", "!llvm.ptr<0>"), None);
        assert_eq!(same("memref<4xf32, affine_map<(i) -> (i + 0)>>", "memref<4xf32>"), None);
        assert_eq!(same("() -> i32", "() -> (i32)"), None);
    }
}
