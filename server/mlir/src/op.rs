//! Handles to the ops, blocks and values of a [`Module`].
//!
//! Every `unsafe` block here rests on the module's invariant: what a handle points to lives as long as its borrow.

use std::fmt;
use std::iter::successors;

use mlir_sys::*;

use crate::{Attribute, Module, Position, Type, strings};

macro_rules! handle {
    ($name:ident, $raw:ty) => {
        #[derive(Clone, Copy)]
        pub struct $name<'m> {
            pub(crate) raw: $raw,
            pub(crate) module: &'m $crate::Module,
        }

        impl<'m> $name<'m> {
            pub(crate) fn new(raw: $raw, module: &'m $crate::Module) -> Option<Self> {
                (!raw.ptr.is_null()).then_some(Self { raw, module })
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.raw.ptr == other.raw.ptr
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.raw.ptr.hash(state);
            }
        }
    };
}
pub(crate) use handle;

handle!(Op, MlirOperation);
handle!(Block, MlirBlock);
handle!(Value, MlirValue);

impl<'m> Op<'m> {
    pub fn name(self) -> &'m str {
        // SAFETY: The context owns the name.
        let name = unsafe { strings::bytes(mlirIdentifierStr(mlirOperationGetName(self.raw))) };
        str::from_utf8(name).unwrap_or("?")
    }

    pub fn dialect(self) -> &'m str {
        self.name().split('.').next().unwrap_or_default()
    }

    pub fn position(self) -> Option<Position> {
        if self.module.keeps_locations {
            return None;
        }
        // SAFETY: The op is alive.
        unsafe { Position::of(mlirOperationGetLocation(self.raw)) }
    }

    /// Gives this op the location of `other`.
    pub fn locate_at(self, other: Op<'m>) {
        assert!(std::ptr::eq(self.module, other.module));
        // SAFETY: Both ops are alive, in one context.
        unsafe { mlirOperationSetLocation(self.raw, mlirOperationGetLocation(other.raw)) }
    }

    pub fn locate_in(self, file: &str, line: u32, column: u32) {
        // SAFETY: The op and its context are alive, and the name is copied.
        unsafe {
            mlirOperationSetLocation(
                self.raw,
                mlirLocationFileLineColGet(self.module.context.raw(), strings::borrow(file), line, column),
            )
        }
    }

    pub fn parent(self) -> Option<Op<'m>> {
        // SAFETY: The op is alive.
        Op::new(unsafe { mlirOperationGetParentOperation(self.raw) }, self.module)
    }

    /// The ops around this one, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Op<'m>> {
        successors(self.parent(), |op| op.parent())
    }

    pub fn block(self) -> Option<Block<'m>> {
        // SAFETY: The op is alive.
        Block::new(unsafe { mlirOperationGetBlock(self.raw) }, self.module)
    }

    pub fn next(self) -> Option<Op<'m>> {
        self.block()?;
        // SAFETY: The op is alive and in a block.
        Op::new(unsafe { mlirOperationGetNextInBlock(self.raw) }, self.module)
    }

    pub fn operands(self) -> Vec<Value<'m>> {
        // SAFETY: The op is alive, and each index is below the count.
        unsafe {
            let operand = |index| Value::new(mlirOperationGetOperand(self.raw, index), self.module);
            (0..mlirOperationGetNumOperands(self.raw)).filter_map(operand).collect()
        }
    }

    pub fn operand(self, index: usize) -> Value<'m> {
        self.operands()[index]
    }

    /// Gives up the uses of all operands, here and in all ops inside, as a step towards erasing.
    pub fn drop_operands(self) {
        for op in self.walk().into_iter().filter(|op| !op.operands().is_empty()) {
            // SAFETY: The op is alive and has operand storage.
            unsafe { mlirOperationSetOperands(op.raw, 0, std::ptr::null()) }
        }
    }

    pub fn results(self) -> Vec<Value<'m>> {
        // SAFETY: The op is alive, and each index is below the count.
        unsafe {
            let result = |index| Value::new(mlirOperationGetResult(self.raw, index), self.module);
            (0..mlirOperationGetNumResults(self.raw)).filter_map(result).collect()
        }
    }

    pub fn result(self, index: usize) -> Value<'m> {
        self.results()[index]
    }

    /// The blocks of each region.
    pub fn regions(self) -> Vec<Vec<Block<'m>>> {
        // SAFETY: The op is alive, each index is below the count, and each block is in a region.
        unsafe {
            let blocks = |index| {
                let first = Block::new(mlirRegionGetFirstBlock(mlirOperationGetRegion(self.raw, index)), self.module);
                successors(first, |block| Block::new(mlirBlockGetNextInRegion(block.raw), self.module)).collect()
            };
            (0..mlirOperationGetNumRegions(self.raw)).map(blocks).collect()
        }
    }

    pub fn blocks(self) -> Vec<Block<'m>> {
        self.regions().concat()
    }

    /// The entry block of the first region that has one.
    pub fn body(self) -> Option<Block<'m>> {
        self.blocks().first().copied()
    }

    pub fn children(self) -> Vec<Op<'m>> {
        self.blocks().into_iter().flat_map(Block::ops).collect()
    }

    /// This op and all ops inside it, in the order of the text.
    pub fn walk(self) -> Vec<Op<'m>> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        while let Some(op) = pending.pop() {
            found.push(op);
            pending.extend(op.children().into_iter().rev());
        }
        found
    }

    /// The ops called `name` in [`Self::walk`].
    pub fn find_all(self, name: &str) -> Vec<Op<'m>> {
        self.walk().into_iter().filter(|op| op.name() == name).collect()
    }

    /// The results of the op and the arguments of its own blocks.
    pub fn defined_values(self) -> Vec<Value<'m>> {
        self.results().into_iter().chain(self.blocks().into_iter().flat_map(Block::arguments)).collect()
    }

    pub(crate) fn defines_used_values(self) -> bool {
        self.walk().into_iter().flat_map(Op::defined_values).any(Value::is_used)
    }

    /// An attribute or a property.
    pub fn attribute(self, name: &str) -> Option<Attribute<'m>> {
        // SAFETY: The op is alive, and the name outlives the call.
        Attribute::new(unsafe { mlirOperationGetAttributeByName(self.raw, strings::borrow(name)) }, self.module)
    }

    /// Sets an attribute from its text, which must parse.
    pub fn set_attribute(self, name: &str, text: &str) {
        let value = Attribute::parse(self.module, text);
        // SAFETY: The op is alive, and the attribute is of its context.
        unsafe { mlirOperationSetAttributeByName(self.raw, strings::borrow(name), value.raw) }
    }

    /// Removes an attribute that is not a property.
    pub fn remove_attribute(self, name: &str) {
        // SAFETY: The op is alive, and the name outlives the call.
        unsafe { mlirOperationRemoveDiscardableAttributeByName(self.raw, strings::borrow(name)) };
    }

    pub fn symbol_name(self) -> Option<String> {
        self.attribute("sym_name")?.string()
    }

    /// The child that defines the symbol `name`.
    pub fn lookup(self, name: &str) -> Option<Op<'m>> {
        self.children().into_iter().find(|op| op.symbol_name().as_deref() == Some(name))
    }

    /// Takes the op out of the module. Its results must be unused.
    pub fn erase(self) {
        if self.block().is_none() {
            return;
        }
        self.drop_operands();
        assert!(!self.results().into_iter().any(Value::is_used), "`{}` is erased while in use", self.name());
        // SAFETY: The op is in a block. The module takes it over.
        unsafe { mlirOperationRemoveFromParent(self.raw) };
        self.module.erased.borrow_mut().push(self.raw);
    }
}

impl fmt::Display for Op<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.print(|_| ()))
    }
}

impl<'m> Block<'m> {
    pub fn parent(self) -> Option<Op<'m>> {
        // SAFETY: The block is alive.
        Op::new(unsafe { mlirBlockGetParentOperation(self.raw) }, self.module)
    }

    pub fn first(self) -> Option<Op<'m>> {
        // SAFETY: The block is alive.
        Op::new(unsafe { mlirBlockGetFirstOperation(self.raw) }, self.module)
    }

    pub fn ops(self) -> Vec<Op<'m>> {
        successors(self.first(), |op| op.next()).collect()
    }

    pub fn last(self) -> Option<Op<'m>> {
        self.ops().pop()
    }

    pub fn arguments(self) -> Vec<Value<'m>> {
        // SAFETY: The block is alive, and each index is below the count.
        unsafe {
            let argument = |index| Value::new(mlirBlockGetArgument(self.raw, index), self.module);
            (0..mlirBlockGetNumArguments(self.raw)).filter_map(argument).collect()
        }
    }
}

impl<'m> Value<'m> {
    pub fn ty(self) -> Type<'m> {
        // SAFETY: The value is alive.
        Type { raw: unsafe { mlirValueGetType(self.raw) }, module: self.module }
    }

    /// The op that has this value as a result.
    pub fn definition(self) -> Option<Op<'m>> {
        // SAFETY: The value is alive, and it is a result where it is read as one.
        unsafe { mlirValueIsAOpResult(self.raw).then(|| Op::new(mlirOpResultGetOwner(self.raw), self.module))? }
    }

    /// The op of each use.
    pub fn users(self) -> Vec<Op<'m>> {
        let present = |operand: MlirOpOperand| (!operand.ptr.is_null()).then_some(operand);
        // SAFETY: The value is alive, and the list of uses does not change while it is read.
        unsafe {
            successors(present(mlirValueGetFirstUse(self.raw)), |operand| present(mlirOpOperandGetNextUse(*operand)))
                .filter_map(|operand| Op::new(mlirOpOperandGetOwner(operand), self.module))
                .collect()
        }
    }

    pub fn is_used(self) -> bool {
        // SAFETY: The value is alive.
        !unsafe { mlirValueGetFirstUse(self.raw) }.ptr.is_null()
    }
}

impl Module {
    pub(crate) fn raw_values(&self, values: &[Value<'_>]) -> Vec<MlirValue> {
        assert!(values.iter().all(|value| std::ptr::eq(value.module, self)), "a value of another module");
        values.iter().map(|value| value.raw).collect()
    }
}
