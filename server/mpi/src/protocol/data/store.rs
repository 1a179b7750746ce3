//! The memory of one rank. An allocation without contents is not followed, and may overlap any that has leaked.

use std::rc::Rc;

use ir::views::Layout;
use rustc_hash::{FxHashMap, FxHashSet};

use super::contents::{Contents, Rest};
use super::term::{Leaf, Origin};
use super::transfer::{Cells, Parcel};
use super::view::View;
use super::{Value, hash};
use crate::element::{Class, Element};

/// How many cells are moved one by one.
const MAX_INTEGERS: i64 = 256;
const MAX_FLOATS: i64 = 128;
const MAX_FLOATS_WHEN_SPARING: i64 = 4;

/// The kinds of cell that are worth following in a program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Followed {
    Nothing,
    Integers,
    All,
}

pub struct Store {
    rank: usize,
    followed: Followed,
    /// Whether the steps for computing with data are used up.
    pub is_sparing: bool,
    last_id: usize,
    contents: FxHashMap<usize, Contents>,
    /// The allocations that can be reached through values which we don't follow.
    leaked: FxHashSet<usize>,
}

/// The first cells of a view, as a call or a copy moves them. `None` is unknown.
#[derive(Clone, Default)]
pub struct Span {
    pub view: Option<Rc<View>>,
    pub count: Option<i64>,
    pub element: Option<Element>,
}

impl Store {
    pub fn new(rank: usize, followed: Followed) -> Self {
        let (contents, leaked) = Default::default();
        Self { rank, followed, is_sparing: false, last_id: 0, contents, leaked }
    }

    pub fn id(&mut self) -> usize {
        self.last_id += 1;
        self.last_id
    }

    /// Equal to nothing else.
    pub fn fresh(&mut self) -> Leaf {
        let id = self.id();
        self.common(("fresh", self.rank, id))
    }

    /// The same on every rank that asks for this name.
    pub fn common(&self, name: impl std::hash::Hash) -> Leaf {
        Leaf { id: hash(name), origin: Origin::Lost, owner: self.rank }
    }

    /// Its cells are followed only if `rest` is given.
    pub fn allocate(&mut self, layout: &Layout, sizes: Vec<Option<i64>>, rest: Option<Rest>) -> Rc<View> {
        let (view, element) = (View::new(self.id(), layout, sizes), Element::of(&layout.element));
        let is_followed = match element.map(|element| element.class) {
            None | Some(Class::Integer | Class::Boolean) => self.followed != Followed::Nothing,
            Some(_) => self.followed == Followed::All,
        };
        if let Some(rest) = rest.filter(|_| is_followed && layout.is_dense() == Some(true) && layout.offset == Some(0))
        {
            self.contents.insert(view.allocation, Contents::new(element, view.element_count(), rest));
        }
        Rc::new(view)
    }

    pub fn contents(&self, allocation: usize) -> Option<&Contents> {
        self.contents.get(&allocation)
    }

    pub fn make_constant(&mut self, allocation: usize) {
        self.contents.entry(allocation).and_modify(|contents| contents.is_constant = true);
    }

    pub fn free(&mut self, allocation: usize) {
        self.contents.remove(&allocation);
        self.leaked.remove(&allocation);
    }

    pub fn leak(&mut self, allocation: usize) {
        self.leaked.extend(self.contents.contains_key(&allocation).then_some(allocation));
    }

    /// `None` if the cell is not followed.
    pub fn load(&self, view: &View, position: Option<i64>) -> Option<Value> {
        Some(self.contents(view.allocation)?.get(position?, self.rank))
    }

    /// `None` if the cell is not followed.
    pub fn store(&mut self, view: &View, position: Option<i64>, value: Value) -> Option<()> {
        let value = if matches!(value, Value::Unknown | Value::OwnRank) { self.fresh().value() } else { value };
        let contents = self.contents.get_mut(&view.allocation)?;
        let length = contents.length.unwrap_or(i64::MAX);
        contents.set(position.filter(|position| (0..length).contains(position))?, value);
        Some(())
    }

    /// Code that gives `leaf` may have written any cell of the allocation.
    pub fn change(&mut self, allocation: usize, leaf: Leaf) {
        match self.contents.get_mut(&allocation) {
            Some(contents) => contents.change(Rest::Unknown(leaf.part(contents.identity()))),
            None => self.change_leaked(),
        }
    }

    pub fn change_leaked(&mut self) {
        if !self.leaked.is_empty() {
            let leaf = self.fresh();
            for allocation in &self.leaked {
                self.contents.entry(*allocation).and_modify(|it| it.change(Rest::Unknown(leaf.part(allocation))));
            }
        }
    }

    pub fn leaked_count(&self) -> usize {
        self.leaked.len()
    }

    /// No allocation so far is followed any longer, since any value may now stand for it.
    pub fn forget_all(&mut self) {
        self.contents.retain(|_, contents| contents.is_constant);
        self.leaked.clear();
    }

    /// The identity and the origin of a value, and for a memref of its cells.
    pub fn describe(&self, value: &Value) -> (Option<u64>, Option<Origin>) {
        let Value::View(view) = value else { return (value.identity(), value.origin()) };
        match self.contents(view.allocation) {
            Some(contents) => {
                (view.shape().map(|shape| hash((shape, contents.identity()))), contents.origin(self.rank))
            }
            None => (None, Some(Origin::Lost)),
        }
    }

    /// The cells of a span, if they are few and of the allocation's type.
    fn positions(&self, span: &Span, count: Option<i64>) -> Option<Vec<i64>> {
        let view = span.view.as_ref()?;
        let contents =
            self.contents(view.allocation).filter(|it| it.element.is_some() && it.element == span.element)?;
        let limit = match contents.holds_floats() {
            true if self.is_sparing => MAX_FLOATS_WHEN_SPARING,
            true => MAX_FLOATS,
            false => MAX_INTEGERS,
        };
        let length = contents.length.unwrap_or(i64::MAX);
        let positions = view.positions(count.filter(|count| *count <= limit)?)?;
        positions.iter().all(|position| (0..length).contains(position)).then_some(positions)
    }

    pub fn read(&mut self, span: &Span) -> Parcel {
        let cells = match span.view.as_ref().zip(self.positions(span, span.count)) {
            Some((view, positions)) => {
                Cells::Listed(positions.into_iter().map(|at| self.load(view, Some(at)).unwrap_or_default()).collect())
            }
            None => {
                let (id, origin) = self.describe(&span.view.clone().map_or(Value::Unknown, Value::View));
                let leaf = match id.zip(span.count) {
                    Some(name) => self.common(name),
                    None => self.fresh(),
                };
                Cells::Block(Leaf { origin: Origin::Lost.join(origin), ..leaf }, span.count)
            }
        };
        Parcel { element: span.element, cells }
    }

    /// `None` is a parcel of which nothing is known.
    pub fn write(&mut self, span: &Span, parcel: Option<Parcel>) {
        let Some(view) = &span.view else { return self.change_leaked() };
        let fits = |parcel: &Parcel| {
            parcel.element == span.element && parcel.count().zip(span.count).is_none_or(|(count, room)| count <= room)
        };
        let parcel = match parcel.filter(|parcel| parcel.count().is_some() && fits(parcel)) {
            Some(parcel) => parcel,
            None => Parcel { element: span.element, cells: Cells::Block(self.fresh(), span.count) },
        };
        let (count, positions, fresh) = (parcel.count(), self.positions(span, parcel.count()), self.fresh());
        let rank = self.rank;
        let Some(contents) = self.contents.get_mut(&view.allocation) else { return self.change_leaked() };
        let is_whole =
            contents.element == span.element && count.is_some() && count == contents.length && view.is_plain();
        match (&parcel.cells, positions) {
            (Cells::Block(leaf, _), _) if is_whole => contents.replace(Rest::Unknown(*leaf)),
            (_, Some(positions)) => {
                if is_whole {
                    contents.replace(Rest::Unwritten(fresh));
                }
                for (index, position) in positions.into_iter().enumerate() {
                    contents.set(position, parcel.cell(index).unwrap_or_else(|| fresh.part(index).value()));
                }
            }
            (_, None) => {
                let origin = Origin::Lost.join(parcel.origin()).join(contents.origin(rank));
                contents.change(Rest::Unknown(Leaf { origin, ..fresh }));
            }
        }
    }

    /// `None` if the cells are not followed.
    pub fn fill(&mut self, view: &Rc<View>, value: Value) -> Option<usize> {
        let span = self.span_of(view);
        value.identity()?;
        let contents = self.contents.get_mut(&view.allocation)?;
        if view.is_plain() && span.count.is_some() && span.count == contents.length {
            contents.replace(Rest::Filled(value));
            return Some(0);
        }
        let positions = self.positions(&span, span.count)?;
        positions.iter().for_each(|position| _ = self.store(view, Some(*position), value.clone()));
        Some(positions.len())
    }

    /// All of a view, as elements of its allocation.
    pub fn span_of(&self, view: &Rc<View>) -> Span {
        let element = self.contents(view.allocation).and_then(|contents| contents.element);
        Span { view: Some(view.clone()), count: view.element_count(), element }
    }

    pub fn note_message(&mut self, span: &Span, is_send: bool) {
        if let Some(view) = &span.view
            && let Some(contents) = self.contents.get_mut(&view.allocation)
        {
            contents.note_message(view.offset, span.count, is_send);
        }
    }
}
