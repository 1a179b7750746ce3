use ir::Op;
use rules::{Context, Verdict};

use crate::testing::{findings, language};

fn codes(text: &str) -> Vec<&'static str> {
    findings(text, &Default::default()).iter().map(|finding| finding.rule.code).collect()
}

/// Each of these kernels marks a line, and names the rule that its loss breaks.
#[test]
fn textbook_kernels_are_clean_until_they_lose_a_line() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/textbook")).unwrap();
    let paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    assert!(paths.len() > 10);
    for path in paths {
        let sized = std::fs::read_to_string(&path).unwrap();
        let line = |part: &str| sized.lines().find(|line| line.contains(part)).unwrap();
        let rule = sized.split_once("// NEEDED: ").and_then(|(_, rest)| rest.lines().next()).unwrap();
        for text in [&sized, &sized.replace(line("known_block_size"), "{")] {
            assert_eq!(codes(text), [""; 0], "{}:\n{text}", path.display());
            assert!(codes(&text.replace(line("// NEEDED"), "")).contains(&rule), "{}:\n{text}", path.display());
        }
    }
}

/// The verdict, and the text at which it stops.
fn verdict(attributes: &str, body: &str) -> (Verdict, Option<String>) {
    let text = format!(
        "gpu.func @k(%out: memref<?xindex>, %n: index) kernel attributes {{{attributes}}} {{
           %t = gpu.thread_id x
           {body}
           gpu.return
         }}"
    );
    let settings = Default::default();
    let mut cx = Context::new(&settings, &|| false);
    cx.check_piece(&Op::of(&language().parse(&text).pieces().next().unwrap()));
    let [verdict] = cx.take_verdicts().try_into().unwrap();
    let place = verdict.stop.as_ref().map(|stop| text[stop.range].to_owned());
    (verdict, place)
}

const SIZES: &str = "known_block_size = array<i32: 32, 1, 1>, known_grid_size = array<i32: 1, 1, 1>";
const STORE: &str = "memref.store %t, %out[%t] : memref<?xindex>";

#[test]
fn a_verdict_names_what_was_guessed_sampled_or_cut() {
    let has = |attributes, body: &str, part| verdict(attributes, body).0.details.iter().any(|it| it.contains(part));
    let (whole, stop) = verdict(SIZES, STORE);
    assert_eq!((whole.result.as_str(), whole.has_fault, stop), ("no fault found with 32 threads", false, None));
    assert_eq!(
        whole.details,
        ["The only block was run.", "Taken on trust: indices are in bounds where that depends on sizes or data."]
    );
    assert_eq!(verdict(SIZES, "gpu.barrier").0.details, ["The only block was run."]);
    let scatter =
        "%key = memref.load %out[%t] : memref<?xindex>\ngpu.barrier\nmemref.store %t, %out[%key] : memref<?xindex>";
    assert!(has(SIZES, scatter, "indices from data keep threads apart"));
    assert!(has("", STORE, "64 is a guess"));
    assert!(has(SIZES, &format!("affine.for %i = 0 to 100000 {{\n{STORE}\n}}"), "only some iterations"));
    assert!(has(SIZES, &format!("affine.for %i = 0 to %n {{\n{STORE}\n}}"), "sampled: 3, 32"));
    assert!(verdict(SIZES, &STORE.replace("[%t]", "[%n]")).0.has_fault);
}

#[test]
fn two_offsets_are_not_taken_to_be_equal() {
    let codes_of = |start: &str, body: &str| {
        codes(&format!(
            "gpu.func @k(%u: memref<?xf32>, %a: index, %b: index, %p: memref<2xindex>) kernel attributes {{{SIZES}}} {{
               %t = gpu.thread_id x
               {start}
               {body}
               gpu.return
             }}"
        ))
    };
    let shift = |from: &str, to: &str| {
        format!(
            "%x = affine.load %u[symbol({from}) + symbol(%t) + 1] : memref<?xf32>
             affine.store %x, %u[symbol({to}) + symbol(%t)] : memref<?xf32>"
        )
    };
    let loads = "%c = affine.load %p[0] : memref<2xindex>\n%d = affine.load %p[1] : memref<2xindex>";
    for (from, to) in [("%a", "%b"), ("%c", "%d"), ("%a", "%c")] {
        assert_eq!(codes_of(loads, &shift(from, to)), [""; 0]);
        assert_eq!(codes_of(loads, &shift(from, from)), ["gpu-missing-barrier"]);
    }
    // Sizes that only end loops keep nobody apart.
    let loops = "%step = gpu.block_dim x
        scf.for %i = %t to %a step %step {
          memref.store %zero, %tile[%i] : memref<64xf32, 3>
        }
        scf.for %i = %t to %b step %step {
          %x = affine.load %tile[symbol(%i) + 1] : memref<64xf32, 3>
        }";
    let tile = "%zero = arith.constant 0.0 : f32\n%tile = memref.alloc() : memref<64xf32, 3>";
    assert_eq!(codes_of(tile, loops), ["gpu-missing-barrier"]);
}

#[test]
fn an_argument_after_a_location_is_followed() {
    let text = "gpu.func @k(%n: index loc(unknown), %out: memref<index>) kernel {
        %t = gpu.thread_id x
        memref.store %t, %out[] : memref<index>
        gpu.return
      }";
    assert_eq!(codes(text), ["gpu-conflicting-stores"]);
}

#[test]
fn a_verdict_stops_where_the_run_cannot_vouch() {
    let rare = "%limit = arith.constant 100000 : index\n%go = arith.cmpi ugt, %n, %limit : index";
    let key = "%key = memref.load %out[%t] : memref<?xindex>";
    let scatter = "memref.store %t, %out[%key] : memref<?xindex>";
    let overrun = "%own = memref.alloca() : memref<8xindex>
        %go = arith.cmpi ne, %key, %t : index
        scf.if %go {
          affine.store %t, %own[symbol(%t)] : memref<8xindex>
        }";
    for (attributes, body, place) in [
        (SIZES, format!("{STORE}\nacme.step"), "acme.step"),
        (SIZES, format!("%go = ub.poison : i1\nscf.if %go {{\n{STORE}\n}}"), "scf.if"),
        (SIZES, format!("{rare}\nscf.if %go {{\n{STORE}\n}}"), "memref.store"),
        (SIZES, format!("{key}\n{scatter}"), "memref.store"),
        (SIZES, format!("{key}\n{overrun}"), "affine.store"),
        ("known_block_size = array<i32: 2048, 1, 1>", STORE.to_owned(), "gpu.func"),
    ] {
        assert_eq!(verdict(attributes, &body).1.as_deref(), Some(place));
    }
}
