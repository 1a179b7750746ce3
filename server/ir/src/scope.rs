//! Which definition a `%value` or `^block` refers to.
//!
//! A name is visible in all of its region, also above its definition, and in the regions nested there up to an op that
//! is isolated from above. Whether a definition dominates a use is for MLIR to say.

use ods::Trait;
use syntax::{Item, ItemKind, Name, Namespace, Region, Token, TokenKind};

use crate::header::Header;
use crate::op::Op;
use crate::value::{Origin, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Resolution {
    Found(Value),
    Undefined,
    /// The search gave up.
    Unknown,
}

/// Searching every level for every name would take quadratic time in a deep nest.
const CHECKED_LEVELS: usize = 200;

fn value_name<'a>(token: &Token<'a>) -> Option<Name<'a>> {
    token.name().filter(|name| name.namespace == Namespace::Value)
}

impl Op {
    /// The value that one of this item's own `%name` tokens stands for, be the token a use or the definition.
    pub fn value(&self, token: Token<'_>) -> Option<Value> {
        match self.resolve_within(token, usize::MAX) {
            Resolution::Found(value) => Some(value),
            _ => None,
        }
    }

    /// Like [`Self::value`], but quick enough to call for every token of any file.
    pub fn resolve(&self, token: Token<'_>) -> Resolution {
        self.resolve_within(token, CHECKED_LEVELS)
    }

    /// A quick test that settles most uses. If it fails, [`Self::resolve`] has the last word.
    pub fn surely_resolves(&self, token: Token<'_>) -> bool {
        let Some(name) = value_name(&token).filter(|_| token.result_number().is_none()) else { return false };
        for region in self.regions_around().take(CHECKED_LEVELS) {
            let owner = Op::of(region.owner());
            let in_header = || owner.may_mention(name) && owner.header_entry(name.text).is_some();
            if in_header() || region.first_declaring(name).is_some() {
                return true;
            }
            if owner.has(Trait::IsolatedFromAbove) {
                break;
            }
        }
        false
    }

    fn resolve_within(&self, token: Token<'_>, levels: usize) -> Resolution {
        let Some(name) = value_name(&token) else { return Resolution::Unknown };
        let is_result = self.name_token().is_none_or(|op_name| token.range.end() <= op_name.range.start());
        if is_result || self.kind() == ItemKind::Label {
            let here = |value: &Value| value.range == token.range;
            if let Some(value) = self.result_values().into_iter().chain(self.argument_values()).find(here) {
                return Resolution::Found(value);
            }
        }
        let number = token.result_number().unwrap_or(0);
        match self.header_definition(name, self.header(), levels) {
            Some(value) if value.range == token.range => Resolution::Found(value),
            // `%i = 0 to %n, %j = %i` may be valid in syntax that we don't know.
            Some(value) if self.header() == Header::Unknown => Resolution::Found(value),
            _ => self.lookup(name, number, levels),
        }
    }

    /// Whether a value of this name is defined above this item, so that its regions could only shadow it.
    pub fn sees_earlier(&self, name: Name<'_>) -> bool {
        matches!(self.lookup(name, 0, CHECKED_LEVELS), Resolution::Found(value) if value.range.start() < self.range().start())
    }

    /// What `name` means at this item, leaving aside the item's own header.
    fn lookup(&self, name: Name<'_>, number: usize, levels: usize) -> Resolution {
        let mut inner = self.item();
        // A name in a header of unknown syntax defines a value only if none of that name comes before.
        let mut tentative: Option<Value> = None;
        for _ in 0..levels {
            let Some(region) = inner.parent_region() else { break };
            if let Some(value) = self.declared_in(region, name, number) {
                return Resolution::Found(match tentative {
                    Some(header) if value.owner.range().end() > header.range.start() && !value.encloses(&header) => {
                        header
                    }
                    _ => value,
                });
            }
            let owner = Op::of(region.owner());
            if owner.may_mention(name) {
                let header = owner.header();
                match owner.header_value(name, header) {
                    Some(value) if header == Header::Known || owner.looks_like_definition(&value) => {
                        return Resolution::Found(value);
                    }
                    found => tentative = found.or(tentative),
                }
            }
            if owner.has(Trait::IsolatedFromAbove) || owner.kind() == ItemKind::Piece {
                return tentative.map_or(Resolution::Undefined, Resolution::Found);
            }
            inner = region.owner();
        }
        if inner.parent().is_none() { Resolution::Undefined } else { Resolution::Unknown }
    }

    fn declared_in(&self, region: &Region, name: Name<'_>, number: usize) -> Option<Value> {
        region.find_declaring(name, |item| {
            let owner = Op::from(item);
            if owner.kind() == ItemKind::Label {
                return owner.argument_values().into_iter().find(|value| &value.name()[1..] == name.text);
            }
            let mut first = 0_usize;
            let result = owner.results().find(|result| {
                let found = result.token.name() == Some(name);
                first = first.saturating_add(if found { 0 } else { result.count });
                found
            })?;
            let (range, index) = (result.token.range, first.saturating_add(number.min(result.count.saturating_sub(1))));
            Some(Value { owner, range, origin: Origin::Result(index) })
        })
    }

    fn header_value(&self, name: Name<'_>, header: Header) -> Option<Value> {
        let entry = (header != Header::DefinesNothing).then(|| self.header_entry(name.text))??;
        Some(Value { owner: self.clone(), range: entry.range, origin: Origin::Header(entry.index) })
    }

    /// The definition of `name` that this op's header makes.
    fn header_definition(&self, name: Name<'_>, header: Header, levels: usize) -> Option<Value> {
        let value = self.header_value(name, header)?;
        let is_new = || match self.lookup(name, 0, levels) {
            Resolution::Found(outer) => outer.owner.range().end() > self.range().start() && !outer.encloses(&value),
            Resolution::Undefined => true,
            Resolution::Unknown => false,
        };
        (header == Header::Known || self.looks_like_definition(&value) || is_new()).then_some(value)
    }

    /// In a header of unknown syntax: `%name = ...`, or `@function(%name: type`.
    fn looks_like_definition(&self, value: &Value) -> bool {
        let next = self.tokens().find(|token| token.range.start() >= value.range.end());
        let is_signature = || self.leading_symbol().is_some() && self.results().next().is_none();
        next.is_some_and(|next| {
            next.kind == TokenKind::Equal
                || next.range.start() == value.range.end() && next.kind == TokenKind::Colon && is_signature()
        })
    }

    /// The `%name` tokens that this op uses, as opposed to those that it defines.
    pub fn used_values(&self) -> Vec<Token<'_>> {
        if !self.is_op() {
            return Vec::new();
        }
        let is_named = |token: &Token<'_>| token.kind == TokenKind::Value && value_name(token).is_some();
        // Most of a long op is attributes and types, which come after its last value.
        let sigils = self.own_text_outside_bulk().bytes().filter(|byte| *byte == b'%').count();
        let most = sigils.saturating_sub(self.results().count());
        let mut tokens: Vec<_> = self.body_tokens_outside_bulk().filter(is_named).take(most).collect();
        match self.header() {
            Header::DefinesNothing => {}
            Header::Known => {
                let defined = self.arguments_of(Header::Known);
                let starts = |token: &Token<'_>| token.range.start();
                tokens.retain(|token| defined.binary_search_by_key(&starts(token), |it| starts(&it.token)).is_err());
            }
            Header::Unknown => tokens.retain(|token| {
                !matches!(self.resolve(*token), Resolution::Found(value) if value.owner == *self && value.defining_op().is_none())
            }),
        }
        tokens
    }

    /// The values that the header defines. Unlike [`Self::argument_values`], this leaves out mere candidates.
    pub fn header_values(&self) -> Vec<Value> {
        let mut values = self.argument_values();
        if self.header() == Header::Unknown {
            values.retain(|value| {
                let name = Name::new(Namespace::Value, &value.name()[1..]);
                let name = Name { text: name.text.split('#').next().unwrap_or_default(), ..name };
                self.header_definition(name, Header::Unknown, CHECKED_LEVELS).is_some_and(|found| found == *value)
            });
        }
        values
    }

    /// Whether we know which names the header defines.
    pub fn has_known_header(&self) -> bool {
        self.header() != Header::Unknown
    }

    /// An earlier definition that makes it an error for this item to define `token` as a result or block argument.
    pub fn clashing_definition(&self, token: Token<'_>) -> Option<Value> {
        let name = value_name(&token)?;
        let mut inner = self.item();
        for _ in 0..CHECKED_LEVELS {
            let region = inner.parent_region()?;
            let is_first = inner == self.item() && token.range.start() == self.range().start();
            let other = region.first_declaring(name).filter(|position| !is_first || *position != self.position());
            let earlier = other.and_then(|_| self.declared_in(region, name, 0)).filter(|value| {
                value.range.start() < token.range.start() && (inner == self.item() || value.owner.item() != inner)
            });
            let owner = Op::of(region.owner());
            let in_header = || owner.may_mention(name) && region.index() == 0 && owner.header() == Header::Known;
            let earlier = earlier.or_else(|| in_header().then(|| owner.header_value(name, Header::Known))?);
            // An op that we don't know may let its regions shadow names.
            let may_shadow =
                owner.def().is_none_or(|def| def.is_ours() || def.is_project() || def.has(Trait::IsolatedFromAbove));
            if earlier.is_some() || may_shadow {
                return earlier;
            }
            inner = region.owner();
        }
        None
    }

    /// Every value that a use at this item could name, nearest first. Those defined further down are left out.
    pub fn visible_values(&self) -> impl Iterator<Item = Value> + '_ {
        let mut open = true;
        let levels = std::iter::once(self.item()).chain(self.ancestors());
        let levels = levels.take_while(move |item| {
            let is_barrier = *item != self.item() && Op::of(item).has(Trait::IsolatedFromAbove);
            open &= !is_barrier;
            open
        });
        levels.flat_map(move |item| {
            let siblings = item.preceding().map(Op::from);
            let defined = |op: Op| if op.is_op() { op.result_values() } else { op.argument_values() };
            siblings.flat_map(defined).chain(item.parent().into_iter().flat_map(|owner| Op::of(owner).header_values()))
        })
    }

    /// The label that a `^name` in this item refers to.
    pub fn block(&self, name: Name<'_>) -> Option<Item> {
        self.parent_region()?.find_declaring(name, Some)
    }
}

impl Value {
    /// Whether this is an argument of an op around the definition of `inner`.
    fn encloses(&self, inner: &Value) -> bool {
        self.defining_op().is_none() && self.range.start() < inner.range.start()
    }

    /// Visits the tokens that stand for this value's name, its definition included, in text order.
    pub fn walk_references(&self, visit: &mut impl FnMut(&Op, Token<'_>)) {
        let name = Name::new(Namespace::Value, &self.name()[1..]);
        // The enclosing ops that have the name in their own text, and whether it is only a use of this value there. A
        // search can stop at one that is, which keeps a deep nest from taking quadratic time.
        let mut around: Vec<(Item, bool)> = Vec::new();
        let mut check = |item: &Item| {
            while around.pop_if(|(outer, _)| outer.range().end() <= item.range().start()).is_some() {}
            let user = around.last().filter(|(_, only_uses)| *only_uses);
            let levels = user.and_then(|(user, _)| item.ancestors().position(|outer| outer == user));
            let (op, mut only_uses) = (Op::of(item), None);
            for token in op.tokens().filter(|token| token.name() == Some(name)) {
                let is_this = match op.resolve_within(token, levels.map_or(usize::MAX, |between| between + 1)) {
                    Resolution::Found(value) => value.range == self.range,
                    resolution => resolution == Resolution::Unknown,
                };
                only_uses = Some(only_uses != Some(false) && is_this && token.range != self.range);
                if is_this {
                    visit(&op, token);
                }
            }
            around.extend(only_uses.filter(|_| item.region_count() > 0).map(|only_uses| (item.clone(), only_uses)));
        };
        if matches!(self.origin, Origin::Header(_)) {
            check(&self.owner);
            self.owner.regions().for_each(|region| region.walk_mentioning(&[name], &mut check));
        } else if let Some(region) = self.owner.parent_region() {
            region.walk_mentioning(&[name], &mut check);
        }
    }
}
