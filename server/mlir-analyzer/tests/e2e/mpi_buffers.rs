//! Moves random views of random element types between two ranks, and compares every byte of the receiver's memory.

use std::fmt::Write;

use proptest::prelude::*;

use crate::mpi_libraries::{Library, seeded_runner};

/// Each with its size in memory. The first five can be reduced, and the last three have padding.
const ELEMENTS: [(&str, usize); 16] = [
    ("i8", 1),
    ("ui16", 2),
    ("si32", 4),
    ("i64", 8),
    ("index", 8),
    ("f32", 4),
    ("f64", 8),
    ("f16", 2),
    ("bf16", 2),
    ("i128", 16),
    ("complex<f32>", 8),
    ("complex<f64>", 16),
    ("vector<2x4xi16>", 16),
    ("vector<3xf32>", 16),
    ("i24", 4),
    ("i1", 1),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Send,
    Isend,
    /// With a count that is known only at run time.
    SendSome,
    Xdsl,
    Allreduce,
    AllreduceSome,
    AllreduceInPlace,
    Allgather,
    ReduceScatter,
    XdslBcast,
}

const WAYS: [Way; 10] = [
    Way::Send,
    Way::Isend,
    Way::SendSome,
    Way::Xdsl,
    Way::Allreduce,
    Way::AllreduceSome,
    Way::AllreduceInPlace,
    Way::Allgather,
    Way::ReduceScatter,
    Way::XdslBcast,
];

/// How a view lies in its memory: for each dimension, the cells before it and the step between its cells.
#[derive(Clone, Debug)]
struct Placement {
    margins_and_steps: Vec<(usize, usize)>,
    /// Whether the type hides the sizes, the strides and the offset.
    is_dynamic: bool,
}

#[derive(Clone, Debug)]
struct Transfer {
    way: Way,
    element: usize,
    sizes: Vec<usize>,
    source: Placement,
    target: Placement,
    count: usize,
}

fn transfer() -> impl Strategy<Value = Transfer> {
    let dimension = prop_oneof![Just((0, 1)), (0..3_usize, 1..3_usize)];
    let placement = (prop::collection::vec(dimension, 4), any::<bool>())
        .prop_map(|(margins_and_steps, is_dynamic)| Placement { margins_and_steps, is_dynamic });
    let sizes = prop::collection::vec(prop_oneof![1 => Just(0), 20 => 1..4_usize], 0..4);
    (prop::sample::select(&WAYS[..]), 0..ELEMENTS.len(), sizes, placement.clone(), placement, 0..100_usize).prop_map(
        |(way, element, mut sizes, source, target, count)| {
            let element = match way {
                Way::Allreduce | Way::AllreduceSome | Way::AllreduceInPlace | Way::ReduceScatter => element % 5,
                Way::Allgather | Way::XdslBcast => element % 13,
                _ => element,
            };
            sizes.extend((way == Way::ReduceScatter && sizes.is_empty()).then_some(1));
            let all = sizes.iter().product::<usize>();
            let count = if matches!(way, Way::SendSome | Way::AllreduceSome) { count % (all + 1) } else { all };
            Transfer { way, element, sizes, source, target, count }
        },
    )
}

/// A view, with what it takes to make it and to check it.
struct View {
    ty: String,
    definition: String,
    byte_count: usize,
    /// Where each byte of each element lies, in row-major order.
    bytes: Vec<usize>,
}

fn view(name: &str, sizes: &[usize], placement: &Placement, (element, width): (&str, usize), seed: usize) -> View {
    let (mut strides, mut offset, mut extent) = (Vec::new(), 0, 1);
    for (size, (margin, step)) in sizes.iter().zip(&placement.margins_and_steps).rev() {
        strides.insert(0, extent * step);
        offset += extent * margin;
        extent *= (margin + size * step).max(1);
    }
    let cells = sizes.iter().zip(&strides).fold(vec![offset], |cells, (size, stride)| {
        cells.iter().flat_map(|cell| (0..*size).map(move |index| cell + index * stride)).collect()
    });
    let shape = sizes.iter().map(|size| format!("{size}x")).collect::<String>();
    let exact = format!("memref<{shape}{element}, strided<{strides:?}, offset: {offset}>>");
    let hidden = format!(
        "memref<{}{element}, strided<[{}], offset: ?>>",
        "?x".repeat(sizes.len()),
        vec!["?"; sizes.len()].join(", ")
    );
    let (memory, byte_count) = (format!("memref<{}x{element}>", extent + 1), (extent + 1) * width);
    let ty = if placement.is_dynamic { hidden } else { exact.clone() };
    let definition = format!(
        "%{name}_memory = memref.alloc() {{alignment = 16}} : {memory}
  %{name}_at = memref.extract_aligned_pointer_as_index %{name}_memory : {memory} -> index
  %{name}_bytes = arith.constant {byte_count} : index
  %{name}_base = arith.constant {seed} : index
  %{name}_seed = arith.addi %{name}_base, %position : index
  func.call @fill_bytes(%{name}_at, %{name}_bytes, %{name}_seed) : (index, index, index) -> ()
  %{name}_exact = memref.reinterpret_cast %{name}_memory to offset: [{offset}], sizes: {sizes:?}, strides: {strides:?}
    : {memory} to {exact}
  %{name} = memref.cast %{name}_exact : {exact} to {ty}
  %{name}_p, %{name}_n, %{name}_t = \"mpi.unwrap_memref\"(%{name}) : ({ty}) -> (!llvm.ptr, i32, !mpi.datatype)"
    );
    View { ty, definition, byte_count, bytes: cells.iter().flat_map(|cell| cell * width..(cell + 1) * width).collect() }
}

const SOURCE_SEED: usize = 0;
const TARGET_SEED: usize = 10;

/// What `fill_bytes` writes.
fn filled(view: &View, seed: usize) -> Vec<u8> {
    (0..view.byte_count).map(|at| (0x20 + (at * 7 + at / 31 + seed) % 31) as u8).collect()
}

impl Transfer {
    fn views(&self) -> (View, View) {
        let sizes = |way| [if self.way == way { &[2][..] } else { &[] }, &self.sizes].concat();
        let element = ELEMENTS[self.element];
        let source = view("a", &sizes(Way::ReduceScatter), &self.source, element, SOURCE_SEED);
        (source, view("b", &sizes(Way::Allgather), &self.target, element, TARGET_SEED))
    }

    fn function(&self, number: usize) -> String {
        let (source, target) = self.views();
        let (a, b, xdsl) = (&source.ty, &target.ty, "(!llvm.ptr, i32, !mpi.datatype, i32");
        let pair = |send: String, receive: String| format!("scf.if %sends {{\n{send}\n}} else {{\n{receive}\n}}");
        let wait = "-> !mpi.request\nmpi.wait(%r) : !mpi.request";
        let call = match self.way {
            Way::Send => {
                pair(format!("mpi.send(%a, %0, %1) : {a}, i32, i32"), format!("mpi.recv(%b, %0, %0) : {b}, i32, i32"))
            }
            Way::Isend => pair(
                format!("%r = mpi.isend(%a, %0, %1) : {a}, i32, i32 {wait}"),
                format!("%r = mpi.irecv(%b, %0, %0) : {b}, i32, i32 {wait}"),
            ),
            Way::SendSome => pair(
                format!("mpi.send(%a, %count, %0, %1) : {a}, i32, i32, i32"),
                format!(
                    "%known = arith.constant {} : i32\nmpi.recv(%b, %known, %0, %0) : {b}, i32, i32, i32",
                    self.count
                ),
            ),
            Way::Xdsl => pair(
                format!("\"mpi.send\"(%a_p, %a_n, %a_t, %1, %0) : {xdsl}, i32) -> ()"),
                format!("\"mpi.recv\"(%b_p, %count, %b_t, %0, %0) : {xdsl}, i32) -> ()"),
            ),
            Way::XdslBcast => format!("\"mpi.bcast\"(%b_p, %b_n, %b_t, %0) : {xdsl}) -> ()"),
            Way::Allreduce => format!("mpi.allreduce(%a, %b, MPI_BXOR, %world) : {a}, {b}"),
            Way::AllreduceSome => format!("mpi.allreduce(%a, %b, %count, MPI_BXOR) : {a}, {b}"),
            Way::AllreduceInPlace => {
                format!("%same = memref.cast %b : {b} to {b}\nmpi.allreduce(%same, %b, MPI_BXOR) : {b}, {b}")
            }
            Way::Allgather => format!("mpi.allgather(%a, %b, %world) : {a}, {b}"),
            Way::ReduceScatter => format!("mpi.reduce_scatter_block(%a, %b, MPI_BXOR, %world) : {a}, {b}"),
        };
        format!(
            "func.func @transfer{number}(%world: !mpi.comm, %count: i32) {{
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %rank = mpi.comm_rank(%world) : i32
  %position = arith.index_cast %rank : i32 to index
  %sends = arith.cmpi eq, %rank, %0 : i32
  {}\n  {}\n  {call}
  scf.if %sends {{\n}} else {{
    func.call @print_bytes(%b_at, %b_bytes) : (index, index) -> ()
  }}
  return
}}\n",
            source.definition, target.definition
        )
    }

    /// The memory of rank 1 afterwards.
    fn expected(&self) -> String {
        let (source, target) = self.views();
        let of = |view: &View, seed| view.bytes.iter().map(|at| filled(view, seed)[*at]).collect::<Vec<_>>();
        let xor = |view, seed| {
            of(view, seed).iter().zip(of(view, seed + 1)).map(|(left, right)| left ^ right).collect::<Vec<_>>()
        };
        let length = self.count * ELEMENTS[self.element].1;
        let received = match self.way {
            Way::Send | Way::Isend | Way::SendSome | Way::Xdsl => of(&source, SOURCE_SEED)[..length].to_vec(),
            Way::XdslBcast => of(&target, TARGET_SEED),
            Way::Allreduce | Way::AllreduceSome => xor(&source, SOURCE_SEED)[..length].to_vec(),
            Way::AllreduceInPlace => xor(&target, TARGET_SEED),
            Way::Allgather => [of(&source, SOURCE_SEED), of(&source, SOURCE_SEED + 1)].concat(),
            Way::ReduceScatter => xor(&source, SOURCE_SEED)[length..].to_vec(),
        };
        let mut memory = filled(&target, TARGET_SEED + 1);
        target.bytes.iter().zip(received).for_each(|(at, byte)| memory[*at] = byte);
        memory.iter().map(|byte| format!("{byte:02x}")).collect::<String>() + "."
    }
}

fn program(transfers: &[Transfer]) -> String {
    let mut text = "func.func private @fill_bytes(index, index, index)\nfunc.func private @print_bytes(index, index)\n"
        .to_string();
    text.extend(transfers.iter().enumerate().map(|(number, transfer)| transfer.function(number)));
    text += "func.func @main() -> i32 {\n  mpi.init\n  %world = mpi.comm_world : !mpi.comm\n";
    for (number, transfer) in transfers.iter().enumerate() {
        writeln!(text, "  %count{number} = arith.constant {} : i32", transfer.count).unwrap();
        writeln!(text, "  call @transfer{number}(%world, %count{number}) : (!mpi.comm, i32) -> ()").unwrap();
    }
    text + "  mpi.finalize\n  %fine = arith.constant 0 : i32\n  return %fine : i32\n}\n"
}

#[test]
fn every_cell_arrives_and_no_neighbour_changes() {
    for (seed, library) in (1..).zip([Library::mpich(), Library::open_mpi(), Library::standard()]) {
        let property = |transfers: Vec<Transfer>| {
            let printed = library.lines(&program(&transfers), 2);
            prop_assert_eq!(printed.len(), transfers.len());
            for (line, transfer) in printed.iter().zip(&transfers) {
                prop_assert_eq!(line, &transfer.expected(), "{:?}\n{}", transfer, transfer.function(0));
            }
            Ok(())
        };
        seeded_runner(seed, 3).run(&prop::collection::vec(transfer(), 40), property).unwrap();
    }
}
