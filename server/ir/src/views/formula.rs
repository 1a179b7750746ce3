//! Indices, sizes and bounds, which ops write as values, as numbers or through affine maps.

use syntax::TokenKind::{LBracket, LParen, Value};
use syntax::{TextRange, Token};

use super::reshape::trailing_lists;
use super::take_attr;
use crate::{AffineExpr, AffineMap, Attr, Cursor, Op};

/// In a list of static numbers, this stands for the next operand.
pub(super) const DYNAMIC: i64 = i64::MIN;

/// An integer that an op works out from its operands.
#[derive(Clone, Debug)]
pub struct Formula<'a> {
    pub expr: AffineExpr,
    /// What each [`AffineExpr::Input`] stands for.
    pub inputs: Vec<Token<'a>>,
    /// The text to underline for it.
    pub range: TextRange,
}

impl<'a> Formula<'a> {
    pub fn constant(&self) -> Option<i64> {
        self.expr.value(|_| None)
    }

    pub(super) fn of_value(token: Token<'a>) -> Self {
        Self { expr: AffineExpr::Input(0), inputs: vec![token], range: token.range }
    }

    pub(super) fn of_number(number: i64, range: TextRange) -> Self {
        Self { expr: AffineExpr::Constant(number), inputs: Vec::new(), range }
    }

    /// `%i + 1, 4, symbol(%n)`
    pub(super) fn list(inside: Cursor<'_, 'a>) -> Option<Vec<Self>> {
        let formula = |part: Cursor<'_, 'a>| {
            let (mut map, inputs) = AffineMap::of_subscripts(part)?;
            Some(Self { expr: map.results.pop()?, inputs, range: part.range()? })
        };
        inside.split_commas().map(formula).collect()
    }

    /// The results of a map that takes the next operands. One that uses none of them has the range `elsewhere`.
    pub(super) fn of_map(
        map: &AffineMap,
        operands: &mut impl Iterator<Item = Token<'a>>,
        elsewhere: TextRange,
    ) -> Option<Vec<Self>> {
        let inputs: Vec<_> = (0..map.input_count()).map(|_| operands.next()).collect::<Option<_>>()?;
        let formula = |expr: &AffineExpr| {
            let mut place = |leaf: &AffineExpr| match leaf {
                AffineExpr::Input(position) => Some(Some(inputs[*position].range)),
                _ => Some(None),
            };
            let first_input = expr.fold(&mut place, &mut |_, left, right| Some(left.or(right))).flatten();
            Self { expr: expr.clone(), inputs: inputs.clone(), range: first_input.unwrap_or(elsewhere) }
        };
        Some(map.results.iter().map(formula).collect())
    }

    /// The results of a map that is an attribute of the generic form.
    pub(super) fn of_attribute(
        op: &Op,
        name: &str,
        operands: &mut impl Iterator<Item = Token<'a>>,
    ) -> Option<Vec<Self>> {
        Self::of_map(op.attr(name)?.affine_map()?, operands, op.name_range())
    }

    /// A list that the generic form splits into an attribute of numbers and some operands.
    pub(super) fn of_mixed_list(
        op: &Op,
        name: &str,
        operands: &mut impl Iterator<Item = Token<'a>>,
    ) -> Option<Vec<Self>> {
        let entry = |number| match number {
            DYNAMIC => operands.next().map(Self::of_value),
            _ => Some(Self::of_number(number, op.name_range())),
        };
        op.attr(name)?.integers()?.into_iter().map(entry).collect()
    }

    /// Takes `#map(%a)[%b]`, or the same with a set. Gives that attribute too.
    pub(super) fn take_applied(op: &Op, at: &mut Cursor<'_, 'a>) -> Option<(Vec<Self>, Attr)> {
        let (attr, range) = take_attr(op, at)?;
        let lists = [at.group(LParen), at.group(LBracket)].into_iter().flatten();
        let mut operands = lists.flat_map(|list| list.rest().iter().copied()).filter(|token| token.kind == Value);
        let results =
            Self::of_map(attr.affine_map().or(attr.integer_set().map(|set| &set.map))?, &mut operands, range)?;
        operands.next().is_none().then_some((results, attr))
    }
}

/// `affine.apply`, `affine.min` or `affine.max`.
#[derive(Clone, Debug)]
pub struct AffineValue<'a> {
    /// At least one.
    pub candidates: Vec<Formula<'a>>,
    /// Whether the result is the least of them, or else the greatest.
    pub is_least: bool,
}

impl<'a> AffineValue<'a> {
    pub fn read(op: &'a Op) -> Option<Self> {
        matches!(op.name(), "affine.apply" | "affine.min" | "affine.max").then_some(())?;
        let candidates = if op.is_generic() {
            Formula::of_attribute(op, "map", &mut op.used_values().into_iter())?
        } else {
            Formula::take_applied(op, &mut Cursor::new(&op.body_tokens().collect::<Vec<_>>()))?.0
        };
        (!candidates.is_empty()).then(|| Self { candidates, is_least: op.name() != "affine.max" })
    }
}

/// `affine.linearize_index`, or its inverse `affine.delinearize_index`.
#[derive(Clone, Debug)]
pub struct Linearization<'a> {
    pub is_inverse: bool,
    /// The size of each dimension. That of the outermost may be left out.
    pub basis: Vec<Formula<'a>>,
    /// One for each dimension, or the linear one of the inverse.
    pub indices: Vec<Token<'a>>,
}

impl<'a> Linearization<'a> {
    pub fn read(op: &'a Op) -> Option<Self> {
        let is_inverse = op.name() == "affine.delinearize_index";
        (is_inverse || op.name() == "affine.linearize_index").then_some(())?;
        let [basis] = trailing_lists(op, ["static_basis"], LParen)?;
        let mut indices = op.used_values();
        indices.truncate(indices.len().checked_sub(basis.iter().map(|size| size.inputs.len()).sum())?);
        Some(Self { is_inverse, basis, indices })
    }
}
