//! Previews: the request of our own plugins, and the command that serves any other client.

mod file;
mod protocol;
mod stages;
mod timeline;

pub use file::PreviewFolder;
use ide::previews::Target;
use lowering::Api;
pub use protocol::Params;
use syntax::TextSize;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{Command, TextDocumentIdentifier};

use self::protocol::Preview;
use super::documents::Snapshot;
use super::server::Server;

pub const COMMAND: &str = "mlir-analyzer.preview";

/// One command for each way to preview `targets` at `offset`, with titles that start with `Preview: `.
pub fn commands(document: &Snapshot, offset: TextSize, targets: &[Target]) -> Vec<Command> {
    let command = |target: Target, api: Option<Api>, title: String| {
        let params = Params {
            text_document: TextDocumentIdentifier::new(document.uri.clone()),
            position: document.lines.position(offset),
            target: Some(target),
            scope: None,
            mpi: None,
            api,
            pipeline: None,
        };
        Command::new(format!("Preview: {title}"), COMMAND.into(), serde_json::to_value(params).ok().map(|it| vec![it]))
    };
    let mut apis = [(Api::Vulkan, "Vulkan"), (Api::OpenCl, "OpenCL")];
    apis.sort_by_key(|(api, _)| Some(*api) != document.settings.api);
    let ways = |&target: &Target| match target {
        Target::Gpu => {
            apis.map(|(api, name)| command(target, Some(api), format!("{} ({name})", target.title()))).into()
        }
        Target::Pipeline => vec![command(target, None, "this RUN line, pass by pass".into())],
        _ => vec![command(target, None, target.title().into())],
    };
    targets.iter().flat_map(ways).collect()
}

impl Server {
    pub async fn preview(&self, params: Params) -> Result<Option<Preview>> {
        let _progress = self.shared.progress("Lowering");
        self.read(&params.text_document.uri.clone(), move |document| stages::preview(document, &params)).await
    }
}
