//! What the handlers of all requests share.

use serde::de::DeserializeOwned;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::ExecuteCommandParams;

/// LSP's `RequestFailed`: the request was well formed, and this is why it has no answer.
pub fn failed(message: String) -> Error {
    Error { code: ErrorCode::ServerError(-32803), message: message.into(), data: None }
}

pub fn not_open() -> Error {
    failed("the document is not open".into())
}

/// Each of the server's commands takes one.
pub fn argument_of<T: DeserializeOwned>(command: &ExecuteCommandParams) -> Result<T> {
    let argument = command.arguments.last().and_then(|argument| T::deserialize(argument).ok());
    argument.ok_or_else(|| Error::invalid_params(format!("expected {} with one argument", command.command)))
}

pub async fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Error::internal_error())
}
