//! What the runtime reads and changes in a kernel's SPIR-V.

use std::collections::{HashMap, HashSet};
use std::iter;

const HEADER_WORDS: usize = 5;

const ENTRY_POINT: u32 = 15;
const EXECUTION_MODE: u32 = 16;
const TYPE_BOOL: u32 = 20;
const TYPE_INT: u32 = 21;
const TYPE_FLOAT: u32 = 22;
const TYPE_VECTOR: u32 = 23;
const TYPE_ARRAY: u32 = 28;
const TYPE_STRUCT: u32 = 30;
const TYPE_POINTER: u32 = 32;
const CONSTANT: u32 = 43;
const FUNCTION: u32 = 54;
const VARIABLE: u32 = 59;
const ACCESS_CHAIN: u32 = 65;

const LOCAL_SIZE: u32 = 17;
const WORKGROUP: u32 = 4;

/// The opcode and the operands of each.
fn instructions(code: &mut [u32]) -> impl Iterator<Item = (u32, &mut [u32])> {
    let mut rest = code.get_mut(HEADER_WORDS..).unwrap_or_default();
    iter::from_fn(move || {
        let length = *rest.first()? as usize >> 16;
        let (first, operands) = rest.split_off_mut(..length)?.split_first_mut()?;
        Some((*first & 0xffff, operands))
    })
}

/// `LocalSizeId` would need Vulkan 1.3.
pub(super) fn set_local_sizes(code: &mut [u32], block: [u32; 3]) {
    for instruction in instructions(code) {
        if let (EXECUTION_MODE, [_, LOCAL_SIZE, sizes @ ..]) = instruction {
            sizes.copy_from_slice(&block);
        }
    }
}

/// Of the workgroup variables that the kernel's own body accesses, without padding. So it needs at least as much.
pub(super) fn workgroup_bytes(code: &mut [u32], kernel: &str) -> u64 {
    let is_kernel =
        |name: &[u32]| name.iter().flat_map(|word| word.to_le_bytes()).take_while(|byte| *byte != 0).eq(kernel.bytes());
    // The bytes of a type, of what a pointer points to or of a variable, or the value of a constant.
    let mut numbers = HashMap::<u32, u64>::new();
    let (mut entry, mut function, mut used) = (None, None, HashSet::new());
    for (opcode, operands) in instructions(code) {
        let of = |id: &u32| numbers.get(id).copied().unwrap_or(0);
        let mut defined = None;
        match (opcode, &*operands) {
            (TYPE_BOOL, [id]) => defined = Some((*id, 4)),
            (TYPE_INT | TYPE_FLOAT, [id, bits, ..]) => defined = Some((*id, u64::from(bits / 8))),
            (TYPE_VECTOR, [id, lane, count]) => defined = Some((*id, of(lane) * u64::from(*count))),
            (TYPE_ARRAY, [id, element, length]) => defined = Some((*id, of(element) * of(length))),
            (TYPE_STRUCT, [id, members @ ..]) => defined = Some((*id, members.iter().map(of).sum())),
            (TYPE_POINTER, [id, WORKGROUP, ty]) | (VARIABLE, [ty, id, WORKGROUP, ..]) => defined = Some((*id, of(ty))),
            (CONSTANT, [_, id, value, ..]) => defined = Some((*id, u64::from(*value))),
            (ENTRY_POINT, [_, id, name @ ..]) if is_kernel(name) => entry = Some(*id),
            (FUNCTION, [_, id, ..]) => function = Some(*id),
            (ACCESS_CHAIN, [_, _, base, ..]) if function == entry => _ = used.insert(*base),
            _ => {}
        }
        numbers.extend(defined);
    }
    used.iter().filter_map(|id| numbers.get(id)).sum()
}
