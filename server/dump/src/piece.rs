//! One piece of a dump, boiled down to what comparing needs: a flat list of ops with their hashes and operands.

use std::ops::Range;
use std::sync::Arc;

use ir::Op;
use ods::Trait;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{Item, ItemKind, TextRange, TextSize, Token, TokenKind, Tree};

use crate::fingerprint::{Aliases, Fingerprint, Location, code_and_location, hash};
use crate::header::Header;
use crate::timeline::UnitId;

/// Where the op that starts at an offset came from, for text that is printed without locations.
pub(crate) type Origins = FxHashMap<TextSize, u64>;

pub(crate) const MODULE: &str = "builtin.module";
const LABEL: &str = "^";

pub(crate) struct Piece {
    pub tree: Tree,
    pub item: Item,
    pub header: Header,
    pub range: TextRange,
    pub aliases: Aliases,
    /// The dumped op and all inside it, in text order. Empty if the piece was cut off before it.
    pub nodes: Vec<Node>,
    /// For each value and block name in the text, what it names.
    definitions: Vec<Definition>,
    names: FxHashSet<Arc<str>>,
}

/// An op or a block's label.
pub(crate) struct Node {
    pub name: Arc<str>,
    /// With its `@`.
    pub symbol: Option<Box<str>>,
    pub start: TextSize,
    pub parent: Option<usize>,
    /// Which of the parent's regions holds it.
    pub region: usize,
    /// The index after the last node inside it.
    pub end: usize,
    locals: Range<usize>,
    /// How many of its first local names it defines for the region around it.
    results: usize,
    pub has_regions: bool,
    pub is_generic: bool,
    pub is_terminator: bool,
    pub is_function: bool,
    pub location: Location,
    /// The hash of its own text.
    pub text: u64,
    kinds: u64,
    has_alias: bool,
    /// The hash of its text and of the shapes of its operands.
    pub shape: u64,
    /// The hash of its shape and of all inside it.
    pub whole: u64,
    /// The hash of the names of the ops around it, up to the nearest with a symbol.
    pub nest: u64,
    pub unit: Option<UnitId>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Definition {
    pub node: usize,
    /// Which of the names that the node defines it is.
    pub slot: usize,
}

impl Node {
    pub fn is_label(&self) -> bool {
        &*self.name == LABEL
    }

    /// False for a label, and for an entry of a list in the braces of an unknown op.
    pub fn is_op(&self) -> bool {
        is_op_name(&self.name)
    }

    pub fn has_same_text(&self, other: &Self) -> bool {
        self.text == other.text && (self.kinds == other.kinds || self.has_alias != other.has_alias)
    }
}

impl Piece {
    /// `None` for the log lines before the first header.
    pub fn read(tree: &Tree, item: Item, origins: Option<&Origins>) -> Option<Self> {
        let (header, region) = (Header::parse(item.own_text())?, item.region(0)?);
        let (mut aliases, mut root) = (Aliases::default(), None);
        let mut range = TextRange::at(item.range().start(), TextSize::of(item.own_text().trim_end()));
        for inner in region.items() {
            match inner.kind() {
                ItemKind::Alias => aliases.define(&inner),
                ItemKind::Op if root.is_none() => root = Some(inner.clone()),
                ItemKind::Metadata => {}
                // What follows is the tool's output, or an op that an error message quotes.
                ItemKind::Op => break,
                _ => continue,
            }
            range = range.cover(inner.range());
        }
        let (nodes, definitions, names) = Default::default();
        let mut piece = Self { tree: tree.clone(), item, header, range, aliases, nodes, definitions, names };
        if let Some(root) = root {
            let mut scope = Scope::default();
            piece.add(&root, None, 0, origins, &mut scope.written);
            piece.definitions.resize(scope.written.len(), Definition::default());
            scope.declare_results(&mut piece, 0);
            scope.resolve(&mut piece, 0);
            piece.hash_structure();
        }
        Some(piece)
    }

    /// What [`Self::read`] would make of a copy of this piece's item.
    pub fn moved(mut self, tree: &Tree, item: Item) -> Self {
        let (from, to) = (self.item.range().start(), item.range().start());
        for node in &mut self.nodes {
            (node.start, node.unit) = (node.start - from + to, None);
        }
        self.aliases.iter_mut().for_each(|alias| alias.start = alias.start - from + to);
        Self { tree: tree.clone(), item, range: self.range - from + to, ..self }
    }

    fn add(
        &mut self,
        item: &Item,
        parent: Option<usize>,
        region: usize,
        origins: Option<&Origins>,
        locals: &mut Vec<u64>,
    ) {
        let (op, (mut tokens, location)) = (Op::of(item), code_and_location(item));
        let (name, name_start) = (self.full_name(&op, parent), item.name_range().start());
        let first_local = locals.len();
        locals.extend(tokens.iter().filter(|token| is_local(token)).map(|token| hash(local_name(token))));
        let results = match item.is_op() {
            true => {
                tokens.iter().take_while(|token| token.range.start() < name_start).filter(|it| is_local(it)).count()
            }
            false => locals.len() - first_local,
        };
        // Whether the name is printed with its dialect depends on the op around it.
        tokens.retain(|token| token.range.start() != name_start);
        let fingerprint = Fingerprint::of(&tokens, &self.aliases);
        let (index, start) = (self.nodes.len(), item.range().start());
        // In a function, an unknown op with `@name` and braces refers to that symbol.
        let holds_symbols =
            |outer: &Node| outer.symbol.is_some() && !outer.is_function || outer.name.ends_with("module");
        let may_define = op.def().is_some() || parent.is_none_or(|outer| holds_symbols(&self.nodes[outer]));
        let symbol = op.symbol().filter(|_| may_define).map(|(symbol, _)| symbol.to_string().into());
        let origin = origins.and_then(|origins| origins.get(&start));
        self.nodes.push(Node {
            start,
            parent,
            region,
            end: 0,
            locals: first_local..locals.len(),
            results,
            has_regions: item.region_count() > 0,
            is_generic: item.is_generic(),
            is_terminator: op.has(Trait::Terminator),
            is_function: op.has(Trait::Function) || symbol.is_some() && name.ends_with("func"),
            location: origin.map_or_else(|| Location::of(&location, &self.aliases), |origin| Location::at(*origin)),
            text: hash((&name, fingerprint.text)),
            kinds: fingerprint.kinds,
            has_alias: fingerprint.has_alias,
            shape: 0,
            whole: 0,
            nest: 0,
            unit: None,
            name,
            symbol,
        });
        for region in item.regions() {
            for inner in region.items().filter(|inner| matches!(inner.kind(), ItemKind::Op | ItemKind::Label)) {
                syntax::descend(|| self.add(&inner, Some(index), region.index(), origins, locals));
            }
        }
        self.nodes[index].end = self.nodes.len();
    }

    /// An unknown op without a dialect is taken to have that of the op around it.
    fn full_name(&mut self, op: &Op, parent: Option<usize>) -> Arc<str> {
        let written = if op.is_op() { op.name() } else { LABEL };
        let looks_like_op = |outer: &&Node| {
            let is_end = matches!(written, "return" | "yield");
            !written.is_empty() && (is_end || outer.symbol.is_some() || op.results().next().is_some())
        };
        let outer = parent.filter(|_| op.is_op() && !written.contains('.')).map(|outer| &self.nodes[outer]);
        let dialect = outer.filter(looks_like_op).and_then(|outer| ods::dialect_of(&outer.name));
        let qualified = dialect.map(|dialect| format!("{dialect}.{written}"));
        let name = qualified.as_deref().unwrap_or(written);
        self.names.get(name).cloned().unwrap_or_else(|| {
            let name = Arc::<str>::from(name);
            self.names.insert(name.clone());
            name
        })
    }

    fn hash_structure(&mut self) {
        for index in 0..self.nodes.len() {
            let node = &self.nodes[index];
            let outer = node.parent.map(|parent| &self.nodes[parent]).filter(|parent| parent.symbol.is_none());
            let outer = outer.filter(|parent| &*parent.name != MODULE);
            let nest = outer.map_or(0, |parent| hash((parent.nest, &parent.name, node.region)));
            let shape = self.operands(index).fold(node.text, |shape, Definition { node, slot }| {
                let source = &self.nodes[node];
                // An argument stays the same when its function or loop gets another attribute or bound.
                let source = match (node < index, index < source.end) {
                    (true, true) => hash((&source.name, source.nest)),
                    (true, false) => source.shape,
                    (false, _) => 0,
                };
                hash((shape, source, slot))
            });
            (self.nodes[index].shape, self.nodes[index].nest) = (shape, nest);
        }
        for index in (0..self.nodes.len()).rev() {
            // Most labels look alike, so the first op of a block goes into its label.
            let first_op = self.nodes.get(index + 1).filter(|_| self.nodes[index].is_label());
            let own = hash((self.nodes[index].shape, first_op.map(|op| op.text)));
            self.nodes[index].whole = self.children(index).fold(own, |all, child| hash((all, self.nodes[child].whole)));
        }
    }

    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let within = move |child: usize| (child < self.nodes[node].end).then_some(child);
        std::iter::successors(within(node + 1), move |child| within(self.nodes[*child].end))
    }

    /// What each of a node's local names stands for, its own results and arguments included.
    pub fn locals(&self, node: usize) -> &[Definition] {
        &self.definitions[self.nodes[node].locals.clone()]
    }

    /// The values and blocks that a node takes from others.
    pub fn operands(&self, node: usize) -> impl Iterator<Item = Definition> {
        self.locals(node).iter().copied().filter(move |definition| definition.node != node)
    }

    pub fn item_at(&self, offset: TextSize) -> Item {
        self.tree.item_at(offset)
    }

    pub fn item_of(&self, node: usize) -> Item {
        self.item_at(self.nodes[node].start)
    }

    /// The unit of the dumped op.
    pub fn unit(&self) -> Option<UnitId> {
        self.nodes.first()?.unit
    }

    pub fn header_range(&self) -> TextRange {
        TextRange::at(self.range.start(), TextSize::of(self.item.own_text().trim_end()))
    }

    pub fn subject(&self) -> String {
        let name = match (&self.header.subject, self.nodes.first()) {
            (Some(subject), _) => subject.symbol.as_deref().unwrap_or(&subject.op),
            (None, Some(root)) => root.symbol.as_deref().unwrap_or(&root.name),
            (None, None) => "",
        };
        if name == MODULE { "module".into() } else { name.into() }
    }

    pub fn op_names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|name| &**name).filter(|name| is_op_name(name))
    }
}

fn is_op_name(name: &str) -> bool {
    name.contains('.')
}

pub(crate) fn is_local(token: &Token<'_>) -> bool {
    matches!(token.kind, TokenKind::Value | TokenKind::Block)
}

/// `%pair`, of `%pair#1`.
pub(crate) fn local_name<'a>(token: &Token<'a>) -> &'a str {
    token.text.split_once('#').map_or(token.text, |(name, _)| name)
}

/// Finds what each local name stands for. No op's syntax is needed: MLIR's printer never reuses a name that is in
/// scope, so one that is not in scope is an argument which the op gives to its regions.
#[derive(Default)]
struct Scope {
    /// The hash of each local name in the text.
    written: Vec<u64>,
    visible: FxHashMap<u64, Definition>,
    /// What each declaration has hidden.
    trail: Vec<(u64, Option<Definition>)>,
}

impl Scope {
    fn declare(&mut self, piece: &mut Piece, local: usize, definition: Definition) {
        let name = self.written[local];
        self.trail.push((name, self.visible.insert(name, definition)));
        piece.definitions[local] = definition;
    }

    fn declare_results(&mut self, piece: &mut Piece, node: usize) {
        let first = piece.nodes[node].locals.start;
        (0..piece.nodes[node].results).for_each(|slot| self.declare(piece, first + slot, Definition { node, slot }));
    }

    fn leave(&mut self, mark: usize) {
        for (name, hidden) in self.trail.drain(mark..).rev() {
            match hidden {
                Some(hidden) => self.visible.insert(name, hidden),
                None => self.visible.remove(&name),
            };
        }
    }

    fn resolve(&mut self, piece: &mut Piece, node: usize) {
        let (mark, mut slot) = (self.trail.len(), piece.nodes[node].results);
        for local in piece.nodes[node].locals.clone().skip(slot) {
            match self.visible.get(&self.written[local]).filter(|_| !piece.nodes[node].is_function) {
                Some(definition) => piece.definitions[local] = *definition,
                None => {
                    self.declare(piece, local, Definition { node, slot });
                    slot += 1;
                }
            }
        }
        let children: Vec<_> = piece.children(node).map(|child| (piece.nodes[child].region, child)).collect();
        for region in children.chunk_by(|left, right| left.0 == right.0) {
            let mark = self.trail.len();
            region.iter().for_each(|(_, child)| self.declare_results(piece, *child));
            region.iter().for_each(|(_, child)| syntax::descend(|| self.resolve(piece, *child)));
            self.leave(mark);
        }
        self.leave(mark);
    }
}
