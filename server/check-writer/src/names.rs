//! Turns output into patterns, with a variable for each value, block and alias.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{Token, TokenKind, tokenize};

use crate::check::Captured;
use crate::output::Output;
use crate::pattern::Pattern;

/// The regular expression for a name after its sigil.
pub(crate) const ANY_NAME: &str = "[-$.0-9A-Z_a-z]+";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Capturing {
    /// Each name where it first occurs.
    Everything,
    /// Values where they are defined. One whose definition no check has seen gets a wildcard.
    Definitions,
    /// The author writes names as they are printed.
    Nothing,
}

#[derive(Clone)]
struct Variable {
    block: String,
    has_sigil: bool,
    /// A line that is indented less ends its scope.
    depth: isize,
}

#[derive(Clone)]
pub(crate) struct Names<'a> {
    output: &'a Output<'a>,
    capturing: Capturing,
    /// By the name in the output, with its sigil.
    variables: FxHashMap<&'a str, Variable>,
    taken: FxHashSet<String>,
    /// The names that the output defines as aliases.
    pub aliases: FxHashSet<&'a str>,
    /// What the test calls the arguments of the current function.
    pub arguments: FxHashMap<&'a str, &'a str>,
    /// The values that got a wildcard.
    pub unseen: Vec<&'a str>,
    /// Those of the current pattern. FileCheck can refer back to only nine groups of one.
    just_defined: Vec<&'a str>,
}

impl<'a> Names<'a> {
    pub fn new(output: &'a Output<'a>, capturing: Capturing, taken: FxHashSet<String>) -> Self {
        let (variables, aliases, arguments, unseen, just_defined) = Default::default();
        Self { output, capturing, variables, taken, aliases, arguments, unseen, just_defined }
    }

    /// Takes up a variable of the author's, if it holds a name that has not been defined again before `until`.
    pub fn learn(&mut self, captured: &Captured, until: usize) {
        let (text, Range { start, end }) = (self.output.text, captured.range.clone());
        let is_sigil = |at: usize| matches!(text.as_bytes().get(at), Some(b'%' | b'^' | b'#' | b'!'));
        let Some(sigil) = [start, start.saturating_sub(1)].into_iter().find(|at| is_sigil(*at)) else { return };
        let name = &text[sigil..end];
        if !text.get(end..until).is_some_and(|between| between.contains(&format!("{name} = "))) {
            let block = format!("[[{}{}]]", if captured.is_numeric { "#" } else { "" }, captured.name);
            self.variables.insert(name, Variable { block, has_sigil: sigil == start, depth: 0 });
        }
    }

    /// Lets this write a line further up, for `later` to use what it defines.
    pub fn write_for(&mut self, later: &mut Self, write: impl FnOnce(&mut Self)) {
        std::mem::swap(&mut self.taken, &mut later.taken);
        write(self);
        std::mem::swap(&mut self.taken, &mut later.taken);
        later.variables.extend(self.just_defined.iter().map(|name| (*name, self.variables[name].clone())));
    }

    pub fn knows(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    /// A label ends the variables whose names lack a `$`, in projects that run FileCheck with `--enable-var-scope`.
    pub fn pass_label(&mut self, reserved: &FxHashSet<String>) {
        self.variables.retain(|name, _| name.starts_with(['#', '!']));
        self.taken.retain(|name| name.starts_with('$') || reserved.contains(name));
    }

    /// Forgets the names of the regions that end before this line, since the printer uses them again.
    pub fn enter_line(&mut self, line: usize) {
        if self.output.line(line).starts_with('}') {
            let depth = self.output.indent(line);
            self.variables.retain(|_, variable| variable.depth <= depth);
        }
    }

    pub fn start_pattern(&mut self) -> Pattern<'a> {
        self.just_defined.clear();
        Pattern::new(self.output.file_name)
    }

    /// The pattern for a range within one line.
    pub fn pattern(&mut self, range: Range<usize>) -> String {
        let mut pattern = self.start_pattern();
        self.push(&mut pattern, range);
        pattern.finish()
    }

    pub fn push(&mut self, pattern: &mut Pattern<'_>, range: Range<usize>) {
        let (text, line) = (self.output.text, self.output.line_of(range.start));
        let whole = self.output.range(line);
        let tokens = tokens(self.output, line);
        let results =
            if text[whole.clone()].starts_with('%') { tokens.iter().position(|it| it.text == "=") } else { None };
        let op = tokens.get(results.map_or(0, |equal| equal + 1)).map_or("", |op| op.unquoted());
        let mut done = range.start;
        for (index, token) in tokens.iter().enumerate().filter(|(_, token)| is_name(token)) {
            let Range { start, end } = token.name_range().into();
            if start + 1 < range.start || end > range.end || start + 1 == end {
                continue;
            }
            pattern.push_text(&text[done..start + 1]);
            done = end;
            let is_result = results.is_some_and(|equal| index < equal);
            let mention = Mention { name: &text[start..end], after: &text[end..], op, line, is_result };
            self.push_name(pattern, &mention, range == whole);
        }
        pattern.push_text(&text[done..range.end]);
    }

    /// The sigil has been pushed.
    fn push_name(&mut self, pattern: &mut Pattern<'_>, mention: &Mention<'a>, is_whole_line: bool) {
        let (sigil, bare) = mention.name.split_at(1);
        if self.just_defined.contains(&mention.name) {
            return pattern.push_block("{{.*}}");
        }
        // Scopes are followed only where all lines are written. There, a known result has been used above.
        let is_anew = mention.is_result && self.capturing == Capturing::Definitions;
        if let Some(known) = self.variables.get(mention.name).filter(|_| !is_anew)
            && (!known.has_sigil || pattern.pop_text(sigil))
        {
            return pattern.push_block(&known.block);
        }
        let is_captured = match (self.capturing, sigil) {
            (Capturing::Everything, "#" | "!") => self.aliases.contains(mention.name),
            (Capturing::Everything, _) => mention.name != "^bb0",
            (Capturing::Definitions, "%") if mention.is_result || mention.is_argument() => true,
            (Capturing::Definitions, "%") if !bare.starts_with("arg") => {
                self.unseen.push(mention.name);
                return pattern.push_block("{{.*}}");
            }
            _ => false,
        };
        if !is_captured {
            return pattern.push_text(bare);
        }
        // Where all else of the line is in the pattern, a wildcard has nothing more to take.
        let regex = match () {
            _ if sigil == "%" && mention.after.starts_with(": ") => "[^:]*",
            _ if is_whole_line && sigil != "^" || mention.after.starts_with(" = ") && mention.is_result => ".*",
            _ if bare.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_')) => "[a-z0-9_]+",
            _ => ANY_NAME,
        };
        let name = self.fresh(mention);
        pattern.push_block(&format!("[[{name}:{regex}]]"));
        let depth = match sigil {
            "%" if mention.is_result => self.output.indent(mention.line),
            "%" if !mention.is_argument() && !self.output.line(mention.line).ends_with('{') => 0,
            "%" | "^" => self.output.indent(mention.line) + 1,
            _ => 0,
        };
        self.variables.insert(mention.name, Variable { block: format!("[[{name}]]"), has_sigil: false, depth });
        self.just_defined.push(mention.name);
    }

    /// After the test's name for it, the printer's if that is more than a number, or the op that makes it.
    fn fresh(&mut self, mention: &Mention<'_>) -> String {
        let is_telling = |name: &&str| name.starts_with(char::is_alphabetic);
        let given = self.arguments.get(mention.name).map(|name| &name[1..]).filter(is_telling);
        let printed = Some(without_counter(&mention.name[1..])).filter(is_telling);
        let is_loop = mention.op.ends_with(".for") && !mention.is_result && mention.after.starts_with(" = ");
        let stem = match given {
            None if is_loop && self.just_defined.iter().all(|name| !name.starts_with("%arg")) => "IV",
            None if is_loop => "ITER",
            None if mention.is_result => printed.or(mention.op.rsplit('.').next().filter(is_telling)).unwrap_or("VAL"),
            _ => given.or(printed).unwrap_or("VAL"),
        };
        let stem = stem.to_ascii_uppercase().replacen("C-", "CM", usize::from(stem.starts_with("c-")));
        let stem = stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let stem = if mention.name.starts_with(['#', '!']) { format!("${stem}") } else { stem };
        let numbered = (1..).map(|number| format!("{stem}_{number}"));
        let name = [stem.clone()].into_iter().chain(numbered).find(|name| !self.taken.contains(name));
        let name = name.expect("there is always another number");
        self.taken.insert(name.clone());
        name
    }
}

struct Mention<'a> {
    /// With its sigil.
    name: &'a str,
    after: &'a str,
    /// The name of the op on its line.
    op: &'a str,
    line: usize,
    is_result: bool,
}

impl Mention<'_> {
    fn is_argument(&self) -> bool {
        self.after.starts_with(": ") || self.after.starts_with(" = ")
    }
}

/// The printer tells equal names apart as `%cst` and `%cst_0`.
fn without_counter(name: &str) -> &str {
    name.rsplit_once('_').filter(|(_, end)| end.bytes().all(|byte| byte.is_ascii_digit())).map_or(name, |split| split.0)
}

pub(crate) fn tokens<'a>(output: &Output<'a>, line: usize) -> Vec<Token<'a>> {
    let start = syntax::size(output.range(line).start);
    tokenize(output.line(line), start).filter(|token| !token.kind.is_trivia()).collect_vec()
}

pub(crate) fn is_name(token: &Token<'_>) -> bool {
    matches!(token.kind, TokenKind::Value | TokenKind::Block | TokenKind::Attribute | TokenKind::Type)
}

pub(crate) fn in_symbol(letter: char) -> bool {
    letter.is_alphanumeric() || "_$.-".contains(letter)
}
