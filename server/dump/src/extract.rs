//! A piece of a dump as a lit test of the pass that ran next.

use std::fmt::Write as _;

use ir::{Language, Op};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{ItemKind, Token, TokenKind};

use crate::Dump;
use crate::fingerprint::code_and_location;
use crate::header::{Header, When};
use crate::piece::MODULE;
use crate::printer::{Style, print, print_alias};
use crate::timeline::{Place, Timeline, UnitId};
use crate::version::Version;

pub struct Test {
    /// The pass that it runs, if one is known.
    pub pass: Option<String>,
    /// Its one CHECK line only shows that the pass has run.
    pub text: String,
    /// The same without that line.
    pub unchecked: String,
}

impl Dump {
    /// `tool` is the program for the RUN line. `None` for a header without IR.
    ///
    /// The test for a pass that failed holds what that pass was given, if the dump has it.
    pub fn extract(&self, pass: usize, tool: Option<&str>) -> Option<Test> {
        let timeline = &self.timeline;
        let (unit, when) = (timeline.pieces[pass].unit()?, self.passes[pass].header.when);
        let is_input_known = when == When::AfterFailure && timeline.last_before(unit, pass).is_some();
        let mut cut = Cut::new(timeline, unit, if is_input_known { pass } else { pass + 1 })?;
        cut.add_symbols();

        let is_next = |next: &usize| {
            let holds = |outer, inner| timeline.outwards_at(inner, *next).contains(&outer);
            // An adaptor only runs other passes, and cannot be named in a pipeline.
            !self.passes[*next].header.name.ends_with("AdaptorPass")
                && timeline.pieces[*next].unit().is_some_and(|it| holds(it, unit) || holds(unit, it))
        };
        let next = (pass + usize::from(when == When::After)..self.passes.len()).find(is_next);
        let header = next.map(|next| &self.passes[next].header);
        let target = next.and_then(|next| cut.target_of(next));

        let guessed = tool.is_none().then(|| self.guess_tool(&cut, header)).flatten();
        let mut text = format!("// RUN: {} %s", tool.or(guessed.as_deref()).unwrap_or("mlir-opt"));
        if let Some((header, flag)) = header.and_then(|header| Some((header, header.flag.as_ref()?))) {
            let nest = cut.nest_of(target);
            let pipeline = format!("{}({flag}{}{}", nest.join("("), header.options, ")".repeat(nest.len()));
            _ = write!(text, " --pass-pipeline='{}'", pipeline.replace('\'', r"'\''").replace('%', "%%"));
        }
        text += " | FileCheck %s\n";
        let notes = [
            guessed.map(|_| "The dump does not name its tool, so the one above is a guess.".into()),
            header.is_none().then(|| "The dump shows no later pass on this IR.".into()),
            header
                .filter(|it| it.flag.is_none())
                .map(|it| format!("The next pass, {}, has no flag in the dump.", it.name)),
            (!cut.missing.is_empty()).then(|| format!("The dump does not define {}.", cut.missing.join(", "))),
        ];
        notes.into_iter().flatten().for_each(|note: String| _ = writeln!(text, "// {note}"));
        let check = cut.label(target).map_or("CHECK: module".into(), |symbol| format!("CHECK-LABEL: {symbol}"));
        let (pass, code) = (header.map(|header| header.pass().into()), cut.print());
        Some(Test { pass, text: format!("{text}\n// {check}\n{code}"), unchecked: format!("{text}\n{code}") })
    }

    /// A project starts the flags of its passes with its name, as it does the name of its tool.
    fn guess_tool(&self, cut: &Cut<'_>, next: Option<&Header>) -> Option<String> {
        let language = Language::of(&self.timeline.pieces[0].tree);
        let is_foreign = |flag: &&str| !language.passes.is_upstream(flag);
        let mut nodes = cut.kept.iter().map(|entry| cut.version.entries[*entry].node);
        let has_foreign_op = nodes.any(|node| node.is_op() && !language.ops.is_upstream(&node.name));
        if !has_foreign_op && next.and_then(|next| next.flag.as_deref()).filter(is_foreign).is_none() {
            return None;
        }
        let first_word = |flag: &str| flag.split('-').next().unwrap_or_default().to_string();
        let upstream = language.passes.names().filter(|flag| language.passes.is_upstream(flag));
        let upstream: FxHashSet<_> = upstream.map(first_word).collect();
        let flags = self.passes.iter().filter_map(|pass| pass.header.flag.as_deref()).filter(is_foreign);
        let words = flags.map(first_word).filter(|it| !upstream.contains(it) && it.chars().all(char::is_alphanumeric));
        words.counts().into_iter().map(|(word, count)| (count, word)).max().map(|(_, word)| format!("{word}-opt"))
    }
}

/// A unit with the ops around it and the symbols that it needs.
struct Cut<'a> {
    /// The outermost op that is known to hold the unit, and after it those that are needed and lie outside of it.
    version: Version<'a>,
    /// The pieces before this one count.
    time: usize,
    unit: usize,
    kept: FxHashSet<usize>,
    /// Those that were written from a use, each with the piece of that use.
    declarations: Vec<(usize, String)>,
    missing: Vec<String>,
}

impl<'a> Cut<'a> {
    fn new(timeline: &'a Timeline, unit: UnitId, time: usize) -> Option<Self> {
        let around =
            timeline.outwards_at(unit, time).filter_map(|outer| timeline.last_before(outer, time)).collect_vec();
        let mut versions = around.into_iter().rev().map(|place| Version::as_of(timeline, place, time));
        let (unit, version) = versions.find_map(|version| Some((version.entry_of(unit)?, version)))?;
        Some(Self { version, time, unit, kept: FxHashSet::default(), declarations: Vec::new(), missing: Vec::new() })
    }

    fn is_in_module(&self) -> bool {
        &*self.version.entries[0].node.name == MODULE
    }

    fn add_symbols(&mut self) {
        let (mut open, mut whole, mut sought) = (vec![self.unit], FxHashSet::default(), FxHashSet::default());
        while let Some(next) = open.pop() {
            if !whole.insert(next) {
                continue;
            }
            let entries = self.version.outwards(next).chain(next + 1..self.version.entries[next].end).collect_vec();
            for user in entries.into_iter().filter(|entry| self.kept.insert(*entry)).collect_vec() {
                for symbol in self.version.references_of(user) {
                    match self.definition(&symbol, user) {
                        Some(definition) if self.version.outwards(user).contains(&definition) => {}
                        Some(definition) => open.push(definition),
                        // A whole module has all that it needs. The symbol is of a kind that has no definition.
                        None if self.is_in_module() || !sought.insert(symbol.clone()) => {}
                        None => open.extend(self.add_from_elsewhere(symbol, user)),
                    }
                }
            }
        }
    }

    /// That in the nearest op around the user.
    fn definition(&self, symbol: &str, user: usize) -> Option<usize> {
        let version = &self.version;
        let defines = |entry: &usize| version.entries[*entry].node.symbol.as_deref() == Some(symbol);
        let mut tables = version.outwards(user).filter(|outer| !version.entries[*outer].node.is_function);
        tables.find_map(|table| version.children(table).find(defines)).or_else(|| self.roots().find(defines))
    }

    fn roots(&self) -> impl Iterator<Item = usize> {
        let entries = &self.version.entries;
        std::iter::successors(Some(0), |root: &usize| Some(entries[*root].end).filter(|next| *next < entries.len()))
    }

    /// Takes a symbol from its last dump, or from its next one, or declares it by its use.
    fn add_from_elsewhere(&mut self, symbol: String, user: usize) -> Option<usize> {
        let (timeline, time) = (self.version.timeline, self.time);
        let units = timeline.named(&symbol).iter();
        let earlier = units.clone().filter_map(|unit| timeline.last_before(*unit, time)).max();
        let later = units.filter_map(|unit| timeline.first_after(*unit, time - 1)).min();
        let declaration = declaration(&self.version.op(user), &symbol);
        // Only a pass on the module can convert a function's type or a global, and it comes before the module's dump.
        let is_unconverted = |place: &Place| place.node == 0 || &*timeline.node(*place).name == "memref.global";
        match (earlier.or(later.filter(|later| declaration.is_none() || is_unconverted(later))), declaration) {
            (Some(place), _) => {
                let entry = self.version.entries.len();
                self.version.add_as_of(place, None, time);
                return Some(entry);
            }
            (None, Some(declaration)) => self.declarations.push((self.version.entries[user].place.piece, declaration)),
            (None, None) => self.missing.push(symbol),
        }
        None
    }

    /// The op that the pass of a piece runs on, unless that is a module which the dump has not shown yet.
    fn target_of(&self, piece: usize) -> Option<usize> {
        let piece = &self.version.timeline.pieces[piece];
        let Some(subject) = &piece.header.subject else { return self.version.entry_of(piece.unit()?) };
        let mut nodes = self.version.entries.iter().map(|entry| entry.node);
        let first = nodes.clone().position(|node| *node.name == subject.op);
        nodes.position(|node| *node.name == subject.op && node.symbol.as_deref() == subject.symbol.as_deref()).or(first)
    }

    /// The ops that the test has around those of the dump, as their names and the text before their regions.
    fn wrappers(&self) -> Vec<(&'static str, &'static str)> {
        let launches = self.kept.iter().any(|entry| &*self.version.entries[*entry].node.name == "gpu.launch_func");
        match &*self.version.entries[0].node.name {
            MODULE => Vec::new(),
            "gpu.func" => vec![(MODULE, "module"), ("gpu.module", "gpu.module @kernels")],
            _ if launches => vec![(MODULE, "module attributes {gpu.container_module}")],
            _ => vec![(MODULE, "module")],
        }
    }

    /// The names of the ops from the test's module to the target.
    fn nest_of(&self, target: Option<usize>) -> Vec<&str> {
        let Some(target) = target else { return vec![MODULE] };
        let inner = self.version.outwards(target).map(|entry| &*self.version.entries[entry].node.name).collect_vec();
        self.wrappers().into_iter().map(|(name, _)| name).chain(inner.into_iter().rev()).collect()
    }

    /// A symbol that the output is sure to have. A pass on the module may remove any.
    fn label(&self, target: Option<usize>) -> Option<&str> {
        let target = target.filter(|target| self.version.outwards(*target).contains(&self.unit))?;
        let symbol = self.version.entries[target].node.symbol.as_deref()?;
        Some(symbol).filter(|symbol| !symbol.contains('"'))
    }

    fn print(&self) -> String {
        let (mut style, wrappers) = (Standalone::new(self), self.wrappers());
        let mut body = String::new();
        for (depth, (_, opening)) in wrappers.iter().enumerate() {
            _ = writeln!(body, "{:1$}{opening} {{", "", 2 * depth);
        }
        self.roots().for_each(|root| print(&self.version, root, wrappers.len(), &mut style, &mut body));
        for (piece, declaration) in &self.declarations {
            body += &"  ".repeat(wrappers.len());
            for token in syntax::tokenize(declaration, 0.into()) {
                match token.kind {
                    TokenKind::Attribute | TokenKind::Type => style.alias(*piece, &token, &mut body),
                    _ => body += token.text,
                }
            }
            body.push('\n');
        }
        (0..wrappers.len()).rev().for_each(|depth| _ = writeln!(body, "{:1$}}}", "", 2 * depth));
        if body.contains("dense_resource<") {
            let mut items = self.version.piece(0).item.region(0).into_iter().flat_map(|region| region.items());
            body.extend(items.find(|item| item.kind() == ItemKind::Metadata).map(|it| format!("\n{}\n", it.text())));
        }
        style.definitions + &body
    }
}

/// Declares what an op refers to, if the op's type tells enough.
fn declaration(user: &Op, symbol: &str) -> Option<String> {
    let tokens = code_and_location(user).0;
    let mut depth = 0;
    let is_outer_colon = |token: &Token<'_>| {
        use TokenKind::*;
        depth += i32::from(matches!(token.kind, LParen | LBrace | LBracket | Less));
        depth -= i32::from(matches!(token.kind, RParen | RBrace | RBracket | Greater));
        token.kind == Colon && depth == 0
    };
    let colon = tokens.iter().positions(is_outer_colon).fold(None, |_, colon| Some(colon))?;
    let types = user.slice(tokens.get(colon + 1)?.range.cover(tokens.last()?.range));
    let result = types.strip_prefix("() -> ").filter(|_| user.is_generic()).unwrap_or(types);
    let function = types.strip_suffix(" -> ()").unwrap_or(types);
    Some(match user.name() {
        "func.call" => format!("func.func private {symbol}{function}"),
        "func.constant" if !user.is_generic() => format!("func.func private {symbol}{function}"),
        "llvm.call" if !tokens.iter().any(|it| it.text == "vararg") => format!("llvm.func {symbol}{function}"),
        "memref.get_global" => format!("memref.global {symbol} : {result}"),
        _ => return None,
    })
}

/// Defines each alias when it is first used. Two pieces may give one name to different values.
struct Standalone<'a> {
    cut: &'a Cut<'a>,
    definitions: String,
    names: FxHashMap<(u64, u64), String>,
    taken: FxHashSet<String>,
}

impl<'a> Standalone<'a> {
    fn new(cut: &'a Cut<'a>) -> Self {
        Self { cut, definitions: String::new(), names: FxHashMap::default(), taken: FxHashSet::default() }
    }
}

impl Style for Standalone<'_> {
    fn wording(&self, entry: usize) -> Option<Place> {
        self.cut.kept.contains(&entry).then(|| self.cut.version.entries[entry].place)
    }

    fn local(&mut self, _: usize, _: usize, token: &Token<'_>, out: &mut String) {
        out.push_str(token.text);
    }

    fn alias(&mut self, piece: usize, token: &Token<'_>, out: &mut String) {
        let pieces = &self.cut.version.timeline.pieces;
        // A tool of its own may print a function with the aliases of the module's dump.
        let nearest = (0..=piece).rev().chain(piece + 1..pieces.len()).take_while(|_| !token.text.contains('.'));
        let found = [piece].into_iter().chain(nearest).find_map(|it| Some((it, pieces[it].aliases.get(token)?)));
        let Some((piece, alias)) = found else { return out.push_str(token.text) };
        let value = (alias.fingerprint.text, alias.fingerprint.kinds);
        if !self.names.contains_key(&value) {
            let numbered = (1..).map(|number| format!("{}_{number}", token.text));
            let mut names = [token.text.to_string()].into_iter().chain(numbered);
            let name = names.find(|name| self.taken.insert(name.clone())).unwrap_or_default();
            let mut definition = format!("{name} = ");
            self.names.insert(value, name);
            print_alias(&pieces[piece], token, &mut |inner, out| self.alias(piece, inner, out), &mut definition);
            _ = writeln!(self.definitions, "{definition}");
        }
        out.push_str(&self.names[&value]);
    }
}
