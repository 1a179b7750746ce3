//! Buffers: what each cell holds, and who has touched it.

use ir::{Attr, Container, Type};
use program::Table;
use rustc_hash::FxHashMap;

use super::number::Element;
use super::value::{Marks, PICKED, Value};

/// Cells at lower addresses are found without hashing.
const DIRECT_ADDRESSES: i64 = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Global,
    Workgroup,
    Private,
}

impl Space {
    /// `None` unless the type is a memref. Besides numbers, this knows the names of `gpu` and of `spirv`.
    pub(crate) fn of(ty: &Type) -> Option<Self> {
        let space = ty.shaped().filter(|shaped| shaped.container == Container::MemRef)?.memory_space_attr();
        Some(match (space.as_ref().and_then(Attr::integer), space.as_ref().and_then(Attr::keyword)) {
            (Some(3), _) | (_, Some("workgroup" | "Workgroup")) => Self::Workgroup,
            (Some(5), _) | (_, Some("private" | "Private" | "Function")) => Self::Private,
            _ => Self::Global,
        })
    }
}

/// What a buffer holds before the kernel writes to it.
#[derive(Clone, Copy)]
pub(super) enum Start<'k> {
    Input,
    Nothing,
    Table(&'k Table),
    Unknown,
}

/// One thread's access to a cell.
#[derive(Clone, Copy, Default)]
pub(super) struct Touch {
    pub(super) site: u32,
    pub(super) thread: u16,
    /// Its position among the blocks of the run.
    pub(super) block: u16,
    /// 0 for no touch.
    pub(super) time: u32,
    /// Those of its address, except that `ORDER` tells whether an atomic update decided that it happens.
    pub(super) marks: Marks,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    value: Value,
    /// The value counts only if this is the buffer's generation.
    generation: u32,
    pub(super) write: Touch,
    pub(super) atomic: Touch,
    /// The last read, and one that no barrier orders before it. Two are enough to find a thread other than a writer.
    pub(super) reads: [Touch; 2],
}

pub(super) struct Buffer<'k> {
    pub(super) space: Space,
    pub(super) element: Element,
    pub(super) sizes: Vec<Value>,
    pub(super) start: Start<'k>,
    /// Whether its type puts the elements in row-major order from offset 0.
    pub(super) is_dense: bool,
    /// Whether the kernel has any op that may write to it.
    pub(super) is_written: bool,
    /// The element of its views, for a buffer of bytes. `Other` once there are several.
    pub(super) viewed_as: Option<Element>,
    pub(super) has_store: bool,
    /// The marks of the decisions around its stores.
    pub(super) store_guards: Marks,
    /// Whether other inputs might have had the kernel write more cells.
    pub(super) may_be_fuller: bool,
    /// Whether an index from the sample has left it.
    pub(super) is_overrun: bool,
    pub(super) has_race: bool,
    /// How many of its cells have been given their first contents.
    pub(super) sampled: i64,
    generation: u32,
    /// What stands for the cells that were last written in an earlier generation.
    lost: Option<Value>,
    cells: Vec<Cell>,
    /// Positions in `cells`, from 1.
    near: Vec<u32>,
    far: FxHashMap<i64, u32>,
}

impl<'k> Buffer<'k> {
    pub(super) fn new(space: Space, element: Element, sizes: Vec<Value>, start: Start<'k>) -> Self {
        Self {
            space,
            element,
            sizes,
            start,
            is_dense: true,
            is_written: true,
            viewed_as: None,
            has_store: false,
            store_guards: 0,
            may_be_fuller: false,
            is_overrun: false,
            has_race: false,
            sampled: 0,
            generation: 1,
            lost: None,
            cells: Vec::new(),
            near: Vec::new(),
            far: FxHashMap::default(),
        }
    }

    /// The number of its elements, if the file settles that.
    pub(super) fn count(&self) -> Option<i64> {
        let settled = |size: &Value| size.is_settled().then_some(size.bits);
        self.sizes.iter().try_fold(1_i64, |all, size| all.checked_mul(settled(size)?))
    }

    /// Whether each of several cells has been stored to, whatever the sample.
    pub(super) fn is_filled(&self) -> bool {
        let written =
            || self.cells.iter().filter(|cell| cell.write.time != 0 && cell.write.marks & PICKED == 0).count() as i64;
        self.count().is_some_and(|count| count > 1 && !self.is_overrun && count == written())
    }

    /// The position of a cell, which is made on first use.
    #[inline]
    pub(super) fn find(&mut self, address: i64) -> usize {
        let position = if (0..DIRECT_ADDRESSES).contains(&address) {
            if self.near.len() <= address as usize {
                self.near.resize((address as usize + 1).next_power_of_two(), 0);
            }
            &mut self.near[address as usize]
        } else {
            self.far.entry(address).or_insert(0)
        };
        if *position == 0 {
            self.cells.push(Cell::default());
            *position = self.cells.len() as u32;
        }
        *position as usize - 1
    }

    #[inline]
    pub(super) fn cell(&mut self, position: usize) -> &mut Cell {
        &mut self.cells[position]
    }

    /// `None` while the cell is as it was at the start.
    #[inline]
    pub(super) fn get(&self, position: usize) -> Option<Value> {
        let cell = &self.cells[position];
        if cell.generation == self.generation { Some(cell.value) } else { self.lost }
    }

    #[inline]
    pub(super) fn set(&mut self, position: usize, value: Value) {
        let cell = &mut self.cells[position];
        (cell.value, cell.generation) = (value, self.generation);
    }

    /// For after stores that we did not follow. `marks` tell why.
    pub(super) fn lose_contents(&mut self, marks: Marks) {
        if self.is_written {
            self.generation += 1;
            self.lost = Some(Value::UNKNOWN.with(marks));
        }
    }

    /// Frees the cells of a buffer whose block has ended.
    pub(super) fn release(&mut self) {
        (self.cells, self.near, self.far) = Default::default();
    }
}
