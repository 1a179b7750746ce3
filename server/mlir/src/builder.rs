//! Makes ops, each with the location of the op that they stand for.

use mlir_sys::*;

use crate::{Attribute, Block, Op, Type, Value, strings};

#[derive(Clone, Copy)]
pub struct Builder<'m> {
    block: Block<'m>,
    /// New ops go before this one, or at the end of the block.
    next: Option<Op<'m>>,
    origin: Op<'m>,
}

impl<'m> Builder<'m> {
    pub fn before(op: Op<'m>) -> Self {
        Self { block: op.block().expect("the op is in the module"), next: Some(op), origin: op }
    }

    pub fn after(op: Op<'m>) -> Self {
        Self { next: op.next(), ..Self::before(op) }
    }

    pub fn at_start(block: Block<'m>, origin: Op<'m>) -> Self {
        Self { block, next: block.first(), origin }
    }

    pub fn at_end(block: Block<'m>, origin: Op<'m>) -> Self {
        Self { block, next: None, origin }
    }

    /// Makes an op without regions. `attributes` is the inside of a dictionary, such as `callee = @f`.
    pub fn op(self, name: &str, operands: &[Value<'m>], results: &[&str], attributes: &str) -> Op<'m> {
        self.op_with_regions(name, operands, results, attributes, 0)
    }

    /// Makes an op with `regions` regions of one empty block each.
    pub fn op_with_regions(
        self,
        name: &str,
        operands: &[Value<'m>],
        results: &[&str],
        attributes: &str,
        regions: usize,
    ) -> Op<'m> {
        let module = self.block.module;
        let operands = module.raw_values(operands);
        let results: Vec<_> = results.iter().map(|ty| Type::parse(module, ty).raw).collect();
        let dictionary = Attribute::parse(module, &format!("{{{attributes}}}")).raw;
        // SAFETY: All parts are of this module's context and outlive the calls. The op takes over the regions.
        let raw = unsafe {
            let mut state = mlirOperationStateGet(strings::borrow(name), mlirOperationGetLocation(self.origin.raw));
            mlirOperationStateAddOperands(&raw mut state, operands.len() as isize, operands.as_ptr());
            mlirOperationStateAddResults(&raw mut state, results.len() as isize, results.as_ptr());
            for index in 0..mlirDictionaryAttrGetNumElements(dictionary) {
                mlirOperationStateAddAttributes(&raw mut state, 1, &mlirDictionaryAttrGetElement(dictionary, index));
            }
            for _ in 0..regions {
                let region = mlirRegionCreate();
                mlirRegionAppendOwnedBlock(region, mlirBlockCreate(0, std::ptr::null(), std::ptr::null()));
                mlirOperationStateAddOwnedRegions(&raw mut state, 1, &raw const region);
            }
            mlirOperationCreate(&raw mut state)
        };
        self.adopt(raw)
    }

    /// Makes ops from their text, which must be valid and name no symbol. In it `%0`, `%1` and so on are `inputs`.
    /// `outputs` gives the name and type of each value to return, as in `("%sum", "i32")`.
    pub fn splice(self, inputs: &[Value<'m>], code: &str, outputs: &[(&str, &str)]) -> Vec<Value<'m>> {
        let parameters: Vec<_> = inputs.iter().enumerate().map(|(n, value)| format!("%{n}: {}", value.ty())).collect();
        let (names, types): (Vec<_>, Vec<_>) = outputs.iter().copied().unzip();
        let (parameters, names, types) = (parameters.join(", "), names.join(", "), types.join(", "));
        let holder = self.parse(&format!(
            "\"splice.holder\"() ({{\n^entry({parameters}):\n{code}\n\"splice.end\"({names}) : ({types}) -> ()\n}}) : () -> ()"
        ));
        let outputs = self.inline(holder.body().expect("the holder has a block"), inputs);
        holder.erase();
        outputs
    }

    /// Makes one op from its text, which must be valid on its own.
    pub fn parse(self, text: &str) -> Op<'m> {
        let context = &self.block.module.context;
        let parsed = context.attempt(|| {
            // SAFETY: The context is alive, and the text ends with a NUL.
            let parse = |text| unsafe { mlirOperationCreateParse(context.raw(), text, strings::borrow("-")) };
            Some(strings::with_terminator(text.as_bytes(), parse)).filter(|raw| !raw.ptr.is_null())
        });
        let op = self.adopt(parsed.unwrap_or_else(|error| panic!("generated IR is invalid: {error}\n{text}")));
        for inner in op.walk() {
            inner.locate_at(self.origin);
            for argument in inner.blocks().into_iter().flat_map(Block::arguments) {
                // SAFETY: The value is a block argument, and the location is of its context.
                unsafe { mlirBlockArgumentSetLocation(argument.raw, mlirOperationGetLocation(inner.raw)) }
            }
        }
        op
    }

    /// Moves the ops of `block` here, with `arguments` for its arguments. The terminator stays behind, and its
    /// operands are returned.
    pub fn inline(self, block: Block<'m>, arguments: &[Value<'m>]) -> Vec<Value<'m>> {
        block.arguments().into_iter().zip(arguments).for_each(|(old, new)| old.replace_uses(*new));
        let mut ops = block.ops();
        let terminator = ops.pop().expect("the block has a terminator");
        ops.into_iter().for_each(|op| self.take(op));
        terminator.operands()
    }

    /// Moves an op here.
    pub fn take(self, op: Op<'m>) {
        let owner = self.block.parent().expect("every block is in an op");
        assert!(std::ptr::eq(op.module, owner.module) && op.block().is_some() && self.next != Some(op));
        assert!(owner != op && owner.ancestors().all(|ancestor| ancestor != op), "an op cannot move into itself");
        // SAFETY: The op is in a block, and is adopted at once.
        unsafe { mlirOperationRemoveFromParent(op.raw) };
        self.adopt(op.raw);
    }

    /// Copies an op here, with its own locations.
    pub fn copy(self, op: Op<'m>) -> Op<'m> {
        assert!(std::ptr::eq(op.module, self.block.module));
        // SAFETY: The op is alive.
        self.adopt(unsafe { mlirOperationClone(op.raw) })
    }

    fn adopt(self, raw: MlirOperation) -> Op<'m> {
        assert!(self.next.is_none_or(|next| next.block() == Some(self.block)), "the insertion point has moved");
        let next = self.next.map_or(MlirOperation { ptr: std::ptr::null_mut() }, |op| op.raw);
        // SAFETY: `raw` is detached, and `next` is null or in the block.
        unsafe { mlirBlockInsertOwnedOperationBefore(self.block.raw, next, raw) };
        Op { raw, module: self.block.module }
    }
}
