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
    };
}
pub(crate) use handle;

handle!(Op, MlirOperation);
handle!(Block, MlirBlock);
handle!(Value, MlirValue);

impl<'m> Op<'m> {
    pub fn module(self) -> &'m Module {
        self.module
    }

    pub fn name(self) -> &'m str {
        // SAFETY: The context owns the name.
        let name = unsafe { strings::bytes(mlirIdentifierStr(mlirOperationGetName(self.raw))) };
        str::from_utf8(name).unwrap_or("?")
    }

    pub fn dialect(self) -> &'m str {
        self.name().split('.').next().unwrap_or_default()
    }

    pub fn position(self) -> Option<Position> {
        // SAFETY: The op is alive.
        unsafe { Position::of(mlirOperationGetLocation(self.raw)) }
    }

    /// Gives this op the location of `other`.
    pub fn locate_at(self, other: Op<'m>) {
        assert!(std::ptr::eq(self.module, other.module));
        // SAFETY: Both ops are alive, in one context.
        unsafe { mlirOperationSetLocation(self.raw, mlirOperationGetLocation(other.raw)) }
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

    pub fn set_operands(self, operands: &[Value<'m>]) {
        if operands.is_empty() && self.operands().is_empty() {
            return;
        }
        assert!(!self.operands().is_empty(), "an op that was made without operands may have no room for them");
        let raw = self.module.raw_values(operands);
        // SAFETY: The op is alive and has operand storage, and the values belong to its module.
        unsafe { mlirOperationSetOperands(self.raw, raw.len() as isize, raw.as_ptr()) }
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

    pub fn remove_attribute(self, name: &str) {
        // SAFETY: The op is alive. A null attribute clears a property.
        unsafe {
            if mlirOperationHasInherentAttributeByName(self.raw, strings::borrow(name)) {
                let null = MlirAttribute { ptr: std::ptr::null() };
                mlirOperationSetInherentAttributeByName(self.raw, strings::borrow(name), null);
            }
            mlirOperationRemoveDiscardableAttributeByName(self.raw, strings::borrow(name));
        }
    }

    pub fn symbol_name(self) -> Option<String> {
        self.attribute("sym_name")?.string()
    }

    /// The child that defines the symbol `name`.
    pub fn lookup(self, name: &str) -> Option<Op<'m>> {
        self.children().into_iter().find(|op| op.symbol_name().as_deref() == Some(name))
    }

    /// Gives the uses of the results to `values`, and erases the op.
    pub fn replace(self, values: &[Value<'m>]) {
        let results = self.results();
        assert_eq!(results.len(), values.len(), "`{}` needs one value for each result", self.name());
        results.into_iter().zip(values).for_each(|(old, new)| old.replace_uses(*new));
        self.erase();
    }

    /// Takes the op out of the module. Its results must be unused.
    pub fn erase(self) {
        if self.block().is_none() {
            return;
        }
        self.walk().into_iter().for_each(|op| op.set_operands(&[]));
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

    pub fn insert_argument(self, index: usize, ty: &str) -> Value<'m> {
        assert!(index <= self.arguments().len());
        let (ty, owner) = (Type::parse(self.module, ty), self.parent().expect("every block is in an op"));
        // SAFETY: The block is alive and the index is in range. Other arguments keep their addresses.
        let raw =
            unsafe { mlirBlockInsertArgument(self.raw, index as isize, ty.raw, mlirOperationGetLocation(owner.raw)) };
        Value { raw, module: self.module }
    }
}

impl<'m> Value<'m> {
    pub fn ty(self) -> Type<'m> {
        // SAFETY: The value is alive.
        Type { raw: unsafe { mlirValueGetType(self.raw) }, module: self.module }
    }

    /// Sets the type from its text, which must parse.
    pub fn set_type(self, ty: &str) {
        // SAFETY: The value is alive, and the type is of its context.
        unsafe { mlirValueSetType(self.raw, Type::parse(self.module, ty).raw) }
    }

    /// The op that has this value as a result.
    pub fn definition(self) -> Option<Op<'m>> {
        // SAFETY: The value is alive, and it is a result where it is read as one.
        unsafe { mlirValueIsAOpResult(self.raw).then(|| Op::new(mlirOpResultGetOwner(self.raw), self.module))? }
    }

    /// The block that has this value as an argument.
    pub fn owner_block(self) -> Option<Block<'m>> {
        // SAFETY: The value is alive, and it is an argument where it is read as one.
        unsafe {
            mlirValueIsABlockArgument(self.raw).then(|| Block::new(mlirBlockArgumentGetOwner(self.raw), self.module))?
        }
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

    pub fn replace_uses(self, new: Value<'m>) {
        if self != new {
            // SAFETY: Both values are alive, in one module.
            unsafe { mlirValueReplaceAllUsesOfWith(self.raw, self.module.raw_values(&[new])[0]) }
        }
    }
}

impl Module {
    pub(crate) fn raw_values(&self, values: &[Value<'_>]) -> Vec<MlirValue> {
        assert!(values.iter().all(|value| std::ptr::eq(value.module, self)), "a value of another module");
        values.iter().map(|value| value.raw).collect()
    }
}
