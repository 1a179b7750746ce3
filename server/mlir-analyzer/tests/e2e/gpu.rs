//! What `lower`, `check` and previews say about kernels: choices, interfaces, refusals and source maps.

use serde_json::{Value, json};

use crate::client::{Client, position};
use crate::command::check;
use crate::gpu_driver::{APIS, cases_in, lowered, refusal, validate};

pub const BLOCK: &str = "attributes {known_block_size = array<i32: 8, 1, 1>}";
pub const SHUFFLE: &str =
    "%c = arith.constant 4 : i32\n%x, %valid = gpu.shuffle idx %c, %c, %c : i32\nmemref.store %x, %out[] : memref<i32>";

pub fn module(attributes: &str, signature: &str, body: &str) -> String {
    format!("gpu.module @m {attributes} {{\ngpu.func @k{signature} {{\n{body}\ngpu.return\n}}\n}}\n")
}

pub fn kernel(body: &str) -> String {
    module("", &format!("(%out: memref<i32>, %n: index) kernel {BLOCK}"), body)
}

pub fn env(vce: &str, limits: &str) -> String {
    format!("attributes {{spirv.target_env = #spirv.target_env<#spirv.vce<{vce}>, #spirv.resource_limits<{limits}>>}}")
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}

#[track_caller]
pub fn assert_valid(text: &str, api: &str, flags: &str) {
    let binary = tempfile::NamedTempFile::new().unwrap();
    lowered(text, &format!("--to spirv-binary --api {api} {flags} -o {}", binary.path().display()));
    validate(binary.path(), api);
}

#[test]
fn each_fault_is_reported_on_its_line_and_correct_kernels_are_quiet() {
    for case in cases_in("tests/cases/faulty/gpu") {
        let found = check(&case.text, &[]);
        let line = |row: &Value| case.text.lines().nth(row["line"].as_u64().unwrap() as usize - 1).unwrap();
        assert!(found.len() == 1 && line(&found[0]).contains("// FAULT"), "{}: {found:?}", case.name);
    }
    for case in ["tests/cases/clean/gpu", "tests/cases/run/gpu"].into_iter().flat_map(cases_in) {
        assert_eq!(check(&case.text, &[]), [] as [Value; 0], "{}", case.name);
    }
}

#[test]
fn what_cannot_be_lowered_is_refused_at_its_op_with_the_cause() {
    let bytes = "memref<?xi8, #gpu.address_space<workgroup>>";
    let matrix = "!gpu.mma_matrix<16x16xf16, \"COp\">";
    for (op, cause) in [
        ("%x = gpu.cluster_id x", "needs thread block clusters"),
        ("gpu.warp_execute_on_lane_0(%n)[32] { gpu.barrier }", "must be distributed over the lanes first"),
        (&format!("%x = gpu.subgroup_mma_constant_matrix %half : {matrix}"), "needs cooperative matrices"),
        ("%x = arith.index_cast %n : index to i128", "uses `i128`, which SPIR-V lacks"),
        ("%x = arith.truncf %half : f16 to f8E5M2", "uses `f8E5M2`, which SPIR-V lacks"),
        ("%x = memref.alloca(%n) : memref<?xf16> memref.store %half, %x[%n] : memref<?xf16>", "give it a static shape"),
        (&format!("%x = gpu.dynamic_shared_memory : {bytes} %y = memref.load %x[%n] : {bytes}"), "has no known size"),
        ("%x = memref.extract_aligned_pointer_as_index %out : memref<i32> -> index", "turns a memref into an address"),
        ("%x, %valid = gpu.rotate %half, 1, 256 : f16", "spans 256 lanes"),
        (
            "%x = arith.constant dense<[1, 2]> : tensor<2xi32> %y = tensor.extract %x[%n] : tensor<2xi32>",
            "bufferize it first",
        ),
        ("vector.print %n : index", "use `gpu.printf`"),
        ("nvvm.barrier0", "`nvvm.barrier0` has no lowering to SPIR-V"),
        ("\"acme.spin\"() : () -> ()", "`acme.spin` has no lowering to SPIR-V"),
    ] {
        let text = module(
            "",
            &format!("(%out: memref<i32>, %halves: memref<f16>, %half: f16, %n: index) kernel {BLOCK}"),
            &format!("{op} loc(\"other\":9:9)"),
        );
        APIS.into_iter()
            .for_each(|api| assert_has(&refusal(&text, &format!("--to spirv-asm --api {api}")), &[cause, ":3:"]));
    }
    let unranked = module("", &format!("(%any: memref<*xf32>) kernel {BLOCK}"), "");
    assert_has(&refusal(&unranked, "--to llvm-spv"), &["`@k` passes `memref<*xf32>`", "use a ranked memref"]);
    let call = "func.call @f() : () -> ()";
    let recursive = kernel(call).replacen("{\n", &format!("{{\nfunc.func @f() {{\n{call}\nreturn\n}}\n"), 1);
    assert_has(&refusal(&recursive, "--to spirv"), &["makes `@f` recursive", ":3:"]);
    let converted = "gpu.module @m {\nllvm.func @k() attributes {gpu.kernel} { llvm.return }\n}";
    assert_has(&refusal(converted, "--to llvm-spv"), &["`@m` is already lowered to `llvm.func`", ":2:"]);
    assert_has(&refusal("func.func @f() { return }", "--to spirv"), &["the file has no kernel"]);
}

#[test]
fn the_block_size_comes_from_the_flag_then_the_file_then_the_launch() {
    let bare = module("", "() kernel", "");
    assert_has(&refusal(&bare, "--to spirv"), &["`@k` has no block size", "--block-size"]);
    assert_has(&lowered(&bare, "--to llvm-spv"), &["workgroup size any"]);
    let launched = |threads: &str| {
        format!(
            "module attributes {{gpu.container_module}} {{\n{bare}func.func @main(%n: index) {{\n%c = arith.constant 2 : index
             gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in ({threads}, %c, %c)\nreturn\n}}\n}}"
        )
    };
    assert_has(&lowered(&launched("%c"), "--to spirv-asm"), &["LocalSize 2 2 2"]);
    assert_has(&refusal(&launched("%n"), "--to spirv-asm"), &["has no block size"]);
    let abi = module(
        "",
        "() kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 2, 1]>}",
        "",
    );
    assert_has(&lowered(&abi, "--to spirv-asm"), &["LocalSize 4 2 1"]);
    assert_has(
        &lowered(&kernel(""), "--to llvm-spv"),
        &["spir_kernelcc", "reqd_work_group_size = array<i32: 8, 1, 1>"],
    );
    assert_has(&lowered(&kernel(""), "--to spirv-asm --block-size 3,2,1"), &["LocalSize 3 2 1"]);
}

#[test]
fn the_subgroup_size_comes_from_the_flag_then_the_kernel_then_the_target_env() {
    let old_style = env("v1.4, [Kernel, Addresses], []", "subgroup_size = 16");
    let own = "attributes {intel_reqd_sub_group_size = 8 : i32}";
    for (outer, inner, flags, size) in [
        ("", "", "", 32),
        (&old_style, "", "", 16),
        (&old_style, own, "", 8),
        (&old_style, own, "--subgroup-size 4", 4),
    ] {
        let text = lowered(
            &module(outer, &format!("(%out: memref<i32>) kernel {inner}"), SHUFFLE),
            &format!("--to llvm-spv {flags}"),
        );
        assert_has(&text, &[&format!("intel_reqd_sub_group_size = {size} ")]);
        assert_has(text.lines().next().unwrap(), &[&format!("subgroup size: {size}")]);
    }
    assert_has(
        &refusal(&kernel(SHUFFLE), "--to llvm-spv --subgroup-size 2"),
        &["spans 4 lanes, but a subgroup has at most 2"],
    );
}

#[test]
fn what_the_file_states_is_respected() {
    let store = "%c = arith.constant 1.0 : f64\nmemref.store %c, %out[] : memref<f64>";
    let bound =
        format!("(%out: memref<f64> {{spirv.interface_var_abi = #spirv.interface_var_abi<(2, 5)>}}) kernel {BLOCK}");
    let with = |vce: &str| module(&env(vce, ""), &bound, store);
    assert_has(&lowered(&with("v1.0, [Kernel, Addresses], []"), "--to spirv"), &["API: OpenCL", "Physical64 OpenCL"]);
    assert_has(&lowered(&with("v1.0, [Kernel, Addresses], []"), "--to spirv --api vulkan"), &["Logical GLSL450"]);
    assert_has(
        &lowered(&with("v1.3, [Shader, Float64], []"), "--to spirv"),
        &["set 2, binding 5: argument 0", "bind(2, 5)"],
    );
    assert_has(
        &refusal(&with("v1.3, [Shader], []"), "--to spirv"),
        &["need `Float64`, which this `spirv.target_env` lacks", ":1:"],
    );
}

#[test]
fn one_of_several_modules_is_picked_by_name() {
    let launch = "gpu.launch blocks(%0, %1, %2) in (%3 = %n, %4 = %n, %5 = %n) threads(%6, %7, %8) in (%9 = %n, %10 = %n, %11 = %n) {\ngpu.terminator\n}";
    let text = format!("{}// -----\nfunc.func @host(%n: index) {{\n{launch}\n{launch}\nreturn\n}}", kernel(""));
    assert_has(&refusal(&text, "--to llvm-spv"), &["pick one with `--module`: `m`, `host_kernel`, `host_kernel_0`"]);
    assert_has(&refusal(&text, "--to llvm-spv --module other"), &["no module `other`"]);
    assert_has(&lowered(&text, "--to llvm-spv --module m"), &["kernel @k"]);
    assert_has(&lowered(&text, "--to llvm-spv --module host_kernel_0"), &["kernel @host_kernel"]);
    assert_has(&lowered(text.split_once("// -----").unwrap().1, "--to llvm-ir"), &["@mlir_analyzer.spirv.1 ="]);
}

#[test]
fn device_functions_are_exported_for_opencl() {
    let text = "gpu.module @m {
      func.func private @external(f32) -> f32
      func.func @ids(%x: f32) -> (index, f32) {
        %t = gpu.thread_id x
        %y = func.call @external(%x) : (f32) -> f32
        return %t, %y : index, f32
      }
    }";
    assert_has(
        &lowered(text, "--to llvm-spv"),
        &["llvm.func spir_funccc @ids", "llvm.call spir_funccc @external", "convergent"],
    );
    assert_valid(text, "opencl", "");
    assert_has(&refusal(text, "--to spirv"), &["`@m` has no kernel"]);
}

#[test]
fn a_module_of_several_kernels_with_odd_names_is_valid() {
    let body = "{\n%x = gpu.all_reduce add %v uniform {} : (f32) -> f32\nmemref.store %x, %out[] : memref<f32>\ngpu.return\n}\n";
    let kernels = ["@\"größe 1\"", "@gr__e_1", "@k.0"]
        .map(|name| format!("gpu.func {name}(%v: f32, %out: memref<f32>) kernel {body}"));
    let text = format!("\u{feff}gpu.module @m {{\n{}}}", kernels.concat()).replace('\n', "\r\n");
    assert_valid(&text, "vulkan", "--block-size 5,1,1");
    assert_valid(&text, "opencl", "");
}

#[test]
fn assembly_spells_floats_as_the_assembler_reads_them() {
    for (ty, value, literal) in [
        ("f16", "-1.5", "-1.5"),
        ("f16", "0xFC00", "-0x1p+16"),
        ("f32", "0x7FC00000", "0x1.8p+128"),
        ("f64", "1.0e300", "1e300"),
    ] {
        let body = format!("%c = arith.constant {value} : {ty}\nmemref.store %c, %out[] : memref<{ty}>");
        let text = module("", &format!("(%out: memref<{ty}>) kernel {BLOCK}"), &body);
        APIS.into_iter().for_each(|api| {
            assert_has(&lowered(&text, &format!("--to spirv-asm --api {api}")), &[&format!(" {literal}\n")])
        });
    }
}

#[test]
fn ops_whose_results_are_unused_still_show() {
    let text = kernel("%lane = gpu.lane_id\n%square = arith.muli %n, %n : index");
    assert_has(&lowered(&text, "--to llvm-spv"), &["llvm.call spir_funccc @_Z22get_sub_group_local_id", "llvm.mul"]);
    assert_has(&lowered(&text, "--to spirv"), &["SubgroupLocalInvocationId", "spirv.IMul"]);
    assert_valid(&text, "vulkan", "");
}

#[test]
fn the_hover_table_names_what_the_output_has() {
    let cases = cases_in("tests/cases/run/gpu");
    for row in gpu::spirv::TABLE {
        let text = match row.op {
            "gpu.rotate" => kernel(
                "%c = arith.constant 4 : i32\n%x, %valid = gpu.rotate %c, 1, 8 : i32\nmemref.store %x, %out[] : memref<i32>",
            ),
            "gpu.shuffle" => cases.iter().find(|case| case.name == "shuffle-modes").unwrap().text.clone(),
            op => cases
                .iter()
                .find(|case| case.text.contains(&format!("{op} ")) || case.text.contains(&format!("{op}\n")))
                .expect(op)
                .text
                .clone(),
        };
        let opencl = lowered(&text, "--to llvm-spv") + &lowered(&text, "--to spirv-asm --api opencl");
        let vulkan =
            if row.vulkan == "refused" { refusal(&text, "--to spirv-asm") } else { lowered(&text, "--to spirv-asm") };
        for (phrase, output) in [(row.opencl, opencl), (row.vulkan, vulkan)] {
            assert_has(&output, &phrase.split('`').skip(1).step_by(2).collect::<Vec<_>>());
        }
    }
}

#[test]
fn a_preview_maps_every_stage_to_the_source_and_says_what_it_assumed() {
    let body = "%t = gpu.thread_id x\n%square = arith.muli %t, %t : index loc(\"other\":1:1)\ngpu.barrier\nmemref.store %square, %out[%t] : memref<?xindex>";
    let mut client = Client::start();
    let broken = "}\ngpu.func @broken() kernel { %x = arith.addi }\n}";
    client.open(&module("", "(%out: memref<?xindex>) kernel", body).replace("}\n}", broken));
    for (api, assumed, stages) in [
        ("vulkan", "block size of @k: assumed 64x1x1", &["arith.muli", "spirv.IMul", "OpIMul"][..]),
        ("opencl", "API: OpenCL", &["arith.muli", "llvm.mul", "= mul", "OpIMul"]),
    ] {
        let preview = client.ask("mlir-analyzer/preview", json!({"position": position(3, 12), "api": api}));
        assert_eq!(preview["stages"].as_array().unwrap().len(), stages.len(), "{preview}");
        for (stage, multiply) in preview["stages"].as_array().unwrap().iter().zip(stages) {
            let lines: Vec<_> = stage["text"].as_str().unwrap().lines().collect();
            let source_of = |wanted: &dyn Fn(&str) -> bool| {
                let line = lines.iter().rposition(|line| wanted(line) && !line.contains("declare")).unwrap();
                stage["sourceMap"].as_array().unwrap().iter().find(|entry| entry["line"] == line).unwrap()["range"]["start"]["line"].clone()
            };
            assert_has(lines[0], &[assumed]);
            assert_eq!(source_of(&|line| line.contains(multiply)), 3, "{stage}");
            assert_eq!(source_of(&|line| line.contains("arrier")), 4, "{stage}");
            assert_eq!(
                source_of(&|line| line.to_lowercase().contains("store") && !line.contains("Decorate")),
                5,
                "{stage}"
            );
        }
    }
}
