//! How far the analyses got: in lenses, in hovers, and from `check --verdicts`.

use serde_json::{Value, json};

use crate::client::{Client, position, span};
use crate::command::{check, run};

const KERNEL: &str = "module attributes {gpu.container_module} {
gpu.module @kernels {
  // Fills a row.
  gpu.func @fill(%out: memref<8xf32>, %value: f32) kernel attributes {known_block_size = array<i32: 8, 1, 1>} {
    %x = gpu.thread_id x
    memref.store %value, %out[%x] : memref<8xf32>
    gpu.return
  }
}
}
";

const STOPPED: &str = include_str!("../../../../tests/editors/workspace/solver.mlir");

fn editor(text: &str) -> Client {
    let mut client = Client::with_capabilities(json!({
        "workspace": {"codeLens": {"refreshSupport": true}},
        "window": {"showDocument": {"support": true}},
        "experimental": {"commands": ["mlir-analyzer.run"]},
    }));
    client.open(text);
    client
}

fn commands(client: &mut Client) -> Vec<Value> {
    let lenses = client.ask("textDocument/codeLens", json!({}));
    lenses.as_array().unwrap().iter().map(|lens| lens["command"].clone()).collect()
}

fn verdict(client: &mut Client) -> Option<Value> {
    commands(client).into_iter().find(|it| it["command"] == "mlir-analyzer.verdict")
}

fn title(command: &Value) -> &str {
    command["title"].as_str().unwrap()
}

/// Asks again only when the server says so, as an editor does.
fn current_verdict(client: &mut Client) -> Value {
    loop {
        let from = client.received.len();
        if let Some(found) = verdict(client).filter(|it| !title(it).starts_with('⟳')) {
            return found;
        }
        client.wait_from(from, |it| it["method"] == "workspace/codeLens/refresh");
    }
}

#[test]
fn a_lens_follows_edits_and_never_claims_what_is_outdated() {
    let mut client = editor(KERNEL);
    let clean = current_verdict(&mut client);
    assert!(title(&clean).starts_with("✓ no "), "{clean}");
    client.edit(span(2, 5, 5), "It\n  // ");
    let moved = verdict(&mut client).unwrap();
    assert_eq!((title(&moved), &moved["arguments"][0]["range"]), (title(&clean), &span(4, 2, 10)));

    let size = KERNEL.lines().nth(3).unwrap().find("8, 1, 1").unwrap() as u32;
    client.edit(span(4, size, size + 1), "9");
    assert!(title(&verdict(&mut client).unwrap()).starts_with(['⟳', '✗']));
    let faulty = current_verdict(&mut client);
    assert!(title(&faulty).starts_with('✗'), "{faulty}");
    assert_eq!(faulty["arguments"][0]["range"]["start"]["line"], 6);

    client.edit(span(6, 4, 4), "acme.use %nothing\n    // ");
    assert_eq!(title(&current_verdict(&mut client)), "◐ not checked: error in line 7");
}

#[test]
fn a_stop_is_explained_at_both_ends_and_a_click_leads_there() {
    let mut client = editor(STOPPED);
    let stopped = current_verdict(&mut client);
    assert_eq!(title(&stopped), "◐ checked up to line 8");
    let cause = check(STOPPED, &["--verdicts"]).pop().unwrap()["stop"]["message"].as_str().unwrap().to_owned();
    for place in [position(3, 0), position(7, 2)] {
        let hover = client.ask("textDocument/hover", json!({"position": place}));
        let shown = hover["contents"]["value"].as_str().unwrap();
        assert!(shown.starts_with("`@main`: checked up to line 8.") && shown.contains(&cause), "{shown}");
        assert!(!shown.contains("`mlir-analyzer run`"), "it cannot run without `@solve`: {shown}");
    }
    client.request("workspace/executeCommand", stopped);
    let shown = client.wait_from(0, |it| it["method"] == "window/showDocument");
    assert_eq!(shown["params"]["selection"], span(7, 2, 11));

    client.edit(span(0, 0, 0), "\n");
    assert_eq!(title(&verdict(&mut client).unwrap()), "◐ checked up to line 9");
}

#[test]
fn a_run_is_offered_for_a_skipped_kernel_that_main_reaches() {
    let too_large = "func.func @main() {
  %one = arith.constant 1 : index
  %many = arith.constant 2048 : index
  gpu.launch blocks(%a, %b, %c) in (%d = %one, %e = %one, %f = %one) threads(%x, %y, %z) in (%u = %many, %v = %one, %w = %one) {
    gpu.barrier
    gpu.terminator
  }
  return
}
";
    for (text, is_offered) in [(too_large.to_owned(), true), (too_large.replace("@main", "@other"), false)] {
        let mut client = editor(&text);
        let skipped = current_verdict(&mut client);
        assert_eq!(title(&skipped), "◐ not checked");
        assert_eq!(skipped["arguments"][0]["explanation"].as_str().unwrap().contains("run `@main`"), is_offered);
        assert_eq!(commands(&mut client).iter().any(|it| title(it) == "▷ Run @main"), is_offered);
    }
}

#[test]
fn check_adds_verdicts_only_when_asked() {
    assert!(check(KERNEL, &[]).is_empty());
    let summary = |text: &str| {
        let rows = check(text, &["--verdicts"]).into_iter().filter(|row| row["code"].is_null());
        rows.map(|row| json!([row["subject"], row["line"], row["verdict"], row["stop"]["line"]])).collect::<Vec<_>>()
    };
    assert_eq!(summary(KERNEL), [json!(["@fill", 4, "clean", null])]);
    assert_eq!(summary(&KERNEL.replace("i32: 8", "i32: 9")), [json!(["@fill", 4, "fault", null])]);
    assert_eq!(summary(STOPPED), [json!(["@main", 4, "stopped", 8])]);
    // Only MLIR sees this error.
    let invalid = KERNEL.replace("gpu.return", "%sum = arith.addi %value, %value : f32\ngpu.return");
    assert_eq!(summary(&invalid), [json!(["@fill", 4, "stopped", 7])]);

    let text = run(&["check", "--verdicts", "--deny-warnings", "-"], STOPPED);
    assert!(text.status == 0 && text.stdout.starts_with("verdict: `@main`: checked up to line 8\n"), "{}", text.stdout);
    assert_eq!(run(&["check", "--verdicts", "--format=sarif", "-"], STOPPED).status, 2);
}

#[test]
fn a_fault_whose_rule_is_off_does_not_pass_for_none() {
    let mut client = editor("");
    client.notify("workspace/didChangeConfiguration", json!({"settings": {"rules": {"gpu-*": "off"}}}));
    client.edit(span(0, 0, 0), &KERNEL.replace("i32: 8", "i32: 9"));
    assert!(title(&current_verdict(&mut client)).starts_with('✗'));
    client.expect(&[]);
}
