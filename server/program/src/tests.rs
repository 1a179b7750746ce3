use std::sync::LazyLock;

use ir::{Language, Op};
use ods::Table;

use crate::*;

static LANGUAGE: LazyLock<&Language> = LazyLock::new(|| Language::new(Table::upstream(), ()));

/// A dialect whose one op is `gpu.barrier`, and whose effect is to have one.
struct Barrier;

impl DialectOp for Barrier {
    type Effects = bool;

    fn effects(_: &Op, action: &Action<Self>) -> bool {
        matches!(action, Action::Dialect(Barrier))
    }
}

/// The first function of the text, and those that it calls.
fn compile(text: &str) -> Vec<Function<Barrier>> {
    let piece = Op::of(&LANGUAGE.parse(text).pieces().next().unwrap());
    let mut read_own = |op: &Op| (op.name() == "gpu.barrier").then_some(Action::Dialect(Barrier));
    let mut compiler = Compiler::new(usize::MAX, &mut read_own);
    compiler.function(&piece.ops_in(0).next().unwrap());
    compiler.finish()
}

/// Runs the integer instructions of a body, and gives the operands of the first other one.
fn operands_of_first_action(body: &str) -> Vec<Option<i64>> {
    let text = format!("func.func @f(%m: memref<8x8xf32>) {{\n%a = arith.constant -7 : index\n{body}\n}}");
    let function = &compile(&text)[0];
    let mut values = vec![None; function.is_used.len()];
    function.constants.iter().for_each(|&(slot, value)| values[slot] = Some(value));
    for instruction in &function.body[0].instructions {
        let operands: Vec<_> = instruction.operands.iter().map(|slot| values[*slot]).collect();
        values[instruction.results.first().copied().unwrap_or(0)] = match (&instruction.action, &operands[..]) {
            (Action::Integer(op, width), &[Some(left), Some(right)]) => op.apply(left, right, *width),
            (&Action::Cast { extension, from, to }, &[Some(value)]) => Some(extension.apply(value, from, to)),
            (Action::Copy, &[value]) => value,
            (Action::Select, &[Some(test), chosen, other]) => {
                if test == 0 {
                    other
                } else {
                    chosen
                }
            }
            (Action::Pure(_), _) => None,
            _ => return operands,
        };
    }
    panic!("the body only computes");
}

#[test]
fn affine_maps_become_integer_instructions() {
    let bounds = "affine.for %i = max affine_map<(i) -> (i mod 4, 0)>(%a) to 9 step 2 { affine.yield }";
    assert_eq!(operands_of_first_action(bounds), [Some(1), Some(9), Some(2)]);
    let load = "%x = affine.load %m[-%a floordiv 2, 5] : memref<8x8xf32>";
    assert_eq!(operands_of_first_action(load), [None, Some(3), Some(5)]);
    let test = |set| operands_of_first_action(&format!("affine.if affine_set<(i) : ({set})>(%a) {{ affine.yield }}"));
    assert_eq!(["i <= 0, i mod 7 == 0", "i <= 0, i >= -6"].map(test), [[Some(1)], [Some(0)]]);
}

#[test]
fn three_dialects_share_one_arithmetic() {
    let body = "%b = index.castu %a : index to i8
        %c = llvm.add %b, %b : i8
        %d = arith.extui %c : i8 to i32
        %e = llvm.icmp \"ult\" %c, %b : i8
        return %c, %d, %e : i8, i32, i1";
    assert_eq!(operands_of_first_action(body), [Some(-14), Some(242), Some(1)]);
}

#[test]
fn effects_add_up_over_regions_and_calls() {
    let functions = compile(
        "func.func @f(%c: i1) {
           scf.if %c { func.call @g(%c) : (i1) -> () }
           return
         }
         func.func @g(%c: i1) {
           gpu.barrier
           func.call @f(%c) : (i1) -> ()
           return
         }",
    );
    let effects: Vec<_> = functions[0].body[0].instructions.iter().map(|it| it.effects).collect();
    assert_eq!(effects, [true, false]);
    assert!(matches!(functions[1].body[0].instructions[1].action, Action::Call { callee: 0, is_recursive: true }));
}

#[test]
fn what_cannot_be_read_is_opaque() {
    for op in ["acme.step", "%x = arith.addi %missing, %missing : i32", "func.call @g() : () -> ()", "cf.br ^missing"] {
        let functions = compile(&format!("func.func @f() {{\n{op}\n}}\nfunc.func private @g()"));
        assert!(matches!(functions[0].body[0].instructions[0].action, Action::Opaque), "{op}");
    }
}

#[test]
fn lookups_in_constants_and_index_ops_are_evaluated() {
    let body = "%t = arith.constant dense<[[3, 4], [255, 6]]> : tensor<2x2xi8>
        %v = arith.constant dense<[7, 8, 9]> : vector<3xindex>
        %one = arith.constant 1 : index
        %zero = arith.constant 0 : index
        %b = tensor.extract %t[%one, %zero] : tensor<2x2xi8>
        %c = vector.extract %v[2] : index from vector<3xindex>
        %d = vector.extract %v[%one] : index from vector<3xindex>
        %e = math.absi %a : index
        %f:3 = affine.delinearize_index %e into (2, 3) : index, index, index
        %g = affine.linearize_index disjoint [%f#0, %f#2] by (9, %d) : index
        return %b, %c, %d, %e, %f#0, %f#1, %f#2, %g : i8, index, index, index, index, index, index, index";
    assert_eq!(operands_of_first_action(body), [-1, 9, 8, 7, 1, 0, 1, 9].map(Some));
}

#[test]
fn the_numbers_of_a_view_follow_its_source() {
    let numbers = |op: &str| operands_of_first_action(op)[1..].iter().map(|it| it.unwrap()).collect::<Vec<_>>();
    let strided = "memref<2x3xf32, strided<[8, 1], offset: ?>>";
    let cast = "%v = memref.reinterpret_cast %m to offset: [%a], sizes: [2, 3], strides: [8, 1]";
    assert_eq!(numbers(&format!("{cast} : memref<8x8xf32> to {strided}")), [-7, 2, 3, 8, 1]);
    let lists = "static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: 2, 3>, \
        static_strides = array<i64: 8, 1>, operandSegmentSizes = array<i32: 1, 1, 0, 0>";
    let generic =
        format!("%v = \"memref.reinterpret_cast\"(%m, %a) <{{{lists}}}> : (memref<8x8xf32>, index) -> {strided}");
    assert_eq!(numbers(&generic), [-7, 2, 3, 8, 1]);
    assert_eq!(numbers("%v = memref.view %m[%a][%a] : memref<64xi8> to memref<2x?xf32>"), [-7, 2, -7]);
    assert_eq!(numbers("%v = memref.collapse_shape %m [[0, 1]] : memref<8x8xf32> into memref<64xf32>"), [64]);
    let expand =
        "memref.expand_shape %m [[0], [1, 2]] output_shape [8, %a, 2] : memref<8x?xf32> into memref<8x?x2xf32>";
    assert_eq!(numbers(&format!("%v = {expand}")), [8, -7, 2]);
}

fn first_memory_op(body: &str, globals: &str) -> MemoryOp {
    let text = format!("func.func @f(%m: memref<2x4xi32>, %x: i32, %y: i8) {{\n{body}\nreturn\n}}\n{globals}");
    match compile(&text).remove(0).body.remove(0).instructions.remove(0).action {
        Action::Memory(operation) => operation,
        _ => panic!("no memory op: {body}"),
    }
}

#[test]
fn a_transpose_tells_its_order() {
    let op = "%t = memref.transpose %m (i, j) -> (j, i) : memref<2x4xi32> to memref<4x2xi32, strided<[1, 4]>>";
    let MemoryOp::View { shape: ViewShape::Transposed { order }, .. } = first_memory_op(op, "") else { panic!() };
    assert_eq!(order, [1, 0]);
}

#[test]
fn a_global_tells_what_it_starts_with() {
    let read = |global| match first_memory_op("%g = memref.get_global @g : memref<3xi32>", global) {
        MemoryOp::Global { is_constant, initial: Initial::Integers(table), .. } => {
            format!("{is_constant} {:?}", [0, 2, 3].map(|position| table.get(position)))
        }
        MemoryOp::Global { is_constant, initial, .. } => format!("{is_constant} {initial:?}"),
        _ => panic!("no global"),
    };
    let table = "true [Some(1), Some(-3), None]";
    assert_eq!(
        read("memref.global \"private\" constant @g : memref<3xi32> = dense<[1, 2, -3]> {alignment = 4}"),
        table
    );
    let generic = "\"memref.global\"() <{constant, initial_value = dense<[1, 2, -3]> : tensor<3xi32>, \
        sym_name = \"g\", type = memref<3xi32>}> : () -> ()";
    assert_eq!(read(generic), table);
    assert_eq!(read("memref.global @g : memref<3xi32> = dense<7>"), "false [Some(7), Some(7), None]");
    assert_eq!(read("memref.global @g : memref<3xi32> = uninitialized"), "false Uninitialized");
    assert_eq!(read("memref.global @g : memref<3xi32>"), "false Unknown");
}

#[test]
fn a_fill_that_converts_is_no_plain_fill() {
    let kind = |input| match first_memory_op(&format!("linalg.fill ins({input}) outs(%m : memref<2x4xi32>)"), "") {
        MemoryOp::Bulk { kind, .. } => kind,
        _ => panic!("no bulk op"),
    };
    assert_eq!(["%x : i32", "%y : i8"].map(kind), [BulkKind::Fill, BulkKind::Other]);
}

#[test]
fn a_transfer_in_bounds_covers_its_vector() {
    let coverage = |attributes| {
        let read = format!("%v = vector.transfer_read %m[%x, %x], %x {attributes} : memref<2x4xi32>, vector<2xi32>");
        let MemoryOp::Access(access) = first_memory_op(&read, "") else { panic!("no access") };
        access.coverage
    };
    let down = "{in_bounds = [true], permutation_map = affine_map<(i, j) -> (i)>}";
    let (full, first) = (ir::views::Coverage::Full, ir::views::Coverage::FirstCell);
    assert_eq!(["{in_bounds = [true]}", "", down].map(coverage), [full, first, first]);
}
