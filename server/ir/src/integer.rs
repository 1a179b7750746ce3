//! The one meaning of integer arithmetic, for constants, affine maps and the analyses.
//!
//! An integer of any width up to 64 is held sign-extended, except that `true` is 1.

/// `12`, `-0x10`, `true` or `3 : i32`.
pub fn parse_integer(text: &str) -> Option<i64> {
    let literal = text.split(':').next()?.trim();
    let (sign, digits) = literal.strip_prefix('-').map_or((1, literal), |digits| (-1, digits.trim_start()));
    let magnitude = match digits {
        "true" => 1,
        "false" => 0,
        _ => digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16)).ok()?,
    };
    Some((magnitude as i64).wrapping_mul(sign))
}

/// The lowest `width` bits as a signed number. `width` is from 1 to 64.
pub fn signed(value: i64, width: u32) -> i64 {
    value << (64 - width) >> (64 - width)
}

/// The lowest `width` bits as an unsigned number.
pub fn unsigned(value: i64, width: u32) -> u64 {
    (value as u64) << (64 - width) >> (64 - width)
}

/// The lowest `width` bits, as integers of that width are held.
pub fn wrap(value: i64, width: u32) -> i64 {
    if width == 1 { value & 1 } else { signed(value, width) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    DivS,
    DivU,
    CeilDivS,
    CeilDivU,
    FloorDivS,
    RemS,
    RemU,
    /// The `mod` of affine maps, which is never negative.
    Modulo,
    And,
    Or,
    Xor,
    Shl,
    ShrS,
    ShrU,
    MinS,
    MinU,
    MaxS,
    MaxU,
    Compare(Predicate),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Predicate {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

/// Each op's name in `arith`, `index` and `llvm`.
const NAMES: [(IntOp, [&str; 3]); 20] = [
    (IntOp::Add, ["addi", "add", "add"]),
    (IntOp::Sub, ["subi", "sub", "sub"]),
    (IntOp::Mul, ["muli", "mul", "mul"]),
    (IntOp::DivS, ["divsi", "divs", "sdiv"]),
    (IntOp::DivU, ["divui", "divu", "udiv"]),
    (IntOp::CeilDivS, ["ceildivsi", "ceildivs", ""]),
    (IntOp::CeilDivU, ["ceildivui", "ceildivu", ""]),
    (IntOp::FloorDivS, ["floordivsi", "floordivs", ""]),
    (IntOp::RemS, ["remsi", "rems", "srem"]),
    (IntOp::RemU, ["remui", "remu", "urem"]),
    (IntOp::And, ["andi", "and", "and"]),
    (IntOp::Or, ["ori", "or", "or"]),
    (IntOp::Xor, ["xori", "xor", "xor"]),
    (IntOp::Shl, ["shli", "shl", "shl"]),
    (IntOp::ShrS, ["shrsi", "shrs", "ashr"]),
    (IntOp::ShrU, ["shrui", "shru", "lshr"]),
    (IntOp::MinS, ["minsi", "mins", "intr.smin"]),
    (IntOp::MinU, ["minui", "minu", "intr.umin"]),
    (IntOp::MaxS, ["maxsi", "maxs", "intr.smax"]),
    (IntOp::MaxU, ["maxui", "maxu", "intr.umax"]),
];

impl IntOp {
    /// The op with this full name, such as `arith.addi` or `llvm.sdiv`. A comparison is not known by its name alone.
    pub fn named(name: &str) -> Option<Self> {
        let (dialect, mnemonic) = name.split_once('.').filter(|(_, mnemonic)| !mnemonic.is_empty())?;
        let column = ["arith", "index", "llvm"].iter().position(|known| *known == dialect)?;
        NAMES.iter().find(|(_, names)| names[column] == mnemonic).map(|(op, _)| *op)
    }

    /// The result for operands of `width` bits, or `None` where it is undefined.
    pub fn apply(self, left: i64, right: i64, width: u32) -> Option<i64> {
        let (a, b) = (i128::from(signed(left, width)), i128::from(signed(right, width)));
        let (ua, ub) = (i128::from(unsigned(left, width)), i128::from(unsigned(right, width)));
        let shift = || u32::try_from(ub).ok().filter(|shift| *shift < width);
        let floor = |a: i128, b: i128| Some(a.checked_div(b)? - i128::from(a % b != 0 && (a < 0) != (b < 0)));
        let exact = match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::DivS => a.checked_div(b)?,
            Self::DivU => ua.checked_div(ub)?,
            Self::CeilDivS => -floor(-a, b)?,
            Self::CeilDivU => -floor(-ua, ub)?,
            Self::FloorDivS => floor(a, b)?,
            Self::RemS => a.checked_rem(b)?,
            Self::RemU => ua.checked_rem(ub)?,
            Self::Modulo => a.checked_rem_euclid(b).filter(|_| b > 0)?,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a << shift()?,
            Self::ShrS => a >> shift()?,
            Self::ShrU => ua >> shift()?,
            Self::MinS => a.min(b),
            Self::MinU => ua.min(ub),
            Self::MaxS => a.max(b),
            Self::MaxU => ua.max(ub),
            Self::Compare(predicate) if predicate.is_unsigned() => return Some(predicate.accepts(ua.cmp(&ub)).into()),
            Self::Compare(predicate) => return Some(predicate.accepts(a.cmp(&b)).into()),
        };
        Some(wrap(exact as i64, width))
    }
}

impl Predicate {
    /// In the order of their numbers, which `arith`, `index` and `llvm` share.
    pub const ALL: [(Self, &str); 10] = [
        (Self::Eq, "eq"),
        (Self::Ne, "ne"),
        (Self::Slt, "slt"),
        (Self::Sle, "sle"),
        (Self::Sgt, "sgt"),
        (Self::Sge, "sge"),
        (Self::Ult, "ult"),
        (Self::Ule, "ule"),
        (Self::Ugt, "ugt"),
        (Self::Uge, "uge"),
    ];

    pub fn named(keyword: &str) -> Option<Self> {
        Self::ALL.iter().find(|(_, name)| *name == keyword).map(|(predicate, _)| *predicate)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Ult | Self::Ule | Self::Ugt | Self::Uge)
    }

    /// Whether the predicate holds for operands that compare like this.
    pub fn accepts(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Slt | Self::Ult => order.is_lt(),
            Self::Sle | Self::Ule => order.is_le(),
            Self::Sgt | Self::Ugt => order.is_gt(),
            Self::Sge | Self::Uge => order.is_ge(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operands_are_read_at_their_width() {
        let apply = |name, left, right, width| IntOp::named(name).unwrap().apply(left, right, width);
        assert_eq!(apply("arith.addi", 127, 1, 8), Some(-128));
        assert_eq!(apply("llvm.udiv", -2, 2, 8), Some(127));
        assert_eq!(apply("index.floordivs", 7, -2, 64), Some(-4));
        assert_eq!(apply("arith.ceildivsi", -7, 2, 32), Some(-3));
        assert_eq!(apply("arith.xori", 1, 0, 1), Some(1));
        assert_eq!(apply("arith.shli", 1, 32, 32), None);
        assert_eq!(apply("arith.remui", 1, 0, 32), None);
        assert_eq!(IntOp::Compare(Predicate::Ult).apply(1, -1, 16), Some(1));
        assert_eq!(IntOp::Compare(Predicate::Slt).apply(1, 0, 1), Some(1));
    }
}
