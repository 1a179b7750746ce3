//! Ops in the syntax of a later MLIR, and how MLIR 22 writes the same.

use ods::{Clause, ClauseForm, LATER_CASES, LATER_KEYWORDS, LATER_TYPES, Origin};
use syntax::TokenKind::*;
use syntax::{TextRange, Token};

use crate::cursor::Cursor;
use crate::op::Op;

#[derive(Debug, Default)]
pub struct Respelling {
    /// In text order. They leave the values in place, so that MLIR judges them and points at them.
    pub edits: Vec<(TextRange, std::string::String)>,
    /// Text that the edits drop although it has a meaning.
    pub lost: Option<TextRange>,
}

impl Op {
    /// What turns the op into one that MLIR 22 reads, if it has clauses of a later version.
    pub fn respelling(&self) -> Option<Respelling> {
        let linked = self.def()?;
        let later = self.language().ops.spellings(&linked.name).get(1)?;
        let Origin::Later(clauses) = later.origin else { return None };
        let is_named = |clause: &Clause| {
            self.own_text().contains(if self.is_generic() { clause.attribute } else { clause.keyword })
        };
        if !clauses.iter().any(is_named) {
            return None;
        }
        let tokens: Vec<_> = self.body_tokens().collect();
        let respelling = match self.is_generic() {
            // An op that has any properties ignores those that it doesn't know.
            true if !linked.attributes.is_empty() => return None,
            true => without_properties(&tokens, clauses)?,
            false => with_dictionary(&tokens, clauses),
        };
        (!respelling.edits.is_empty()).then_some(respelling)
    }

    /// An enum attribute in the op's own text whose case MLIR 22 lacks, or a type or keyword that its op rejects.
    pub fn later_case(&self) -> Option<TextRange> {
        // The last two are also ordinary mistakes, so they pass only in a project, which brings an MLIR of its own.
        let is_in_project = || self.language().dialects.has_additions();
        if let Some((_, container)) = LATER_TYPES.iter().find(|row| row.0 == self.name() && is_in_project()) {
            let mut ranges = self.read().result_type_ranges.into_iter().flatten();
            return ranges.find(|range| self.type_at(*range).is_some_and(|ty| ty.parameters_of(container).is_some()));
        }
        if let Some((_, words)) = LATER_KEYWORDS.iter().find(|row| row.0 == self.name() && is_in_project())
            && let Some(word) = self.body_tokens().find(|it| it.kind == String && words.contains(&it.unquoted()))
        {
            return Some(word.range);
        }
        let text = Some(self.own_text_outside_bulk()).filter(|text| text.contains('#'))?;
        LATER_CASES.iter().filter(|(_, case)| text.contains(case)).find_map(|&(name, case)| {
            let tokens: Vec<_> = self.tokens().collect();
            let found = tokens.windows(4).find(|four| four.iter().map(|it| it.text).eq([name, "<", case, ">"]))?;
            Some(found[0].range.cover(found[3].range))
        })
    }
}

/// `memref.alloc() alignment = 64 {tag} : memref<4xf32>` becomes `memref.alloc() {alignment = 64 , tag} : memref<4xf32>`.
fn with_dictionary(tokens: &[Token<'_>], clauses: &[Clause]) -> Respelling {
    let mut respeller = Respeller { at: Cursor::new(tokens), done: Respelling::default(), is_open: false };
    let is_leading = |clause: &&Clause| matches!(clause.form, ClauseForm::Mode | ClauseForm::Bits(_));
    clauses.iter().filter(is_leading).for_each(|clause| _ = respeller.take(clause));
    while !respeller.at.is_done() {
        while clauses.iter().filter(|clause| !is_leading(clause)).any(|clause| respeller.take(clause)) {}
        if respeller.is_open {
            let last = tokens[tokens.len() - respeller.at.rest().len() - 1];
            respeller.done.edits.push(match respeller.at.eat(LBrace) {
                Some(brace) => (brace.range, ", ".into()),
                None => (TextRange::empty(last.range.end()), "}".into()),
            });
            break;
        }
        respeller.at.skip();
    }
    respeller.done
}

struct Respeller<'t, 'a> {
    at: Cursor<'t, 'a>,
    done: Respelling,
    /// Whether the edits have started a dictionary.
    is_open: bool,
}

impl Respeller<'_, '_> {
    fn take(&mut self, clause: &Clause) -> bool {
        let (start, edits) = (self.at, self.done.edits.len());
        let is_taken = self.attempt(clause).is_some();
        if !is_taken {
            self.at = start;
            self.done.edits.truncate(edits);
        }
        is_taken
    }

    fn attempt(&mut self, clause: &Clause) -> Option<()> {
        let (start, at, edits) = (self.at, &mut self.at, &mut self.done.edits);
        if let ClauseForm::Bits(cases) = clause.form {
            let mut bits = 0;
            loop {
                let word = at.eat(Ident)?;
                bits |= cases.iter().find(|case| case.0 == word.text)?.1;
                if at.eat_text("|").is_none() {
                    edits.push((at.range_since(start)?, bits.to_string()));
                    return Some(());
                }
            }
        }
        if clause.follows_comma {
            edits.push((at.eat(Comma)?.range, "".into()));
        }
        let keyword = at.eat_text(clause.keyword)?.range;
        let key = format!("{}{}", if self.is_open { ", " } else { "{" }, clause.attribute);
        let suffix = clause.value_type.map(|ty| format!(" : {ty}")).unwrap_or_default();
        match clause.form {
            ClauseForm::Flag => edits.push((keyword, key)),
            ClauseForm::Bare => edits.extend([(keyword, key + " ="), (end_of(at.take_attribute()?), suffix)]),
            ClauseForm::Assigned => {
                at.eat(Equal)?;
                edits.extend([(keyword, key), (end_of(at.take_attribute()?), suffix)]);
            }
            ClauseForm::Parenthesized => {
                let (open, _, close) = (at.eat(LParen)?, at.take_attribute()?, at.eat(RParen)?);
                edits.extend([(keyword, key), (open.range, " = ".into()), (close.range, suffix)]);
            }
            ClauseForm::Choice(_) | ClauseForm::Mode | ClauseForm::Bits(_) => {
                let is_lost = !says_nothing_new(clause, at)?;
                let range = at.range_since(start)?;
                edits.push((range, "".into()));
                self.done.lost = self.done.lost.or(is_lost.then_some(range));
                return Some(());
            }
        }
        self.is_open = true;
        Some(())
    }
}

fn end_of(range: TextRange) -> TextRange {
    TextRange::empty(range.end())
}

/// Takes the `<case>` of a choice, and tells whether the clause asks for what MLIR 22's op does anyway.
fn says_nothing_new(clause: &Clause, at: &mut Cursor<'_, '_>) -> Option<bool> {
    let ClauseForm::Choice(cases) = clause.form else { return Some(clause.form != ClauseForm::Mode) };
    at.eat(Attribute);
    let [case] = at.group(Less)?.rest() else { return None };
    Some(cases.iter().position(|known| *known == case.text)? == 0)
}

/// `"gpu.barrier"() <{address_spaces = []}> : () -> ()` loses its properties.
fn without_properties(tokens: &[Token<'_>], clauses: &[Clause]) -> Option<Respelling> {
    let mut at = Cursor::new(tokens);
    at.group(LParen)?;
    let (start, mut lost) = (at, None);
    for mut entry in at.group(Less)?.group(LBrace)?.split_commas() {
        let (range, key) = (entry.range(), entry.bump()?);
        let clause = clauses.iter().find(|clause| clause.attribute == key.unquoted())?;
        entry.eat(Equal);
        if !says_nothing_new(clause, &mut entry)? {
            lost = range;
        }
    }
    Some(Respelling { edits: vec![(at.range_since(start)?, "".into())], lost })
}

#[cfg(test)]
mod tests {
    use crate::{Attr, Language, Op};

    #[test]
    fn clauses_are_read_as_attributes_and_the_result_keeps_its_type() {
        let language = Language::new(ods::Table::upstream(), ());
        let tree = language.parse("%x = memref.load %m[%i] alignment(16) nontemporal(true) : memref<8xf32>");
        let op = Op::of(&tree.item_at(0.into()));
        assert_eq!(op.attr("alignment").as_ref().and_then(Attr::integer), Some(16));
        assert_eq!(op.result_values()[0].ty().unwrap().as_str(), "f32");
    }
}
