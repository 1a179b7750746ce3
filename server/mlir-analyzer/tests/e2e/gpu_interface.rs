//! What a host is told about kernels, and what their module asks of a device: bindings, names, sizes and versions.

use serde_json::{Value, json};

use crate::command;
use crate::gpu::{BLOCK, SHUFFLE, assert_has, assert_valid, env, kernel, module};
use crate::gpu_driver::{APIS, cases_in, environment, lowered, refusal, validate};

const REDUCE: &str = "%c = arith.constant 1 : i32
    %sum = gpu.subgroup_reduce add %c uniform : (i32) -> i32
    memref.store %sum, %out[] : memref<i32>";

pub fn interface(text: &str, flags: &str) -> Value {
    let module = tempfile::NamedTempFile::new().unwrap();
    let flags = format!("--to spirv-binary {flags} --interface - -o {}", module.path().display());
    serde_json::from_str(&lowered(text, &flags)).unwrap()
}

/// The given fields of each parameter of a function.
pub fn parameters(function: &Value, fields: &[&str]) -> Value {
    let row = |parameter: &Value| fields.iter().map(|field| parameter[field].clone()).collect::<Value>();
    function["parameters"].as_array().unwrap().iter().map(row).collect()
}

/// The ids that have this debug name.
fn named<'a>(assembly: &'a str, name: &str) -> Vec<&'a str> {
    let suffix = format!(" \"{name}\"");
    assembly.lines().filter_map(|line| line.strip_prefix("OpName ")?.strip_suffix(&suffix)).collect()
}

fn scale() -> String {
    let tile = "memref<8xi1, #gpu.address_space<workgroup>>";
    module(
        "",
        &format!(
            "(%rows: memref<3x?xf32>, %by.how$much: f32, %0: memref<2x5xindex>) workgroup(%tile: {tile}) kernel {BLOCK}"
        ),
        "%t = gpu.thread_id x\nmemref.store %by.how$much, %rows[%t, %t] : memref<3x?xf32>",
    )
}

#[test]
fn the_interface_lists_vulkans_buffers_by_the_users_names() {
    let found = interface(&scale(), "--api vulkan");
    assert_eq!((&found["version"], &found["api"], &found["index_bits"]), (&json!(1), &json!("vulkan"), &json!(32)));
    assert_eq!(found["spirv"]["capabilities"][0], "Shader");
    let function = &found["functions"][0];
    assert_eq!((&function["name"], &function["workgroup_size"]), (&json!("k"), &json!([8, 1, 1])));
    assert_eq!(
        parameters(function, &["set", "binding", "name", "argument", "type", "role", "dimension", "element", "bytes"]),
        json!([
            [0, 0, "rows", 0, "memref<3x?xf32>", "buffer", null, "f32", null],
            [0, 1, "by.how$much", 1, "f32", "value", null, "f32", 4],
            [0, 2, "0", 2, "memref<2x5xindex>", "buffer", null, "i32", 40],
            [0, 3, "rows", 0, "memref<3x?xf32>", "size", 1, "i32", 4],
        ])
    );
}

#[test]
fn the_interface_lists_each_parameter_for_opencl() {
    assert_eq!(
        parameters(
            &interface(&scale(), "--api opencl")["functions"][0],
            &["position", "name", "role", "value", "bytes"]
        ),
        json!([
            [0, "rows", "allocated", null, null],
            [1, "rows", "buffer", null, null],
            [2, "rows", "offset", 0, 8],
            [3, "rows", "size", 3, 8],
            [4, "rows", "size", null, 8],
            [5, "rows", "stride", null, 8],
            [6, "rows", "stride", 1, 8],
            [7, "by.how$much", "value", null, 4],
            [8, "0", "allocated", null, 80],
            [9, "0", "buffer", null, 80],
            [10, "0", "offset", 0, 8],
            [11, "0", "size", 2, 8],
            [12, "0", "size", 5, 8],
            [13, "0", "stride", 5, 8],
            [14, "0", "stride", 1, 8],
            [15, "tile", "workgroup_memory", null, 8],
        ])
    );
}

#[test]
fn the_module_has_the_users_names_in_every_kernel() {
    let body = "kernel {\ngpu.return\n}\n";
    let text = format!("gpu.module @m {{\ngpu.func @a(%a: f32, %x: f32) {body}gpu.func @b(%x: i32) {body}}}");
    let vulkan = lowered(&text, "--to spirv-asm --block-size 1,1,1");
    let [in_a, in_b] = named(&vulkan, "x")[..] else { panic!("{vulkan}") };
    assert_has(&vulkan, &[&format!("OpDecorate {in_a} Binding 1"), &format!("OpDecorate {in_b} Binding 0")]);

    let opencl = lowered(&scale(), "--to spirv-asm --api opencl");
    let declared: Vec<_> =
        opencl.lines().filter_map(|line| Some(line.split_once(" = OpFunctionParameter")?.0)).collect();
    for (name, position) in [("rows", 1), ("rows.size.1", 4), ("by.how$much", 7), ("tile", 15)] {
        assert_eq!(named(&opencl, name), [declared[position]], "{opencl}");
    }
}

#[test]
fn a_binary_has_its_assumptions_on_standard_error() {
    let lower = |target| command::run(&["lower", "-", "--to", target, "--subgroup-size", "8"], kernel(REDUCE));
    assert_has(&lower("spirv-binary").stderr, &["note: API: Vulkan; index: 32 bits", "subgroup size: 8"]);
    assert_eq!(lower("spirv-asm").stderr, "");
}

#[test]
fn flags_that_would_have_no_effect_or_mix_two_outputs_are_mistakes() {
    for (flags, cause) in [
        ("--to llvm-ir --interface -", "--interface describes kernels"),
        ("--to spirv-asm --interface -", "the same place"),
        ("--to spirv-asm --interface out.json -o ./out.json", "the same place"),
        ("--to spirv --source-lines", "--source-lines needs"),
    ] {
        let output = command::run(&format!("lower - {flags}").split(' ').collect::<Vec<_>>(), kernel(""));
        assert_eq!((output.status, &*output.stdout), (2, ""));
        assert_has(&output.stderr, &[cause]);
    }
}

#[test]
fn no_two_arguments_share_a_binding() {
    let text = |stated: [&str; 3]| {
        let [a, b, c] = stated.map(|binding| match binding {
            "" => String::new(),
            _ => format!("{{spirv.interface_var_abi = #spirv.interface_var_abi<({binding})>}}"),
        });
        let body = "%z = arith.constant 0 : index\n%n = memref.dim %a, %z : memref<?xindex>\nmemref.store %n, %a[%z] : memref<?xindex>";
        module("", &format!("(%a: memref<?xindex> {a}, %b: memref<f32> {b}, %c: memref<f32> {c}) kernel {BLOCK}"), body)
    };
    for (stated, expected) in [
        (["0, 1", "", ""], json!([[0, 1], [0, 0], [0, 2], [0, 3]])),
        (["", "0, 0", "0, 1"], json!([[0, 2], [0, 0], [0, 1], [0, 3]])),
        (["1, 1", "", "0, 7"], json!([[1, 1], [0, 1], [0, 7], [1, 2]])),
    ] {
        assert_eq!(parameters(&interface(&text(stated), "")["functions"][0], &["set", "binding"]), expected);
    }
    let clash = text(["0, 4", "", "0, 4"]);
    assert_has(&refusal(&clash, "--to spirv"), &["`@k` gives set 0, binding 4 to `%a` and `%c`"]);
    assert_valid(&clash, "opencl", "");
}

#[test]
fn a_stated_subgroup_size_is_kept_on_every_route() {
    let abi = "spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [32, 1, 1], subgroup_size = 16>";
    let with =
        |attributes: &str| module("", &format!("(%out: memref<i32>) kernel attributes {{{attributes}}}"), REDUCE);
    let limits = env("v1.3, [Shader, GroupNonUniformArithmetic], []", "subgroup_size = 16");
    let in_target = module(&limits, &format!("(%out: memref<i32>) kernel {BLOCK}"), REDUCE);
    for (text, flags) in [(with(abi), ""), (in_target, ""), (kernel(REDUCE), "--subgroup-size 16")] {
        for api in APIS {
            assert_eq!(interface(&text, &format!("--api {api} {flags}"))["functions"][0]["subgroup_size"], 16);
        }
        assert_has(&lowered(&text, &format!("--to spirv-asm {flags}")), &["subgroup size: 16", "subgroup size 16"]);
        assert_has(&lowered(&text, &format!("--to spirv-asm --api opencl {flags}")), &["SubgroupSize 16"]);
        let dialect = lowered(&text, &format!("--to spirv --api opencl {flags}"));
        assert_has(&dialect, &["\"SubgroupSize\", 16", "SubgroupDispatch"]);
    }
    assert_has(&lowered(&kernel(REDUCE), "--to spirv-asm"), &["subgroup size any"]);
    let both = with(&format!("{abi}, intel_reqd_sub_group_size = 8 : i32"));
    assert_has(&refusal(&both, "--to spirv"), &["states two subgroup sizes, 8 and 16"]);
}

#[test]
fn a_target_allows_what_it_implies() {
    let store = |vce: &str, ty: &str| {
        let body = format!("memref.store %x, %out[] : memref<{ty}>");
        module(&env(vce, ""), &format!("(%out: memref<{ty}>, %x: {ty}) kernel {BLOCK}"), &body)
    };
    for (vce, ty) in [
        ("v1.3, [Shader, Float16, StorageUniform16], []", "f16"),
        ("v1.5, [Shader, DotProductInput4x8Bit, UniformAndStorageBuffer8BitAccess], []", "i8"),
        ("v1.3, [Geometry, Int64Atomics], []", "i64"),
    ] {
        assert_valid(&store(vce, ty), "vulkan", "");
    }
    assert_has(&refusal(&store("v1.3, [Shader, Int64ImageEXT], []", "i64"), "--to spirv"), &["need `Int64`"]);
    assert_has(&lowered(&store("v1.0, [Vector16, Addresses], []", "f32"), "--to spirv"), &["API: OpenCL"]);
}

#[test]
fn the_version_is_the_lowest_that_will_do() {
    let barrier = "gpu.barrier\n%c = arith.index_cast %n : index to i32\n%m = arith.addi %c, %c overflow<nsw> : i32\nmemref.store %m, %out[] : memref<i32>";
    for (body, api, flags, version, rules) in [
        (barrier, "vulkan", "", "1.0", "vulkan1.0"),
        (SHUFFLE, "vulkan", "", "1.3", "vulkan1.1"),
        (barrier, "opencl", "", "1.0", "opencl2.1"),
        (REDUCE, "opencl", "", "1.0", "opencl2.1"),
        (REDUCE, "opencl", "--subgroup-size 8", "1.1", "opencl2.2"),
        (SHUFFLE, "opencl", "", "1.3", "spv1.3"),
    ] {
        let (text, flags, binary) =
            (kernel(body), format!("--api {api} {flags}"), tempfile::NamedTempFile::new().unwrap());
        assert_eq!(interface(&text, &flags)["spirv"]["version"], version, "{flags}\n{body}");
        lowered(&text, &format!("--to spirv-binary {flags} -o {}", binary.path().display()));
        assert_eq!(environment(binary.path(), api), rules);
        validate(binary.path(), api);
    }
}

#[test]
fn source_lines_lead_to_the_users_ops() {
    let body = "%t = gpu.thread_id x\n  %square = arith.muli %t, %n : index\ngpu.barrier\n%c = arith.index_cast %square : index to i32\nmemref.store %c, %out[] : memref<i32>";
    for (api, text) in APIS.into_iter().zip([kernel(body), format!("\u{feff}{}", kernel(body).replace('\n', "\r\n"))]) {
        assert!(!lowered(&text, &format!("--to spirv-asm --api {api}")).contains("OpLine"));
        let assembly = lowered(&text, &format!("--to spirv-asm --api {api} --source-lines"));
        assert_has(&assembly, &["OpString \"<stdin>\""]);
        for (instruction, place) in [("OpIMul", " 4 13"), ("OpControlBarrier", " 5 1"), ("OpStore", " 7 1")] {
            let before = assembly.rsplit_once(instruction).unwrap().0;
            let line = before.lines().rfind(|line| line.contains("Line")).unwrap();
            assert!(line.ends_with(place), "{instruction} in:\n{assembly}");
        }
    }
}

#[test]
fn source_lines_keep_loops_and_branches_valid() {
    for case in
        cases_in("tests/cases/run/gpu").iter().filter(|case| ["ragged-sum", "device-call"].contains(&&*case.name))
    {
        APIS.into_iter().for_each(|api| assert_valid(&case.text, api, "--source-lines"));
    }
}

#[test]
fn the_spirv_dialect_has_printf_for_opencl() {
    let text = kernel("gpu.printf \"n is %ld\\n\", %n : index\ngpu.printf \"done\"");
    assert_eq!(lowered(&text, "--to spirv --api opencl").matches("spirv.CL.printf").count(), 2);
}

#[test]
fn a_module_is_not_replaced_if_its_interface_cannot_be() {
    let folder = tempfile::tempdir().unwrap();
    let (module, interface) = (folder.path().join("k.spv"), folder.path().join("missing/k.json"));
    std::fs::write(&module, "old").unwrap();
    let kernel = "gpu.module @m { gpu.func @k() kernel { gpu.return } }";
    let paths = ["-o", module.to_str().unwrap(), "--interface", interface.to_str().unwrap()];
    let output =
        crate::command::run(&[&["lower", "-", "--to", "spirv-binary", "--api", "opencl"], &paths[..]].concat(), kernel);
    assert!(output.status == 2 && output.stderr.contains("k.json"), "{}", output.stderr);
    assert_eq!(std::fs::read(&module).unwrap(), b"old");
}
