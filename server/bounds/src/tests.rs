use rules::settings::Settings;

use crate::testing::{check, findings};

fn function(body: &str, others: &str) -> String {
    let numbers = [-1, 0, 1, 2, 4, 7, 8, 9, 1000, 1001];
    let constants = numbers.map(|it| format!("%c{} = arith.constant {it} : index\n", it.to_string().replace('-', "m")));
    format!(
        "!m = memref<8xf32>\n!d = memref<?xf32>
        func.func @f(%m: !m, %d: !d, %grid: memref<4x8xf32>, %n: index, %k: index, %flag: i1, %x: f32) {{
        {}%more = arith.addi %n, %c1 : index\n%own = memref.alloc(%n) : !d\n{body}\nreturn\n}}\n{others}",
        constants.concat()
    )
}

#[track_caller]
fn says_with(body: &str, others: &str, expected: &[&str]) {
    let found = findings(&function(body, others), &Settings::default());
    assert_eq!(found.iter().map(|finding| finding.message.as_str()).collect::<Vec<_>>(), expected, "{body}");
}

#[track_caller]
fn says(body: &str, message: &str) {
    says_with(body, "", &[message]);
}

#[track_caller]
fn quiet(body: &str) {
    says_with(body, "", &[]);
}

const AT_8: &str = "this uses index 8, but `%m` has size 8";
const PAST_OWN: &str = "this uses the index 1 past the last of `%own`, whatever its size";
const STORE: &str = "memref.store %x, %m[%i] : !m";

fn up_to(end: &str, body: &str) -> String {
    format!("scf.for %i = %c0 to {end} step %c1 {{\n{body}\n}}")
}

#[test]
fn the_index_is_underlined() {
    check(
        "
func.func @f(%grid: memref<4x8xf32>) {
  affine.for %i = 0 to 4 {
    %x = affine.load %grid[%i, %i * 3] : memref<4x8xf32>
    //                         ^^^^^^ warning[memref-out-of-bounds]: this uses index 9, but dimension 1 of `%grid` has size 8
  }
  return
}",
    );
}

#[test]
fn loops_of_every_kind_are_followed() {
    for (end, expected) in [("%c8", &[][..]), ("%c9", &[AT_8][..])] {
        let next = "%j = arith.addi %i, %c1 : index";
        let go = format!("%go = arith.cmpi slt, %i, {end} : index");
        for body in [
            up_to(end, STORE),
            format!("scf.parallel (%j, %i) = (%c0, %c0) to (%n, {end}) step (%c1, %c1) {{\n{STORE}\n}}"),
            format!(
                "%r = scf.while (%i = %c0) : (index) -> index {{\n{go}\nscf.condition(%go) %i : index
                }} do {{\n^bb0(%i: index):\n{STORE}\n{next}\nscf.yield %j : index\n}}"
            ),
            format!(
                "cf.cond_br %flag, ^head(%c0 : index), ^end\n^head(%i: index):\n{go}\ncf.cond_br %go, ^body, ^end
                ^body:\n{STORE}\n{next}\ncf.br ^head(%j : index)\n^end:"
            ),
        ] {
            says_with(&body, "", expected);
        }
    }
}

#[test]
fn a_long_loop_is_checked_at_both_ends() {
    let over = |end| format!("%b = memref.alloc(%c1000) : !d\n{}", up_to(end, "memref.store %x, %b[%i] : !d"));
    says(&over("%c1001"), "this uses index 1000, but `%b` has size 1000");
    quiet(&over("%c1000"));
    let stencil = "%inside = arith.cmpi sgt, %i, %c0 : index\n%left = arith.subi %i, %c2 : index
        scf.if %inside {\nmemref.store %x, %d[%left] : !d\n}";
    says(&up_to("%c1000", stencil), "this uses index -1, which is before the start of `%d`");
    let before = "affine.for %i = 0 to %n {\naffine.store %x, %d[%i - 1] : !d\n}";
    says(before, "this uses index -1, which is before the start of `%d`");
}

#[test]
fn unknown_sizes_are_compared() {
    let store = "memref.store %x, %own[%i] : !d";
    says(&up_to("%more", store), PAST_OWN);
    says(&up_to("%more", &format!("scf.for %j = %c0 to %k step %c1 {{\n{store}\n}}")), PAST_OWN);
    says("%i = memref.dim %own, %c0 : !d\nmemref.store %x, %own[%i] : !d", PAST_OWN);
    quiet(&up_to("%n", store));
    quiet(&up_to("%k", store));
    quiet(&up_to("%n", STORE));
    let flat = |columns| {
        let cell = "%row = arith.muli %i, %n : index\n%at = arith.addi %row, %j : index\nmemref.store %x, %b[%at] : !d";
        let rows = up_to("%k", &format!("scf.for %j = %c0 to {columns} step %c1 {{\n{cell}\n}}"));
        format!("%size = arith.muli %n, %k : index\n%b = memref.alloc(%size) : !d\n{rows}")
    };
    says(&flat("%more"), &PAST_OWN.replace("%own", "%b"));
    quiet(&flat("%n"));
}

#[test]
fn one_wrong_bound_is_reported_once() {
    says(&up_to("%c9", &format!("%y = memref.load %m[%i] : !m\n{STORE}")), AT_8);
    says("%y = memref.load %m[%c8] : !m\nmemref.store %y, %m[%c8] : !m", AT_8);
}

#[test]
fn the_code_after_a_loop_of_jumps_is_reached() {
    let search = |end: &str, inside: &str| {
        format!(
            "cf.br ^head(%c0 : index)\n^head(%i: index):\n%go = arith.cmpi slt, %i, {end} : index
            cf.cond_br %go, ^body, ^end\n^body:\n{inside}\n^next:\n%j = arith.addi %i, %c1 : index
            cf.br ^head(%j : index)\n^end:\nmemref.store %x, %m[%c8] : !m"
        )
    };
    let long = "memref.store %x, %m[%c0] : !m\n".repeat(20) + "cf.br ^next";
    says(&search("%c4", "cf.cond_br %flag, ^next, ^next"), AT_8);
    says(&search("%c1000", &long), AT_8);
}

#[test]
fn a_loop_over_a_remainder_may_be_empty() {
    quiet(&format!("scf.for %i = %c8 to %n step %c1 {{\n{STORE}\n}}"));
    quiet("scf.for %i = %n to %k step %c1 {\nmemref.store %x, %own[%i] : !d\n}");
    says(&format!("scf.for %i = %c8 to %c9 step %c1 {{\n{STORE}\n}}"), AT_8);
    let before = "this uses index -1, which is before the start of `%m`";
    says(&format!("scf.for %i = %cm1 to %n step %c1 {{\n{STORE}\n}}"), before);
}

#[test]
fn what_only_one_way_passes_to_a_join_is_not_certain() {
    let joined = |first: &str| {
        format!(
            "cf.cond_br %flag, ^join({first} : index), ^other\n^other:\ncf.br ^join(%c8 : index)\n^join(%i: index):\n{STORE}"
        )
    };
    quiet(&joined("%c0"));
    says(&joined("%c8"), AT_8);
}

#[test]
fn what_may_guard_an_index_is_respected() {
    for condition in [
        "%go = arith.cmpi slt, %i, %c8 : index",
        "%go = arith.cmpi slt, %i, %n : index",
        "%y = memref.load %d[%i] : !d\n%go = arith.cmpf ogt, %y, %x : f32",
    ] {
        quiet(&up_to("%c9", &format!("{condition}\nscf.if %go {{\n{STORE}\n}}")));
        quiet(&up_to("%c9", &format!("{condition}\ncf.assert %go, \"in range\"\n{STORE}")));
        let leave = format!("{condition}\nscf.if %go {{\n}} else {{\nfunc.call @abort() : () -> ()\n}}\n{STORE}");
        ["%c9", "%c1000"].iter().for_each(|end| says_with(&up_to(end, &leave), "func.func private @abort()", &[]));
    }
    quiet(&up_to("%c9", &format!("scf.for %j = %i to %n step %c1 {{\n{STORE}\n}}")));
    quiet("%go = arith.cmpi sgt, %n, %c8 : index\nscf.if %go {\nmemref.store %x, %m[%c8] : !m\n}");
    quiet(&up_to("%more", "%go = arith.cmpi ne, %i, %n : index\nscf.if %go {\nmemref.store %x, %own[%i] : !d\n}"));
}

#[test]
fn a_condition_that_has_no_bearing_hides_nothing() {
    says(&format!("scf.if %flag {{\n{}\n}}", up_to("%c9", STORE)), AT_8);
    says(&up_to("%c9", &format!("scf.if %flag {{\n{STORE}\n}}")), AT_8);
}

#[test]
fn dead_code_is_quiet() {
    let store = "memref.store %x, %m[%c8] : !m";
    says(store, AT_8);
    quiet(&up_to("%c0", store));
    quiet(&format!("%no = arith.constant false\nscf.if %no {{\n{store}\n}}"));
    quiet(&format!("scf.if %flag {{\nscf.if %flag {{\n}} else {{\n{store}\n}}\n}}"));
    quiet(&format!("return\n^unused:\n{store}"));
}

#[test]
fn calls_pass_on_sizes_and_indices() {
    let fill = "func.func @fill(%b: !d, %n: index, %x: f32) {
        affine.for %i = 0 to %n {\naffine.store %x, %b[%i] : !d\n}\nreturn\n}";
    let call = |count| format!("%b = memref.cast %m : !m to !d\ncall @fill(%b, {count}, %x) : (!d, index, f32) -> ()");
    says_with(&call("%c9"), fill, &["this uses index 8, but `%b` has size 8"]);
    says_with(&call("%c8"), fill, &[]);
    let found = findings(&function(&call("%c9"), fill), &Settings::default());
    let notes: Vec<_> = found[0].related.iter().map(|(_, note)| note.as_str()).collect();
    assert_eq!(notes, ["when this loop counts 8", "with the arguments of this call"]);
}

#[test]
fn indices_are_followed_through_memory_until_it_may_change() {
    let through = |between: &str| {
        format!(
            "%cell = memref.alloca() : memref<index>\nmemref.store %c8, %cell[] : memref<index>\n{between}
            %i = memref.load %cell[] : memref<index>\n{STORE}"
        )
    };
    says(&through("memref.store %x, %d[%n] : !d"), AT_8);
    quiet(&through("scf.if %flag {\nmemref.store %c0, %cell[] : memref<index>\n}"));
    quiet(&through("linalg.fill ins(%c0 : index) outs(%cell : memref<index>)"));
    says_with(&through("call @set(%cell) : (memref<index>) -> ()"), "func.func private @set(memref<index>)", &[]);
    let lookup =
        format!("%t = memref.get_global @t : memref<2xindex>\n%i = memref.load %t[%c1] : memref<2xindex>\n{STORE}");
    says_with(&lookup, "memref.global constant @t : memref<2xindex> = dense<[0, 8]>", &[AT_8]);
    says_with(&lookup, "memref.global @t : memref<2xindex> = dense<[0, 8]>", &[]);
}

#[test]
fn vectors_must_fit_unless_they_may_be_cut_off() {
    let message = "this vector reaches index 10, but `%m` has size 8";
    says("%v = vector.load %m[%c7] : !m, vector<4xf32>", message);
    says("%v = vector.transfer_read %m[%c7], %x {in_bounds = [true]} : !m, vector<4xf32>", message);
    quiet("%v = vector.load %m[%c4] : !m, vector<4xf32>");
    quiet("%v = vector.transfer_read %m[%c9], %x : !m, vector<4xf32>");
    let row = "%v = vector.transfer_read %grid[%c4, %c0], %x : memref<4x8xf32>, vector<4xf32>";
    says(row, "this uses index 4, but dimension 0 of `%grid` has size 4");
}

#[test]
fn views_must_fit() {
    let part =
        |offset| format!("%v = memref.subview %m[{offset}] [2] [1] : !m to memref<2xf32, strided<[1], offset: ?>>");
    says(&part("%c7"), "this view reaches index 8, but `%m` has size 8");
    quiet(&part("%c4"));
    // That one is the verifier's.
    quiet(&part("7"));
    let cast = |source: &str| {
        format!(
            "%b = memref.alloc() : !m\n%v = memref.reinterpret_cast {source} to offset: [0], sizes: [3, 3], strides: [3, 1] : !m to memref<3x3xf32>"
        )
    };
    says(&cast("%b"), "this view reaches element 8, but the allocation of `%b` has size 8");
    // An argument may be a part of something larger.
    quiet(&cast("%m"));
    let bytes =
        |shift| format!("%b = memref.alloc() : memref<32xi8>\n%v = memref.view %b[{shift}][] : memref<32xi8> to !m");
    says(&bytes("%c4"), "this view reaches byte 35, but `%b` has size 32");
    quiet(&bytes("%c0"));
    let expand = |rows| {
        format!(
            "%b = memref.alloc(%c8) : !d\n%v = memref.expand_shape %b [[0, 1]] output_shape [{rows}, 4] : !d into memref<?x4xf32>"
        )
    };
    says(&expand("%c4"), "this view reaches element 15, but `%b` has size 8");
    quiet(&expand("%c2"));
    let copy = "%b = memref.alloc(%more) : !d\nmemref.copy %b, %own : !d to !d";
    says(copy, "this copy reaches the index 1 past the last of `%own`, whatever its size");
}

#[test]
fn a_view_has_sizes_of_its_own() {
    let body = "%b = memref.alloc(%n, %c4) : memref<?x?xf32>
        %t = memref.transpose %b (i, j) -> (j, i) : memref<?x?xf32> to memref<?x?xf32, strided<[1, ?]>>
        memref.store %x, %t[%c4, %c0] : memref<?x?xf32, strided<[1, ?]>>";
    says(body, "this uses index 4, but dimension 0 of `%t` has size 4");
}

#[test]
fn kernels_are_left_alone() {
    let sizes = "(%a, %b, %c) in (%e = %c1, %f = %c1, %g = %c1) threads(%h, %i, %j) in (%o = %c1, %p = %c1, %q = %c1)";
    quiet(&format!(
        "memref.store %x, %m[%c0] : !m\ngpu.launch blocks{sizes} {{\nmemref.store %x, %m[%c8] : !m\ngpu.terminator\n}}"
    ));
}

#[test]
fn endless_and_deep_loops_end() {
    let store = "memref.store %x, %m[%c0] : !m";
    quiet(&format!("cf.br ^again\n^again:\n{store}\ncf.br ^again\n^end:"));
    quiet(&format!("%yes = arith.constant true\ncf.br ^again\n^again:\n{store}\ncf.cond_br %yes, ^again, ^end\n^end:"));
    quiet(
        &(0..50).fold(store.to_owned(), |body, depth| format!("scf.for %i{depth} = %c0 to %n step %c1 {{\n{body}\n}}")),
    );
}

#[test]
fn the_work_on_a_file_is_bounded_and_main_comes_first() {
    let named = |name: &str| {
        format!("func.func @{name}(%m: memref<f32>) {{\n%x = memref.load %m[] : memref<f32>\nreturn\n}}\n")
    };
    let others: String = (0..10_000).map(|number| named(&format!("f{number}"))).collect();
    let tree =
        crate::testing::language().parse(&format!("func.func @plain() {{\nreturn\n}}\n{others}{}", named("main")));
    let chosen = crate::functions::worth_running(&ir::Op::of(&tree.pieces().next().unwrap()));
    let names: Vec<_> = chosen.iter().take(2).map(|function| function.symbol().unwrap().0.text.to_owned()).collect();
    assert_eq!(names, ["main", "f0"]);
    assert!(chosen.len() < 4000);
    let tree = crate::testing::language().parse(&format!("{others}// -----\n{}", named("main")));
    assert!(crate::functions::worth_running(&ir::Op::of(&tree.pieces().last().unwrap())).is_empty());
}
