//! Completes `dN`, loop and buffer names, and the keys and values of decisions. It goes by the brackets that are open
//! at the cursor, since an op that is being typed can seldom be read.

use itertools::Itertools;
use rules::editing::Suggestion;
use syntax::{TextRange, TextSize, Token, TokenKind};

use super::text::named_mapping;
use super::{keys, program_around};
use crate::mapping::Mapping;
use crate::model::OpKind;
use crate::read::{self, DECISION_KEYS, LOOP_KEYS, STORAGE_KEYS, SairName};

/// `None` where Sair has nothing special to offer. `item` is the innermost one at `offset`.
pub fn complete(item: &ir::Op, offset: TextSize) -> Option<Vec<Suggestion>> {
    let kind = OpKind::named(item.name())?;
    let mut before = item.body_tokens().take_while(|token| token.range.start() < offset).collect_vec();
    let typed = before.pop_if(|last| match last.kind {
        TokenKind::String => offset < last.range.end(),
        TokenKind::Ident | TokenKind::UnterminatedString | TokenKind::Value | TokenKind::Attribute => {
            offset <= last.range.end()
        }
        _ => false,
    });
    let place = Place { item, kind, before: &before, open: open_brackets(&before), offset };
    let (range, choices) = match typed.map(|token| (token.kind, token.range)) {
        Some((TokenKind::Value | TokenKind::Attribute, _)) => return None,
        Some((TokenKind::String, range)) => {
            (TextRange::new(range.start() + syntax::size(1), range.end() - syntax::size(1)), place.strings()?)
        }
        Some((TokenKind::UnterminatedString, range)) => {
            (TextRange::new(range.start() + syntax::size(1), offset), quoted(place.strings()?, ""))
        }
        word => {
            let choices = place
                .strings()
                .map(|strings| quoted(strings, "\""))
                .or_else(|| place.attributes())
                .or_else(|| place.dims())
                .or_else(|| place.keys())?;
            (word.map_or(TextRange::empty(offset), |(_, range)| range), choices)
        }
    };
    Some(choices.into_iter().map(|(text, detail)| Suggestion { text, detail, range }).collect())
}

/// Each text with its detail.
type Choices = Vec<(String, String)>;

fn quoted(strings: Choices, opening: &str) -> Choices {
    strings.into_iter().map(|(text, detail)| (format!("{opening}{text}\""), detail)).collect()
}

fn fixed(texts: &[&str], detail: &str) -> Choices {
    texts.iter().map(|text| ((*text).to_owned(), detail.to_owned())).collect()
}

/// The `dN` in `dN:target`, each with its target.
fn declared_dims(tokens: &[Token<'_>], target: TokenKind) -> Choices {
    let declared = (tokens.iter().tuple_windows())
        .filter(|(dim, colon, to)| dim.kind == TokenKind::Ident && colon.text == ":" && to.kind == target);
    declared.map(|(dim, _, to)| (dim.text.to_owned(), to.text.to_owned())).collect()
}

/// An open bracket, with the key whose value it begins, or else the token before it.
struct Bracket<'a> {
    index: usize,
    opener: &'a str,
    label: &'a str,
}

fn open_brackets<'a>(tokens: &[Token<'a>]) -> Vec<Bracket<'a>> {
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match (token.text, &tokens[..index]) {
            ("(" | "[" | "{" | "<", [.., label, Token { text: "=", .. }] | [.., label]) => {
                open.push(Bracket { index, opener: token.text, label: label.text });
            }
            ("(" | "[" | "{" | "<", []) => open.push(Bracket { index, opener: token.text, label: "" }),
            (")" | "]" | "}" | ">", _) => drop(open.pop()),
            _ => {}
        }
    }
    open
}

struct Place<'p, 'a> {
    item: &'p ir::Op,
    kind: OpKind,
    /// The op's tokens before the word that is being typed.
    before: &'p [Token<'a>],
    open: Vec<Bracket<'a>>,
    offset: TextSize,
}

impl Place<'_, '_> {
    fn inside(&self, label: &str) -> Option<&Bracket<'_>> {
        self.open.iter().rfind(|bracket| bracket.label == label)
    }

    fn strings(&self) -> Option<Choices> {
        let key = match self.before {
            [.., Token { text: ":", .. }] if self.inside("#sair.named_mapping").is_some() => {
                return Some(self.own_loops());
            }
            [.., key, Token { text: "=", .. }] => key.text,
            _ => return None,
        };
        Some(match key {
            "name" if self.inside("loop_nest").is_some() => self.names(true),
            "name" | "buffer_name" => self.names(false),
            "space" => fixed(&["register", "memory"], "memory space"),
            "expansion" if self.inside("copies").is_some() => fixed(&["copy"], "expansion"),
            "expansion" => fixed(self.kind.expansion().as_slice(), "expansion"),
            _ => return None,
        })
    }

    /// The loops or the buffers that the program names elsewhere.
    fn names(&self, of_loops: bool) -> Choices {
        let mentions = program_around(self.item).map(|program| read::program(&program).mentions).unwrap_or_default();
        let in_nest = self.inside("loop_nest").map_or(&[][..], |nest| &self.before[nest.index..]);
        let outer_loops = self.item.expand(&in_nest.iter().map(|token| token.text).join(" ")).unwrap_or_default();
        let elsewhere = mentions.iter().filter(|mention| !mention.range.contains_inclusive(self.offset));
        let names = elsewhere.filter_map(|mention| match &mention.symbol {
            SairName::Loop(name) if of_loops && !outer_loops.contains(&format!("\"{name}\"")) => {
                Some((name.clone(), "fuse with this loop".to_owned()))
            }
            SairName::Buffer(name) if !of_loops => Some((name.clone(), "buffer".to_owned())),
            _ => None,
        });
        names.unique().collect()
    }

    /// The loops of the instance or copy around the cursor, whether its `loop_nest` comes before or after.
    fn own_loops(&self) -> Choices {
        let Some(storage) = self.open.iter().rposition(|bracket| bracket.label == "storage").filter(|&depth| depth > 0)
        else {
            return Vec::new();
        };
        let tokens = self.item.body_tokens().collect_vec();
        let mut rest = ir::Cursor::new(&tokens[self.open[storage - 1].index..]);
        let entry = rest.group(TokenKind::LBrace).unwrap_or(rest).rest();
        let mut nest = ir::Cursor::new(
            entry
                .iter()
                .position(|token| token.text == "loop_nest")
                .and_then(|key| entry.get(key + 2..))
                .unwrap_or_default(),
        );
        let levels = nest.group(TokenKind::LBracket).map(|nest| nest.rest()).unwrap_or_default();
        let names =
            levels.iter().tuple_windows().filter(|(key, _, name)| key.text == "name" && name.kind == TokenKind::String);
        names.map(|(_, _, name)| (name.unquoted().to_owned(), "loop of this op".to_owned())).collect()
    }

    /// Whole attributes, where a decision takes one of Sair's.
    fn attributes(&self) -> Option<Choices> {
        let in_list = self.open.last().filter(|bracket| bracket.opener == "[").map(|bracket| bracket.label);
        match (self.before, in_list) {
            ([.., Token { text: "iter", .. }, Token { text: "=", .. }], _) => {
                let dims = self.domain().into_iter().chain(fixed(&["none"], "no dimension of this op"));
                Some(dims.map(|(dim, detail)| (format!("#sair.mapping_expr<{dim}>"), detail)).collect())
            }
            ([.., Token { text: "layout", .. }, Token { text: "=", .. }], _) if self.inside("storage").is_some() => {
                let loops = self.own_loops();
                let whole = named_mapping(loops.iter().map(|(name, _)| name), &Mapping::identity(loops.len()));
                let mut layouts = fixed(&["#sair.named_mapping<[] -> ()>"], "one cell");
                layouts.extend((!loops.is_empty()).then(|| (whole, "one dimension for each loop".to_owned())));
                Some(layouts)
            }
            ([.., Token { text: "copy_of", .. }, Token { text: "=", .. }], _)
            | ([.., Token { text: "[" | ",", .. }], Some("operands")) => {
                Some(fixed(&["#sair.instance<0>", "#sair.copy<0>", "unit"], "what to read"))
            }
            _ => None,
        }
    }

    /// The op's dimensions so far, each with its range.
    fn domain(&self) -> Choices {
        if !self.item.is_generic() {
            return declared_dims(self.before, TokenKind::Value);
        }
        let used = read::op(self.item, &mut Vec::new(), &mut Vec::new()).map(|op| op.dims).unwrap_or_default();
        used.into_iter().enumerate().map(|(position, dim)| (format!("d{position}"), dim.text)).collect()
    }

    fn dims(&self) -> Option<Choices> {
        let is_expression =
            |bracket: &&Bracket<'_>| matches!(bracket.label, "stripe" | "unstripe") && bracket.opener == "(";
        let bracket = self.open.iter().rfind(|bracket| !is_expression(bracket))?;
        let (mut dims, may_be_none) = match (bracket.label, bracket.opener) {
            ("->", "(") => {
                (declared_dims(&self.before[self.inside("#sair.named_mapping")?.index..], TokenKind::String), true)
            }
            ("#sair.mapping_expr", _) => (self.domain(), true),
            ("#sair.mapping", _) => (self.domain(), false),
            (label, "(") if label.starts_with('%') => (self.domain(), false),
            _ => return None,
        };
        dims.extend(fixed(&["stripe"], "one level of a tiling"));
        dims.extend(fixed(&["unstripe"], "the levels of a tiling, joined"));
        dims.extend(fixed(&["none"], "no dimension of this op").into_iter().filter(|_| may_be_none));
        Some(dims)
    }

    fn keys(&self) -> Option<Choices> {
        let dictionary = self.open.last().filter(|bracket| {
            bracket.opener == "{" && matches!(self.before.last(), Some(Token { text: "{" | ",", .. }))
        })?;
        let keys = if self.inside("loop_nest").is_some() {
            LOOP_KEYS.to_vec()
        } else if self.inside("storage").is_some() {
            STORAGE_KEYS.to_vec()
        } else if self.inside("copies").is_some() {
            DECISION_KEYS.into_iter().filter(|key| *key != "operands").collect()
        } else if self.inside("instances").is_some() {
            DECISION_KEYS
                .into_iter()
                .filter(|key| *key == "operands" || (self.kind.is_compute() && *key != "copy_of"))
                .collect()
        } else {
            let kind = self.kind;
            let keys = [
                ("instances", true),
                ("copies", kind.takes_copies()),
                ("buffer_name", kind.declares_buffer()),
                ("layout", matches!(kind, OpKind::Load | OpKind::Store)),
            ];
            keys.into_iter().filter_map(|(key, applies)| applies.then_some(key)).collect()
        };
        let given = ir::Cursor::new(&self.before[dictionary.index + 1..])
            .split_commas()
            .filter_map(|entry| entry.peek())
            .collect_vec();
        let missing = keys.into_iter().filter(|key| given.iter().all(|given| given.text != *key));
        Some(missing.map(|key| (key.to_owned(), keys::meaning(key).unwrap_or_default().replace('`', ""))).collect())
    }
}
