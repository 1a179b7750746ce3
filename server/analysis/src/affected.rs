//! Which items may be judged differently after an edit: those that changed, and those that depend on one by a name.
//! What an item can depend on is stated in [`rules::reach`].

use ir::Op;
use rules::reach::{self, MAX_HOPS};
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{Diff, Item, ItemKind, Name, Namespace, Region, TextRange, TextSize, Tree};

use crate::edit::Edit;

/// Past these, checking everything around the change is quicker than following each name.
const MAX_CHANGED_ITEMS: usize = 5000;
const MAX_NAMES_PER_REGION: usize = 64;
const MAX_USERS: usize = if cfg!(test) { 4 } else { 64 };
const MAX_ALIASES: usize = if cfg!(test) { 4 } else { 64 };

/// A longer range waits until typing pauses.
pub(crate) fn is_long(range: TextRange) -> bool {
    range.len() > (if cfg!(test) { 600 } else { 64 << 10 }).into()
}

#[derive(Default)]
pub(crate) struct Affected {
    /// Items of the new tree, each for its own text.
    pub items: FxHashSet<Item>,
    /// Ranges of the new tree in which every item is affected.
    pub ranges: Vec<TextRange>,
    /// Where the removed items started, in the old tree.
    pub removed: FxHashSet<TextSize>,
    /// Whether the edit is in the comments above the one item in `items`, so that no code has changed.
    pub is_comment_only: bool,
}

/// Changed names by the region of the new tree in which they are visible.
type Names = FxHashMap<Region, FxHashSet<(Namespace, String)>>;

impl Affected {
    pub fn between(old: &Tree, new: &Tree, edit: Edit) -> Self {
        let diff = Diff::between(old, new, edit.removed);
        if is_in_comments(&diff, edit) {
            return Self { items: diff.inserted.into_iter().collect(), is_comment_only: true, ..Self::default() };
        }
        let removed = diff.removed.iter().map(|item| item.range().start()).collect();
        let mut affected = Self { removed, ..Self::default() };
        let changed = || diff.removed.iter().chain(&diff.inserted);
        if changed().count() > MAX_CHANGED_ITEMS || changed().any(|item| item.kind() == ItemKind::Piece) {
            let ends = diff.inserted.iter().map(Item::full_range).fold(edit.inserted(), TextRange::cover);
            let first = new.piece_at(ends.start().checked_sub(1.into()).unwrap_or_default());
            affected.ranges.extend([edit.inserted(), first.full_range().cover(new.piece_at(ends.end()).full_range())]);
            return affected;
        }
        let mut names = Names::default();
        for item in &diff.removed {
            if let Some(region) = item.parent_region().and_then(|region| surviving(region, &diff, new, edit)) {
                affected.add_containers(region.owner());
                if !has_twin(item, &diff) {
                    add_declared(&Op::of(item), &region, &mut names);
                }
            }
        }
        for item in &diff.inserted {
            let op = Op::of(item);
            affected.add(item);
            if let Some(region) = item.parent_region().filter(|_| !has_twin(item, &diff)) {
                add_declared(&op, region, &mut names);
                affected.add_header(&op, &diff, edit, &mut names);
            }
        }
        affected.add_users_of_aliases(&mut names);
        for _ in 0..=MAX_HOPS {
            names = affected.add_users(names);
        }
        affected
    }

    fn add(&mut self, item: &Item) {
        if self.items.insert(item.clone())
            && let Some(parent) = item.parent()
        {
            self.add_containers(parent);
        }
    }

    fn add_region(&mut self, region: &Region) {
        self.ranges.push(region.range());
        self.add_containers(region.owner());
    }

    /// Adds the ops from `innermost` outwards that have a check of their contents.
    fn add_containers(&mut self, innermost: &Item) {
        for op in std::iter::once(innermost).chain(innermost.ancestors()).map(Op::of) {
            if reach::contents_are_in_reach(&op) && !self.items.insert(op.item().clone()) {
                return;
            }
        }
    }

    /// A header speaks to the ops below it through its arguments, and in a module through its attributes.
    fn add_header(&mut self, op: &Op, diff: &Diff, edit: Edit, names: &mut Names) {
        let was_here = |old: &&Item| {
            edit.moved(old.name_range().start()) == op.name_range().start() && old.name() == op.item().name()
        };
        let old = (op.region_count() > 0).then(|| diff.removed.iter().find(was_here)).flatten();
        let Some(old) = old.map(Op::of).filter(|old| old.region_count() == op.region_count()) else {
            self.ranges.extend((op.region_count() > 0).then(|| op.range()));
            return;
        };
        if reach::header_is_in_reach(op) || reach::header_is_in_reach(&old) {
            self.ranges.push(op.range());
            return;
        }
        let arguments = |op: &Op| -> FxHashSet<_> {
            let typed = |value: ir::Value| (value.name()[1..].to_string(), value.ty().map(|ty| ty.to_string()));
            op.argument_values().into_iter().map(typed).collect()
        };
        for (name, _) in arguments(&old).symmetric_difference(&arguments(op)) {
            op.regions()
                .for_each(|region| _ = names.entry(region).or_default().insert((Namespace::Value, name.clone())));
        }
    }

    /// Takes the aliases out of `names`. An item that uses one, also through others, counts as changed itself.
    fn add_users_of_aliases(&mut self, names: &mut Names) {
        let is_alias = |name: &(Namespace, String)| matches!(name.0, Namespace::AttributeAlias | Namespace::TypeAlias);
        let changed: Vec<(_, Vec<_>)> =
            names.iter_mut().map(|(region, names)| (region.clone(), names.extract_if(is_alias).collect())).collect();
        for (region, mut aliases) in changed {
            let (mut followed, limit) = (0, self.items.len() + 4 * MAX_USERS);
            while followed < aliases.len() {
                let newest = aliases[std::mem::replace(&mut followed, aliases.len())..].to_vec();
                let sought: Vec<_> = newest.iter().map(|(namespace, text)| Name::new(*namespace, text)).collect();
                let is_complete = followed <= MAX_ALIASES
                    && region.walk_mentioning_while(&sought, &mut |item| {
                        if reach::mentioned_names(item).any(|name| sought.contains(&name)) {
                            self.add_user_of_alias(item, &mut aliases, names);
                        }
                        self.items.len() < limit
                    });
                if !is_complete {
                    self.ranges.push(region.owner().piece().full_range());
                    break;
                }
            }
        }
    }

    fn add_user_of_alias(&mut self, item: &Item, aliases: &mut Vec<(Namespace, String)>, names: &mut Names) {
        self.add(item);
        if item.kind() == ItemKind::Alias {
            let own = item.declared_names().next().map(|name| (name.namespace, name.text.to_owned()));
            aliases.extend(own.filter(|own| !aliases.contains(own)));
        } else if let Some(region) = item.parent_region() {
            self.ranges.extend((item.region_count() > 0).then(|| item.range()));
            add_declared(&Op::of(item), region, names);
        }
    }

    /// Adds the items that mention the names. Returns the names that those in turn pass a change on through.
    fn add_users(&mut self, names: Names) -> Names {
        let mut passed_on = Names::default();
        for (region, names) in &names {
            if names.len() > MAX_NAMES_PER_REGION {
                self.add_region(region);
                continue;
            }
            let names: Vec<_> = names.iter().map(|(namespace, text)| Name::new(*namespace, text)).collect();
            let limit = self.items.len() + MAX_USERS;
            let is_complete = region.walk_mentioning_while(&names, &mut |item| {
                if self.items.contains(item) || !reach::mentioned_names(item).any(|name| names.contains(&name)) {
                    return true;
                }
                self.add(item);
                let op = Op::of(item);
                if let Some(region) = item.parent_region().filter(|_| reach::pass_changes_on(&op)) {
                    add_declared(&op, region, &mut passed_on);
                }
                self.items.len() < limit
            });
            if !is_complete {
                self.add_region(region);
            }
        }
        passed_on
    }
}

/// Whether the edit lies inside what comes before an item, and has left the item as it was.
fn is_in_comments(diff: &Diff, edit: Edit) -> bool {
    let ([old], [new]) = (&diff.removed[..], &diff.inserted[..]) else { return false };
    let outline = |item: &Item| (item.kind(), item.indent(), item.region_count(), item.error().map(|error| error.0));
    old.full_range().start() < edit.removed.start()
        && edit.removed.end() < old.range().start()
        && edit.moved(old.range().start()) == new.range().start()
        && outline(old) == outline(new)
        && has_twin(old, diff)
}

/// Whether only the white space and comments before the item changed.
fn has_twin(item: &Item, diff: &Diff) -> bool {
    let is_twin = |other: &Item| other.own_text() == item.own_text() && other.position() == item.position();
    match (&diff.removed[..], &diff.inserted[..]) {
        ([old], [new]) => {
            is_twin(old)
                && is_twin(new)
                && old.parent().map(|it| it.range().start()) == new.parent().map(|it| it.range().start())
        }
        _ => false,
    }
}

fn add_declared(op: &Op, region: &Region, names: &mut Names) {
    let aliased = op.aliased_symbol();
    for name in op.declared_names().chain(aliased.as_deref().map(|text| Name::new(Namespace::Symbol, text))) {
        let scope = match name.namespace {
            Namespace::Symbol if !op.may_define_symbol() => continue,
            Namespace::Value | Namespace::Block => Some(region.clone()),
            _ => region.owner().piece().region(0),
        };
        scope
            .into_iter()
            .for_each(|scope| _ = names.entry(scope).or_default().insert((name.namespace, name.text.into())));
    }
}

/// The region of the new tree that has the unchanged items, or else the one that starts at the same brace.
fn surviving(region: &Region, diff: &Diff, new: &Tree, edit: Edit) -> Option<Region> {
    if let Some(compared) = diff.compared.get(region) {
        return Some(compared.clone());
    }
    let brace = edit.moved(region.range().start() - TextSize::new(1));
    new.item_at(brace).regions().find(|region| region.range().start() == brace + TextSize::new(1))
}
