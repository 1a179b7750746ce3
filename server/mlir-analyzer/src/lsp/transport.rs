//! Drives the service in place of tower-lsp-server's own loop, which stops at a malformed message, hangs after a panic
//! and lets cancellations queue behind slow requests.

use std::panic::AssertUnwindSafe;
use std::task::Poll;
use std::{io, thread};

use anyhow::Result;
use futures::{FutureExt, SinkExt, StreamExt};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tower_lsp_server::jsonrpc::{Error, Request, Response};
use tower_lsp_server::{ClientSocket, LanguageServer, LspService};
use tower_service::Service;

use super::wire::{Framing, Incoming, Output};

pub async fn serve<S: LanguageServer>(
    mut service: LspService<S>,
    socket: ClientSocket,
    framing: Framing,
    output: Output,
    verbose: bool,
    client_gone: impl Future<Output = ()>,
) -> Result<bool> {
    let (sender, mut incoming) = mpsc::unbounded_channel();
    thread::spawn(move || {
        let mut input = io::BufReader::with_capacity(1 << 16, io::stdin());
        while framing.read(&mut input).is_some_and(|message| sender.send(message).is_ok()) {}
    });
    let (mut responses, mut outgoing) = StreamExt::split(socket);
    let mut termination = std::pin::pin!(crate::os::termination()?);
    let mut client_gone = std::pin::pin!(client_gone);
    let (mut running, mut was_shut_down) = (JoinSet::new(), false);
    tokio::spawn(async move {
        while let Some(request) = outgoing.next().await {
            output.send(&request);
        }
    });
    loop {
        let message = tokio::select! {
            message = incoming.recv() => message,
            Some(_) = running.join_next() => continue,
            () = &mut termination => None,
            () = &mut client_gone => None,
        };
        match message {
            None => break,
            Some(Incoming::Invalid(reply)) => output.send(&reply),
            Some(Incoming::Response(response)) => _ = responses.send(response).await,
            Some(Incoming::Request(request)) => {
                if verbose {
                    say!("<-- {}", request.method());
                }
                was_shut_down |= request.method() == "shutdown";
                // A script has no way to wait for an answer before it sends more.
                if framing == Framing::Delimited {
                    while running.join_next().await.is_some() {}
                }
                if request.method() == "exit" || std::future::poll_fn(|cx| service.poll_ready(cx)).await.is_err() {
                    break;
                }
                let mut handler = Box::pin(handle(&mut service, request, output));
                // Up to its first await, a handler runs before the next message is looked at. That keeps edits in order.
                if futures::poll!(&mut handler) == Poll::Pending {
                    running.spawn(handler);
                }
            }
        }
    }
    // Answers that are nearly ready still go out.
    _ = tokio::time::timeout(std::time::Duration::from_millis(500), async {
        while running.join_next().await.is_some() {}
    })
    .await;
    Ok(was_shut_down)
}

fn handle<S: LanguageServer>(
    service: &mut LspService<S>,
    request: Request,
    output: Output,
) -> impl Future<Output = ()> + use<S> {
    let id = request.id().cloned();
    AssertUnwindSafe(service.call(request)).catch_unwind().map(move |outcome| {
        let response = match outcome {
            // The library drops an unknown `$/` request as if it were a notification.
            Ok(Ok(None)) => id.map(|id| Response::from_error(id, Error::method_not_found())),
            Ok(response) => response.ok().flatten(),
            Err(_) => id.map(|id| Response::from_error(id, Error::internal_error())),
        };
        response.inspect(|response| output.send(response));
    })
}
