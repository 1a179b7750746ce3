use std::hash::{Hash, Hasher};

use syntax::reads::unrecorded;
use syntax::{TextRange, TokenKind};

use crate::cursor::Cursor;
use crate::op::Op;
use crate::types::Type;

const LONG_OP_BYTES: usize = 1024;

/// An SSA value, known by its definition.
#[derive(Clone, Debug)]
pub struct Value {
    /// The op or block label whose text defines it.
    pub owner: Op,
    /// The `%name` in that text.
    pub range: TextRange,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The index among all results of the owner.
    Result(usize),
    /// The index among the arguments of a label.
    BlockArgument(usize),
    /// The index in [`Op::header_arguments`].
    Header(usize),
}

impl Value {
    /// With its `%`, and without a result number.
    pub fn name(&self) -> &str {
        self.owner.slice(self.range)
    }

    /// How many values share the name: 3 for `%x:3`, else 1.
    pub fn group_size(&self) -> usize {
        self.owner.results().find(|result| result.token.range == self.range).map_or(1, |result| result.count)
    }

    /// The op that has this value as a result.
    pub fn defining_op(&self) -> Option<&Op> {
        matches!(self.origin, Origin::Result(_)).then_some(&self.owner)
    }

    /// The type, if the text of the definition settles it.
    pub fn ty(&self) -> Option<Type> {
        match self.origin {
            // The results of an op share its handle, and a long op is read once for them all.
            Origin::Result(index) if self.owner.own_text().len() > LONG_OP_BYTES => {
                struct ResultTypes(Vec<Option<Type>>);
                self.owner.memo(|| ResultTypes(self.owner.read().result_types)).0.get(index)?.clone()
            }
            // Reading an unknown header looks up its names, but only to list the operands.
            Origin::Result(index) => unrecorded(|| self.owner.read()).result_types.into_iter().nth(index)?,
            // The users of an argument are checked again when its type changes.
            Origin::Header(index) => unrecorded(|| self.owner.header_argument_type(&self.name()[1..], index)),
            Origin::BlockArgument(_) => {
                let tokens: Vec<_> = self.owner.tokens().skip_while(|token| token.range != self.range).collect();
                let mut at = Cursor::new(tokens.get(1..)?);
                at.eat(TokenKind::Colon)?;
                self.owner.type_at(at.take_type()?)
            }
        }
    }
}

impl Op {
    /// How many results the names before the `=` stand for.
    pub fn named_result_count(&self) -> usize {
        self.results().fold(0, |count, result| count.saturating_add(result.count))
    }

    /// The named results, one value each: `%x:2` gives two.
    pub fn result_values(&self) -> Vec<Value> {
        // The count is the user's text, and may be absurd.
        let limit = self.own_text().len().max(1024);
        let ranges =
            self.results().flat_map(|result| std::iter::repeat_n(result.token.range, result.count)).take(limit);
        ranges
            .enumerate()
            .map(|(index, range)| Value { owner: self.clone(), range, origin: Origin::Result(index) })
            .collect()
    }

    /// The values that a label, or the header of an op, defines for the ops below it.
    pub fn argument_values(&self) -> Vec<Value> {
        let value = |range, origin| Value { owner: self.clone(), range, origin };
        if self.kind() == syntax::ItemKind::Label {
            let names = self.tokens().filter(|token| token.kind == TokenKind::Value);
            return names.enumerate().map(|(index, name)| value(name.range, Origin::BlockArgument(index))).collect();
        }
        let arguments = self.header_arguments().into_iter().enumerate();
        arguments.map(|(index, argument)| value(argument.token.range, Origin::Header(index))).collect()
    }

    /// The arguments of a region's first block, whether its label or this op's header names them.
    pub fn entry_arguments(&self, region: usize) -> Vec<Value> {
        match self.region(region).and_then(|region| region.item(0)) {
            Some(label) if label.kind() == syntax::ItemKind::Label => Op::of(&label).argument_values(),
            _ if region == 0 => self.argument_values(),
            _ => Vec::new(),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        (self.range, self.origin) == (other.range, other.origin)
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.range, self.origin).hash(state);
    }
}
