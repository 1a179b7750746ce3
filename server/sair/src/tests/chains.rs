use super::edited;
use super::plans::outcome;
use super::tuning::{offered, picked};

const LAYER: &str = r#"#same = affine_map<(i, j) -> (i, j)>
#product = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]
func.func @layer(%a: memref<?x6xf32>, %b: memref<6x8xf32>, %out: memref<?x8xf32>, %rows: index) {
  %sums = memref.alloc(%rows) : memref<?x8xf32>
  %zero = arith.constant 0.0 : f32
  linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]} outs(%sums : memref<?x8xf32>) {
  ^bb0(%old: f32):
    linalg.yield %zero : f32
  } // cleared
  // The product.
  linalg.generic {doc = "a * b", indexing_maps = #product, iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : memref<?x6xf32>, memref<6x8xf32>) outs(%sums : memref<?x8xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %term = arith.mulf %x, %y : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  }
  %limit = arith.constant 6.0 : f32 // as in ReLU6
  linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%sums : memref<?x8xf32>) outs(%out : memref<?x8xf32>) {
  ^bb0(%x: f32, %old: f32):
    %clipped = arith.minimumf %x, %limit : f32
    linalg.yield %clipped : f32
  }
  memref.dealloc %sums : memref<?x8xf32>
  return
}"#;

const ALL: &str = "Convert 3 adjacent `linalg.generic`s to one Sair program";

#[test]
fn a_temporary_between_ops_is_left_to_the_schedule() {
    let text = picked(LAYER, "linalg.generic", ALL);
    insta::assert_snapshot!(text);
    let fusions = ["`loop_0` and `loop_2`", "`loop_1` and `loop_3`"];
    let text = fusions.iter().fold(text, |text, pair| picked(&text, "sair.map_reduce", &format!("Fuse loops {pair}")));
    assert_eq!(outcome(&text).matches("for ").count(), 5, "{text}");
}

#[test]
fn a_memref_that_is_used_later_is_stored() {
    let text = picked(&edited(LAYER, "memref.dealloc", "vector.print"), "linalg.generic", ALL);
    assert_eq!((text.matches("sair.to_memref").count(), text.matches("sair.copy").count()), (2, 0), "{text}");
}

#[test]
fn a_read_after_a_write_that_may_overlap_ends_the_chain() {
    let text = LAYER.replace("  %sums = memref.alloc(%rows) : memref<?x8xf32>\n", "");
    let text = edited(&text, "%rows: index", "%sums: memref<?x8xf32>");
    let (_, refusal) = offered(&text, "linalg.generic {indexing_maps = [#same],").remove(1);
    assert!(refusal.unwrap_err().starts_with("`%a` is read after `%sums` is written, and they may overlap"));
    let rest = picked(&text, "linalg.generic", &ALL.replace('3', "2"));
    assert!(!rest.contains("sair.copy") && !outcome(&rest).contains("buffer_0"), "{rest}");
    picked(&edited(&text, "%sums: memref<?x8xf32>", "%sums: memref<?x8xf32> {llvm.noalias}"), "linalg.generic", ALL);
}

#[test]
fn a_body_with_effects_stays_apart() {
    let text = edited(LAYER, "%clipped =", "vector.print %x : f32\n    %clipped =");
    let (_, refusal) = offered(&text, "linalg.generic").remove(1);
    assert!(refusal.unwrap_err().starts_with("`vector.print` may touch memory"));
}
