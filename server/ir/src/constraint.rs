//! Whether a type meets a constraint: yes, no or unknown.

use ods::{TypeKind, TypeTest};

use crate::language::Language;
use crate::types::{Container, Signedness, Type};

/// Longer parameters are not compared, which also bounds the recursion.
const MAX_PARAMETER_BYTES: usize = 500;

/// `decisive` if any answer is, else unknown if any is.
fn combine(answers: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let mut result = Some(!decisive);
    for answer in answers {
        match answer {
            Some(answer) if answer == decisive => return Some(decisive),
            Some(_) => {}
            None => result = None,
        }
    }
    result
}

impl Language {
    pub fn allows(&self, test: &TypeTest, ty: &Type) -> Option<bool> {
        match test {
            TypeTest::Unknown => None,
            TypeTest::All(tests) => combine(tests.iter().map(|test| self.allows(test, ty)), false),
            TypeTest::Any(tests) => combine(tests.iter().map(|test| self.allows(test, ty)), true),
            TypeTest::Not(test) => self.allows(test, ty).map(|answer| !answer),
            _ if !ty.is_builtin() && ty.dialect().is_none() => None,
            TypeTest::Element(test) => self.allows(test, &ty.element()?),
            TypeTest::OneOf(types) if types.iter().any(|allowed| ty.is(allowed)) => Some(true),
            TypeTest::OneOf(types) => combine(types.iter().map(|it| self.same_type(ty, &Type::new(it))), true),
            TypeTest::Named(name) => self.has_name(ty, name),
            TypeTest::SomeOf(dialect) => (ty.dialect() != Some(dialect)).then_some(false),
            TypeTest::Kind(kind) => self.is_of_kind(ty, *kind),
            TypeTest::Rank(least, most) => {
                Some((*least as usize..=*most as usize).contains(&ty.shaped()?.sizes?.len()))
            }
        }
    }

    /// As [`Type::same`], with what a dialect's types show of themselves.
    pub fn same_type(&self, left: &Type, right: &Type) -> Option<bool> {
        let (Some((name, parameters)), Some((other, others))) = (left.dialect_parts(), right.dialect_parts()) else {
            return left.same(right);
        };
        if name != other || parameters == others {
            return Some(name == other);
        }
        let as_type =
            |text: &str| Some(Type::new(text)).filter(|ty| text.len() < MAX_PARAMETER_BYTES && ty.is_single());
        left.same(right).or_else(|| self.same_type(&as_type(parameters?)?, &as_type(others?)?))
    }

    fn has_name(&self, ty: &Type, wanted: &str) -> Option<bool> {
        let Some(dialect) = ty.dialect().filter(|dialect| ods::dialect_of(wanted) == Some(dialect)) else {
            return (ty.is_builtin() || ty.dialect_parts().is_some()).then_some(false);
        };
        let (name, _) = ty.dialect_parts()?;
        // A project's C++ may read a word that no record has as any of its types.
        let is_settled = self.types.contains(&name) || self.dialects.is_upstream(dialect);
        is_settled.then_some(name == wanted)
    }

    fn is_of_kind(&self, ty: &Type, kind: TypeKind) -> Option<bool> {
        let signedness = || ty.integer().map(|integer| integer.1);
        let is = |container, word, is_ranked| match ty.parameters_of(word) {
            Some(_) => ty.shaped().map(|shaped| shaped.container == container && shaped.sizes.is_some() == is_ranked),
            None => Some(false),
        };
        // An alias that resolves to nothing may stand for any type.
        let name = if ty.is_builtin() { None } else { Some(ty.dialect_parts()?.0) };
        Some(match kind {
            TypeKind::Integer => signedness().is_some(),
            TypeKind::Signless => signedness() == Some(Signedness::Signless),
            TypeKind::Signed => signedness() == Some(Signedness::Signed),
            TypeKind::Unsigned => signedness() == Some(Signedness::Unsigned),
            TypeKind::Float => ty.float_width().is_some(),
            TypeKind::Complex => ty.complex_element().is_some(),
            TypeKind::Tuple => ty.parameters_of("tuple").is_some(),
            TypeKind::Function => ty.as_str().starts_with('('),
            TypeKind::RankedTensor => is(Container::Tensor, "tensor", true)?,
            TypeKind::UnrankedTensor => is(Container::Tensor, "tensor", false)?,
            TypeKind::RankedMemRef => is(Container::MemRef, "memref", true)?,
            TypeKind::UnrankedMemRef => is(Container::MemRef, "memref", false)?,
            TypeKind::Vector => ty.parameters_of("vector").is_some(),
            TypeKind::Ranked => ty.shaped()?.sizes.is_some(),
            TypeKind::StaticShape => {
                let shaped = ty.shaped()?;
                shaped.container == Container::Vector || shaped.sizes.is_some_and(|sizes| !sizes.contains(&None))
            }
            TypeKind::Lookalike => {
                return name.is_none_or(|name| self.types.get(&name).is_some_and(|it| it.is_opaque)).then_some(false);
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use ods::Table;
    use ods::TypeTest::*;

    use super::*;

    #[test]
    fn an_unknown_part_decides_only_where_the_others_do_not() {
        let language = Language::new(Table::upstream(), ());
        let allows = |test: &TypeTest, ty| language.allows(test, &Type::new(ty));
        let floats = Any(vec![Kind(TypeKind::Float), Kind(TypeKind::Lookalike)]);
        let matrix = All(vec![Kind(TypeKind::RankedTensor), Rank(2, 2), Element(Box::new(floats))]);
        assert_eq!(allows(&matrix, "tensor<?x4xf8E5M2>"), Some(true));
        assert_eq!(allows(&matrix, "tensor<?x4x!acme.posit>"), None);
        assert_eq!(allows(&matrix, "tensor<?x4x!undefined>"), None);
        for wrong in ["tensor<4x!acme.posit>", "tensor<*xf32>", "tensor<2x2xi8>", "memref<2x2xf32>", "!acme.matrix"] {
            assert_eq!(allows(&matrix, wrong), Some(false), "{wrong}");
        }
        let index = OneOf(vec!["index".into()]);
        assert_eq!(allows(&All(vec![index.clone(), Unknown]), "i8"), Some(false));
        assert_eq!(allows(&Any(vec![index.clone(), Unknown]), "i8"), None);
        assert_eq!(allows(&Any(vec![Unknown, index]), "index"), Some(true));
    }

    #[test]
    fn parameters_are_compared_where_they_are_types() {
        let language = Language::new(Table::upstream(), ());
        let same = |left, right| language.same_type(&Type::new(left), &Type::new(right));
        assert_eq!(same("!mpi<comm>", "!mpi.comm"), Some(true));
        assert_eq!(same("!acme.ptr<f32>", "!acme.ptr<f16>"), Some(false));
        assert_eq!(same("!acme.ptr<f32>", "!acme.ptr<f32, 1>"), None);
        assert_eq!(same("!acme.list<int>", "!acme.list<!acme.int>"), None);
    }
}
