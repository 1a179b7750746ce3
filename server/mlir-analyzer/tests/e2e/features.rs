//! The editor features over LSP: positions, and the form of each answer for a client with and without its options.

use std::fs;

use serde_json::{Value, json};

use crate::client::{Client, position, span};

const TEXT: &str = "\u{feff}// Sends \"it\".\r
func.func @\"send 🙂\"(%buf: memref<8xf32>, %to: i32) {\r
  %comm = mpi.comm_world : !mpi.comm\r
  mpi.send(%buf, %to, %to, %comm) : memref<8xf32>, i32, i32\r
  %i = affine.apply affine_map<() -> (1)>()\r
  call @\"send 🙂\"(%buf, %to) : (memref<8xf32>, i32) -> ()\r
  return\r
}\r
";

fn opened(capabilities: Value) -> Client {
    let mut client = Client::with_capabilities(capabilities);
    client.open(TEXT);
    client
}

fn plain() -> Client {
    opened(json!({}))
}

fn rich() -> Client {
    opened(json!({
        "general": {"positionEncodings": ["utf-8"]},
        "workspace": {"workspaceEdit": {"documentChanges": true}},
        "textDocument": {
            "hover": {"contentFormat": ["markdown", "plaintext"]},
            "definition": {"linkSupport": true},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
            "rename": {"prepareSupport": true},
            "foldingRange": {"rangeLimit": 1},
            "completion": {"completionItem": {"snippetSupport": true, "insertReplaceSupport": true, "documentationFormat": ["markdown"]}},
            "signatureHelp": {"signatureInformation": {"parameterInformation": {"labelOffsetSupport": true}}},
            "semanticTokens": {"requests": {}, "formats": ["relative"], "tokenTypes": ["variable"], "tokenModifiers": []},
        },
    }))
}

fn at(client: &mut Client, method: &str, line: u32, character: u32) -> Value {
    client.ask(&format!("textDocument/{method}"), json!({"position": position(line, character)}))
}

fn whole(client: &mut Client, method: &str) -> Value {
    client.ask(&format!("textDocument/{method}"), json!({}))
}

fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry.pointer(key).cloned().unwrap_or_default()).collect()
}

#[test]
fn hover_is_markdown_only_where_the_client_takes_it_and_asks_mlir_for_types() {
    assert_eq!(at(&mut plain(), "hover", 4, 3)["contents"], json!({"kind": "plaintext", "value": "%i: index"}));
    let hover = at(&mut rich(), "hover", 4, 3);
    assert_eq!(
        hover,
        json!({"contents": {"kind": "markdown", "value": "```mlir\n%i: index\n```"}, "range": span(4, 2, 4)})
    );
}

#[test]
fn navigation_counts_columns_as_the_client_does() {
    let mut client = plain();
    assert_eq!(at(&mut client, "definition", 5, 19), json!([{"uri": client.uri, "range": span(1, 21, 25)}]));
    assert_eq!(each(&at(&mut client, "documentHighlight", 2, 3), "/kind"), json!([3, 2]));
    let uses = json!({"position": position(2, 3), "context": {"includeDeclaration": false}});
    assert_eq!(each(&client.ask("textDocument/references", uses), "/range"), json!([span(3, 27, 32)]));
    assert_eq!(at(&mut rich(), "definition", 5, 21)[0]["targetSelectionRange"], span(1, 23, 27));
}

#[test]
fn the_outline_is_flat_or_nested() {
    assert_eq!(whole(&mut plain(), "documentSymbol")[0]["location"]["range"]["end"], position(7, 1));
    assert_eq!(whole(&mut rich(), "documentSymbol")[0]["selectionRange"], span(1, 10, 22));
}

#[test]
fn snippets_and_label_offsets_go_only_to_clients_that_take_them() {
    let complete = |mut client: Client| {
        client.edit(span(6, 2, 2), "mpi.wait\n");
        at(&mut client, "completion", 6, 9)["items"][0].take()
    };
    let item = complete(plain());
    assert_eq!(item["textEdit"], json!({"range": span(6, 2, 10), "newText": "mpi.wait"}));
    assert!(item["documentation"].is_string() && item["insertTextFormat"].is_null());
    let item = complete(rich());
    let snippet = "mpi.wait(${1:%req}) : !mpi.request";
    assert_eq!(item["textEdit"], json!({"insert": span(6, 2, 9), "replace": span(6, 2, 10), "newText": snippet}));
    assert_eq!((&item["insertTextFormat"], &item["documentation"]["kind"]), (&json!(2), &json!("markdown")));

    let active = |mut client: Client| {
        let help = at(&mut client, "signatureHelp", 3, 18);
        help["signatures"][0]["parameters"][help["activeParameter"].as_u64().unwrap() as usize]["label"].clone()
    };
    assert_eq!((active(plain()), active(rich())), (json!("%tag"), json!([15, 19])));
}

#[test]
fn an_op_far_down_the_list_gets_its_documentation_when_it_is_resolved() {
    let mut client = rich();
    let item = at(&mut client, "completion", 6, 2)["items"][50].take();
    assert!(item["documentation"].is_null());
    let resolved = client.request("completionItem/resolve", item.clone());
    assert!(resolved["documentation"]["value"].as_str().unwrap().contains(item["label"].as_str().unwrap()));
}

#[test]
fn a_rename_is_versioned_where_possible_and_a_clash_is_an_error() {
    let to = |name: &str| json!({"position": position(2, 3), "newName": name});
    let mut client = plain();
    assert_eq!(client.server_capabilities["renameProvider"], true);
    let edit = client.ask("textDocument/rename", to("world"));
    assert_eq!(each(&edit["changes"][&client.uri], "/newText"), json!(["%world", "%world"]));

    let mut client = rich();
    assert_eq!(at(&mut client, "prepareRename", 2, 3), span(2, 2, 7));
    assert_eq!(client.ask("textDocument/rename", to("%world"))["documentChanges"][0]["textDocument"]["version"], 1);
    let mut clash = to("buf");
    clash["textDocument"] = json!({"uri": client.uri});
    let id = client.send_request("textDocument/rename", clash);
    assert_eq!(
        client.reply_to(id)["error"],
        json!({"code": -32803, "message": "`%buf` is already used in this scope"})
    );
}

#[test]
fn hints_and_lenses_follow_the_settings() {
    let mut client = plain();
    let all = json!({"range": {"start": position(0, 0), "end": position(99, 0)}});
    assert_eq!(each(&client.ask("textDocument/inlayHint", all.clone()), "/label"), json!(["tag:", "dest:", ": index"]));
    let lenses = whole(&mut client, "codeLens");
    let mut commands = lenses.as_array().unwrap().iter().map(|lens| &lens["command"]);
    let lens = commands.find(|it| it["command"] == "mlir-analyzer.preview").unwrap();
    assert_eq!(lens["title"], "Preview: MPI to LLVM");
    assert!(client.request("mlir-analyzer/preview", lens["arguments"][0].clone()).to_string().contains("MPI_Send"));

    let settings = json!({"mlir-analyzer": {"inlayHints": {"operandNames": false}, "codeLens": false}});
    client.notify("workspace/didChangeConfiguration", json!({"settings": settings}));
    assert_eq!(each(&client.ask("textDocument/inlayHint", all), "/label"), json!([": index"]));
    assert_eq!(whole(&mut client, "codeLens"), json!([]));
}

fn numbers(data: &Value) -> Vec<usize> {
    serde_json::from_value(data.clone()).unwrap()
}

/// The text and the type of each token, for a client that counts in UTF-16.
fn decode(client: &Client, data: &Value) -> Vec<String> {
    let lines: Vec<Vec<u16>> = TEXT.lines().map(|line| line.encode_utf16().collect()).collect();
    let types = &client.server_capabilities["semanticTokensProvider"]["legend"]["tokenTypes"];
    let (mut line, mut start) = (0, 0);
    let token = |token: &[usize]| {
        (line, start) = (line + token[0], token[1] + if token[0] == 0 { start } else { 0 });
        format!(
            "{} {}",
            String::from_utf16(&lines[line][start..][..token[2]]).unwrap(),
            types[token[3]].as_str().unwrap()
        )
    };
    numbers(data).chunks(5).map(token).collect()
}

#[test]
fn semantic_tokens_agree_in_full_by_range_and_as_a_delta() {
    let mut client = plain();
    let full = whole(&mut client, "semanticTokens/full");
    let expected = ["// Sends \"it\". comment", "func.func function", "@\"send 🙂\" method", "%buf parameter"];
    assert_eq!(decode(&client, &full["data"])[..4], expected);
    let part = client.ask("textDocument/semanticTokens/range", json!({"range": span(5, 18, 27)}));
    assert_eq!(decode(&client, &part["data"]), ["%buf parameter", "%to parameter"]);

    client.edit(span(3, 0, 0), "  mpi.init\r\n");
    let delta = client.ask("textDocument/semanticTokens/full/delta", json!({"previousResultId": full["resultId"]}));
    let (mut data, edit) = (numbers(&full["data"]), &delta["edits"][0]);
    let [start, count] = ["start", "deleteCount"].map(|key| edit[key].as_u64().unwrap() as usize);
    data.splice(start..start + count, numbers(&edit["data"]));
    let stale = client.ask("textDocument/semanticTokens/full/delta", json!({"previousResultId": full["resultId"]}));
    assert_eq!((data, count), (numbers(&stale["data"]), 0));
}

#[test]
fn a_client_gets_only_the_token_types_that_it_knows() {
    let mut client = rich();
    let legend = &client.server_capabilities["semanticTokensProvider"]["legend"];
    assert_eq!(*legend, json!({"tokenTypes": ["variable"], "tokenModifiers": []}));
    assert_eq!(numbers(&whole(&mut client, "semanticTokens/full")["data"])[..5], [1, 23, 4, 0, 0]);
}

#[test]
fn the_call_hierarchy_goes_both_ways() {
    let mut client = plain();
    let item = at(&mut client, "prepareCallHierarchy", 5, 9)[0].take();
    for (method, other) in [("callHierarchy/incomingCalls", "from"), ("callHierarchy/outgoingCalls", "to")] {
        assert_eq!(
            client.request(method, json!({"item": item})),
            json!([{other: item, "fromRanges": [span(5, 7, 17)]}])
        );
    }
}

/// The client's JSON parser stops at 128 levels.
#[test]
fn a_deep_nest_gives_answers_that_a_client_can_parse() {
    let mut client = rich();
    client.open(&("module {\n".repeat(10_000) + &"}\n".repeat(10_000)));
    assert_eq!(whole(&mut client, "documentSymbol")[0]["children"][0]["name"], "module");
    let selections = client.ask("textDocument/selectionRange", json!({"positions": [position(9_999, 1)]}));
    assert_eq!(selections[0]["range"], span(9_999, 0, 6));
    assert_eq!(whole(&mut client, "foldingRange"), json!([{"startLine": 0, "endLine": 19_998}]));
}

#[test]
fn symbols_and_locations_lead_to_files_that_are_not_open() {
    let folder = tempfile::tempdir().unwrap();
    let uri = |name: &str| format!("file://{}/{name}", folder.path().display());
    for (name, text) in [("open.mlir", "module @halo_old {}"), ("other.mlir", "module @halo_two {}"), ("a b.py", "")] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let mut client = Client::start();
    client.uri = uri("open.mlir");
    client.open("module @halo_one {} loc(fused[\"a b.py\":3:4, \"absent.py\":1:1])");
    let added = json!({"added": [{"uri": uri(""), "name": "project"}], "removed": []});
    client.notify("workspace/didChangeWorkspaceFolders", json!({"event": added}));
    let mut search = || each(&client.request("workspace/symbol", json!({"query": "halo"})), "/name");
    assert_eq!(search(), json!(["@halo_one", "@halo_two"]));
    fs::write(folder.path().join("other.mlir"), "module @halo_three {}").unwrap();
    assert_eq!(search(), json!(["@halo_one", "@halo_three"]));

    assert_eq!(whole(&mut client, "documentLink"), json!([{"range": span(0, 30, 42), "target": uri("a%20b.py#L3,4")}]));
    assert_eq!(at(&mut client, "definition", 0, 33), json!([{"uri": uri("a%20b.py"), "range": span(2, 3, 3)}]));
}
