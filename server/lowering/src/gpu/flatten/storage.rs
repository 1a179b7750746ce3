//! Flat arrays of scalars in each kind of memory, and pointers into them, in the dialect of the route.

use mlir::Type;

use super::Flattener;
use super::code::{BOOL, I32, Scalar, Ty};
use crate::gpu::Route;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct StorageId(pub(super) usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Global,
    Constant,
    Workgroup,
    Private,
}

#[derive(Clone)]
pub(super) struct Storage {
    pointer: String,
    pointer_type: String,
    /// The number of cells, where the pointer is to an array rather than to its first cell.
    length: Option<i64>,
    pub(super) cell: Ty,
    pub(super) space: Space,
}

/// A pointer to one cell.
pub(super) struct Pointer {
    pub(super) name: String,
    pub(super) ty: String,
    pub(super) storage: StorageId,
    pub(super) cell: Ty,
    pub(super) space: Space,
}

impl Space {
    /// The space that a memref type names. Without a name it is `Global`; a name that we do not know gives `None`.
    pub(super) fn of(ty: Type<'_>) -> Option<Self> {
        let Some(space) = ty.memory_space() else { return Some(Self::Global) };
        let text = space.to_string();
        match (space.integer(), text.trim_end_matches('>').rsplit('<').next()?) {
            (Some(1), _) | (_, "global" | "StorageBuffer" | "CrossWorkgroup") => Some(Self::Global),
            (Some(3), _) | (_, "workgroup" | "Workgroup") => Some(Self::Workgroup),
            (Some(5), _) | (_, "private" | "Function" | "Private") => Some(Self::Private),
            _ => None,
        }
    }

    fn class(self, route: Route) -> &'static str {
        match self {
            Self::Global if route == Route::Vulkan => "StorageBuffer",
            Self::Global => "CrossWorkgroup",
            Self::Workgroup => "Workgroup",
            Self::Constant | Self::Private => "Function",
        }
    }

    fn number(self) -> u32 {
        match self {
            Self::Private => 0,
            Self::Global => 1,
            Self::Constant => 2,
            Self::Workgroup => 3,
        }
    }

    fn pointer_to(self, pointee: impl std::fmt::Display, route: Route) -> String {
        match route {
            Route::OpenCl => format!("!llvm.ptr<{}>", self.number()),
            _ => format!("!spirv.ptr<{pointee}, {}>", self.class(route)),
        }
    }
}

impl Flattener<'_, '_> {
    /// The type of the cells of the next storage.
    fn cell_type(&self, wanted: Ty) -> Ty {
        if self.hindsight.integer_storage.contains(&StorageId(self.storages.len())) { wanted.as_int() } else { wanted }
    }

    fn register(&mut self, storage: Storage) -> StorageId {
        self.storages.push(storage);
        StorageId(self.storages.len() - 1)
    }

    /// Storage behind a pointer that the function takes. Returns the parameter too.
    pub(super) fn parameter_storage(&mut self, cell: Ty, space: Space) -> (StorageId, String) {
        let (cell, pointer) = (self.cell_type(cell), self.code.fresh_name());
        let pointer_type = space.pointer_to(cell, self.route);
        let parameter = format!("{pointer}: {pointer_type}");
        (self.register(Storage { pointer, pointer_type, length: None, cell, space }), parameter)
    }

    /// A storage buffer of Vulkan's.
    pub(super) fn bound_storage(&mut self, cell: Ty, (set, binding): (u32, u32)) -> StorageId {
        let (cell, space) = (self.cell_type(cell), Space::Global);
        let block = format!("!spirv.struct<(!spirv.rtarray<{cell}, stride={}> [0]), Block>", cell.bits() / 8);
        let pointer_type = space.pointer_to(block, self.route);
        let symbol = self.code.fresh_symbol(&format!("{}_binding_{binding}", self.entry.name));
        self.code.global(format!("spirv.GlobalVariable @{symbol} bind({set}, {binding}) : {pointer_type}"));
        let pointer = self.code.hoisted(BOOL, format!("spirv.mlir.addressof @{symbol} : {pointer_type}")).to_string();
        self.register(Storage { pointer, pointer_type, length: None, cell, space })
    }

    /// An array of `length` cells. `contents` are the literals of its cells; `global` names the user's global, which
    /// all kernels of the module share.
    pub(super) fn array_storage(
        &mut self,
        cell: Ty,
        length: i64,
        space: Space,
        global: Option<&str>,
        contents: Option<String>,
    ) -> StorageId {
        let (cell, length) = (if contents.is_some() { cell } else { self.cell_type(cell) }, length.max(1));
        let is_llvm = self.route == Route::OpenCl;
        let array = format!("!{}.array<{length} x {cell}>", if is_llvm { "llvm" } else { "spirv" });
        let pointer_type = space.pointer_to(&array, self.route);
        let contents = contents.map(|literals| format!("dense<[{literals}]> : tensor<{length}x{cell}>"));
        let op = match space {
            Space::Private if is_llvm => {
                format!("llvm.alloca {} x {array} : (i32) -> {pointer_type}", self.code.int(I32, 1))
            }
            Space::Private | Space::Constant if !is_llvm => {
                let initial =
                    contents.map(|contents| self.code.hoisted(BOOL, format!("spirv.Constant {contents} : {array}")));
                format!(
                    "spirv.Variable {} : {pointer_type}",
                    initial.map(|value| format!("init({value})")).unwrap_or_default()
                )
            }
            _ => {
                let symbol = match global.filter(|_| space != Space::Workgroup) {
                    Some(symbol) => symbol.to_owned(),
                    None => format!("@{}", self.code.fresh_symbol(&format!("{}_workgroup", self.entry.name))),
                };
                if self.code.is_undeclared(&symbol) {
                    let constant = if space == Space::Constant { "constant" } else { "" };
                    let (contents, number) = (contents.unwrap_or_default(), space.number());
                    self.code.global(match self.route {
                        Route::OpenCl => format!("llvm.mlir.global internal {constant} {symbol}({contents}) {{addr_space = {number} : i32}} : {array}"),
                        _ => format!("spirv.GlobalVariable {symbol} : {pointer_type}"),
                    });
                }
                format!("{}.mlir.addressof {symbol} : {pointer_type}", if is_llvm { "llvm" } else { "spirv" })
            }
        };
        let pointer = self.code.hoisted(BOOL, op).to_string();
        self.register(Storage { pointer, pointer_type, length: Some(length), cell, space })
    }

    pub(super) fn pointer(&mut self, storage: StorageId, index: Scalar) -> Pointer {
        let Storage { pointer, pointer_type, length, cell, space } = self.storages[storage.0].clone();
        let (ty, index_type) = (space.pointer_to(cell, self.route), index.ty);
        let op = match (self.route, length) {
            (Route::OpenCl, None) => {
                format!("llvm.getelementptr {pointer}[{index}] : ({ty}, {index_type}) -> {ty}, {cell}")
            }
            (Route::OpenCl, Some(length)) => {
                format!(
                    "llvm.getelementptr {pointer}[0, {index}] : ({ty}, {index_type}) -> {ty}, !llvm.array<{length} x {cell}>"
                )
            }
            (_, Some(_)) => format!("spirv.AccessChain {pointer}[{index}] : {pointer_type}, {index_type} -> {ty}"),
            (Route::Vulkan, None) => {
                let member = self.code.shared(I32, "spirv.Constant 0 : i32".to_owned());
                format!("spirv.AccessChain {pointer}[{member}, {index}] : {pointer_type}, i32, {index_type} -> {ty}")
            }
            (Route::OpenClDialect, None) => {
                format!("spirv.PtrAccessChain {pointer}[{index}] : {ty}, {index_type} -> {ty}")
            }
        };
        Pointer { name: self.code.named(op), ty, storage, cell, space }
    }

    pub(super) fn read(&mut self, Pointer { name, ty, cell, space, .. }: &Pointer) -> Scalar {
        match self.route {
            Route::OpenCl => self.code.value(*cell, format!("llvm.load {name} : {ty} -> {cell}")),
            route => self.code.value(*cell, format!("spirv.Load \"{}\" {name} : {cell}", space.class(route))),
        }
    }

    pub(super) fn write(&mut self, Pointer { name, ty, cell, space, .. }: &Pointer, value: Scalar) {
        self.code.line(match self.route {
            Route::OpenCl => format!("llvm.store {value}, {name} : {cell}, {ty}"),
            route => format!("spirv.Store \"{}\" {name}, {value} : {cell}", space.class(route)),
        });
    }
}
