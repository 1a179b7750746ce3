//! Reads a `linalg.generic`, and says why if it is not one that Sair can express.

use ir::{Attr, Cursor, Parse, Type};
use itertools::Itertools;
use syntax::TokenKind;

/// The loops are renumbered so that the parallel ones come first.
pub(super) struct Generic {
    /// The inputs, and then the outputs.
    pub operands: Vec<Operand>,
    pub inputs: usize,
    /// For each of the op's own loop numbers, the new one.
    pub new_loops: Vec<usize>,
    pub parallel: usize,
}

pub(super) struct Operand {
    pub name: String,
    pub value: Option<ir::Value>,
    pub ty: Type,
    /// `None` for `?`.
    pub sizes: Vec<Option<u64>>,
    pub element: Type,
    /// The loop that indexes each dimension.
    pub loops: Vec<usize>,
}

const UNREADABLE: &str = "the op has an error";

pub(super) fn read(op: &ir::Op) -> Result<Generic, String> {
    let reading = op.read();
    let (typed, inputs) =
        if reading.fits { named_operands(&reading) } else { listed_operands(op) }.ok_or(UNREADABLE)?;
    // The custom form may name an alias in place of its dictionary.
    let alias = op.body_tokens().next().filter(|first| first.kind == TokenKind::Attribute);
    let traits = alias.and_then(|alias| Some(Attr::parse(&op.expand(alias.text)?)));
    let array = |key: &str| {
        let written = reading.attribute(key).and_then(|written| op.attr_of(written));
        Some(written.as_ref().or_else(|| traits.as_ref()?.get(key))?.elements()?.to_vec())
    };
    let (kinds, maps) = array("iterator_types").zip(array("indexing_maps")).ok_or(UNREADABLE)?;
    let is_parallel = kinds.iter().map(|kind| kind.keyword() == Some("parallel")).collect_vec();
    let order = (0..is_parallel.len()).sorted_by_key(|&old| !is_parallel[old]).collect_vec();
    let new_loops = (0..order.len()).sorted_by_key(|&new| order[new]).collect_vec();
    if maps.len() != typed.len() {
        return Err(UNREADABLE.to_owned());
    }
    let operand = |((name, ty), map): ((&str, Type), Attr)| {
        let memref = ty.ranked_memref().ok_or_else(|| format!("`{name}` is not a ranked memref"))?;
        let (sizes, element) = (memref.known_sizes().to_vec(), memref.element);
        let loops = permutation(&map, &new_loops).filter(|loops| loops.len() == sizes.len());
        let loops =
            loops.ok_or_else(|| format!("the indexing map of `{name}` does more than permute and drop loops"))?;
        let value = op.used_values().into_iter().find(|token| token.text == name).and_then(|token| op.value(token));
        Ok::<_, String>(Operand { name: name.to_owned(), value, ty, sizes, element, loops })
    };
    let operands = typed.into_iter().zip(maps).map(operand).try_collect()?;
    let generic = Generic { operands, inputs, new_loops, parallel: is_parallel.iter().filter(|is| **is).count() };
    generic.check().map(|()| generic)
}

/// The name and type of each operand, and how many of them are inputs.
type TypedOperands<'a> = (Vec<(&'a str, Type)>, usize);

fn named_operands<'a>(reading: &ir::Reading<'a>) -> Option<TypedOperands<'a>> {
    let typed = |operand: &ir::Operand<'a>| {
        Some((operand.token.text, operand.ty.clone().filter(|_| !operand.name.is_empty())?))
    };
    Some((reading.operands.iter().map(typed).collect::<Option<_>>()?, reading.operands_named("inputs").count()))
}

/// `ins(%a, %b : type, type) outs(%c : type)`, which MLIR parses in C++.
fn listed_operands(op: &ir::Op) -> Option<TypedOperands<'_>> {
    let tokens = op.body_tokens().collect_vec();
    let (mut at, mut operands, mut inputs) = (Cursor::new(&tokens), Vec::new(), 0);
    while let Some(keyword) = at.peek() {
        at.skip();
        if matches!(keyword.text, "ins" | "outs") {
            let mut inside = at.group(TokenKind::LParen)?;
            if !inside.is_done() {
                let values = inside.separated(Cursor::value_token).ok()?;
                inside.eat(TokenKind::Colon)?;
                for (value, range) in values.iter().zip(inside.separated(Cursor::type_range).ok()?) {
                    operands.push((value.text, op.type_at(range)?));
                }
            }
            inputs = if keyword.text == "ins" { operands.len() } else { inputs };
        }
    }
    Some((operands, inputs))
}

/// The new loop numbers that `affine_map<(i, j) -> (j, i)>` gives, if its results are distinct plain dimensions.
fn permutation(map: &Attr, new_loops: &[usize]) -> Option<Vec<usize>> {
    let old_loops = map.affine_map().filter(|map| map.dimensions == new_loops.len())?.projection()?;
    old_loops.iter().all_unique().then(|| old_loops.iter().map(|&old| new_loops[old]).collect())
}

impl Generic {
    pub fn reduces(&self) -> bool {
        self.parallel < self.new_loops.len()
    }

    /// The operands and dimensions that a loop indexes.
    pub fn indexed_by(&self, level: usize) -> impl Iterator<Item = (usize, usize)> {
        let operands = self.operands.iter().enumerate();
        operands.filter_map(move |(index, operand)| Some((index, operand.loops.iter().position(|&own| own == level)?)))
    }

    fn check(&self) -> Result<(), String> {
        for (old, &level) in self.new_loops.iter().enumerate() {
            match self.indexed_by(level).map(|(operand, dim)| self.operands[operand].sizes[dim]).all_equal_value() {
                Ok(Some(size)) if size == 0 || i32::try_from(size).is_err() => {
                    return Err(format!("loop {old} has {size} points, which a `sair.static_range` cannot have"));
                }
                Ok(_) => {}
                Err(None) => return Err(format!("loop {old} indexes no operand")),
                Err(Some(_)) => {
                    return Err(format!(
                        "the dimensions that loop {old} indexes are not all dynamic, or all of one size"
                    ));
                }
            }
        }
        let is_whole = |output: &&Operand| output.loops.iter().copied().sorted().eq(0..self.parallel);
        match self.operands[self.inputs..].iter().find(|output| !is_whole(output)) {
            Some(output) => {
                Err(format!("the output `{}` must be indexed by all parallel loops and no others", output.name))
            }
            None => Ok(()),
        }
    }
}
