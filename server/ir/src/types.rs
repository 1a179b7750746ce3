//! Types as text, taken apart on demand.

use std::fmt;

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
