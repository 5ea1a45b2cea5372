//! The language server. It reads models with the code of `cagen check`, and gets verdicts from `cagen verify`.

#![expect(clippy::mutable_key_type, reason = "a `Uri` is ordered by its text, which never changes")]

mod completion;
mod location;
mod navigation;
mod problems;
mod rename;
mod resolve;
mod symbols;
mod verification;
mod workspace;

use anyhow::{Context, Result};
use cagen_runner::threads;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notice, Notification as _};
use lsp_types::request::{self as ask, Request as _};
use lsp_types::{InitializeParams, ServerCapabilities, ShowDocumentParams};
use serde_json::{Value, from_value, json, to_value};
use std::ffi::OsString;
use std::sync::mpsc;
use verification::{Answer, SHOW_TRACE, Verifier};
use workspace::Workspace;

enum Event {
    Client(Message),
    Disconnected,
    Verified(Box<Answer>),
}

/// Serves one editor on the standard streams. `arguments` are the command-line words that gave the `options`.
pub fn serve(options: cagen_cfront::Options, arguments: Vec<OsString>) -> Result<()> {
    let (connection, _streams) = Connection::stdio();
    let client: InitializeParams = from_value(connection.initialize(to_value(capabilities()?)?)?)?;
    let (sender, events) = mpsc::channel();
    let workspace = Workspace::new(options, Verifier::new(arguments, sender.clone())?);
    let incoming = connection.receiver.clone();
    std::thread::spawn(move || {
        incoming.iter().map(Event::Client).chain([Event::Disconnected]).try_for_each(|event| sender.send(event).ok())
    });
    let refreshes_lenses = client.capabilities.workspace.and_then(|it| it.code_lens?.refresh_support) == Some(true);
    let mut server = Server { connection, workspace, refreshes_lenses, requests: 0 };
    // All waiting events come before the next check, so that fast typing is checked once.
    while let Ok(event) = events.try_recv().or_else(|_| server.publish().map_err(drop).and(events.recv().map_err(drop)))
    {
        match event {
            Event::Client(Message::Request(request)) => server.answer(request)?,
            Event::Client(Message::Notification(exit)) if exit.method == notice::Exit::METHOD => break,
            Event::Client(Message::Notification(notification)) => server.note(notification),
            Event::Client(Message::Response(_)) => {}
            Event::Disconnected => break,
            Event::Verified(answer) => server.workspace.adopt(*answer),
        }
    }
    Ok(())
}

fn capabilities() -> serde_json::Result<ServerCapabilities> {
    from_value(json!({
        "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true },
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": true,
        "hoverProvider": true,
        "completionProvider": { "triggerCharacters": ["."] },
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": true,
        "codeLensProvider": {},
        "executeCommandProvider": { "commands": [SHOW_TRACE] },
    }))
}

struct Server {
    connection: Connection,
    workspace: Workspace,
    refreshes_lenses: bool,
    /// How many the server has sent.
    requests: i32,
}

impl Server {
    fn answer(&mut self, Request { id, method, params }: Request) -> Result<()> {
        let response = match threads::catching(|| self.dispatch(&method, params)) {
            Ok(Some(Ok(value))) => Response::new_ok(id, value),
            Ok(Some(Err(error))) => Response::new_err(id, ErrorCode::RequestFailed as i32, format!("{error:#}")),
            Ok(None) => Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("unknown method {method}")),
            Err(panic) => Response::new_err(id, ErrorCode::InternalError as i32, panic),
        };
        self.send(response)
    }

    fn dispatch(&mut self, method: &str, params: Value) -> Option<Result<Value>> {
        fn call<R: ask::Request>(params: Value, handle: impl FnOnce(R::Params) -> Result<R::Result>) -> Result<Value> {
            Ok(to_value(handle(from_value(params)?)?)?)
        }
        let workspace = &mut self.workspace;
        workspace.check();
        Some(match method {
            ask::Shutdown::METHOD => Ok(Value::Null),
            ask::GotoDefinition::METHOD => call::<ask::GotoDefinition>(params, |it| {
                Ok(navigation::definition(workspace, &it.text_document_position_params).map(Into::into))
            }),
            ask::References::METHOD => {
                call::<ask::References>(params, |it| Ok(Some(navigation::references(workspace, &it))))
            }
            ask::HoverRequest::METHOD => call::<ask::HoverRequest>(params, |it| {
                Ok(navigation::hover(workspace, &it.text_document_position_params))
            }),
            ask::DocumentSymbolRequest::METHOD => call::<ask::DocumentSymbolRequest>(params, |it| {
                Ok(navigation::outline(workspace, &it.text_document.uri).map(Into::into))
            }),
            ask::Rename::METHOD => call::<ask::Rename>(params, |it| rename::rename(workspace, &it).map(Some)),
            ask::Completion::METHOD => call::<ask::Completion>(params, |it| {
                Ok(completion::complete(workspace, &it.text_document_position).map(Into::into))
            }),
            ask::Formatting::METHOD => {
                call::<ask::Formatting>(params, |it| Ok(workspace.format(&it.text_document.uri)))
            }
            ask::CodeActionRequest::METHOD => call::<ask::CodeActionRequest>(params, |it| {
                Ok(Some(workspace.problems().filter_map(|problem| problem.action_at(&it)).collect()))
            }),
            ask::CodeLensRequest::METHOD => call::<ask::CodeLensRequest>(params, |it| {
                Ok(Some(workspace.problems().filter_map(|problem| problem.lens_in(&it.text_document.uri)).collect()))
            }),
            ask::ExecuteCommand::METHOD => call::<ask::ExecuteCommand>(params, |mut it| {
                let uri = from_value(it.arguments.pop().context("the command needs the address of a trace")?)?;
                let shown = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
                self.request::<ask::ShowDocument>(shown).map(|()| None)
            }),
            _ => return None,
        })
    }

    /// A notification has no answer, so one that cannot be read is dropped.
    fn note(&mut self, Notification { method, params }: Notification) {
        fn on<N: notice::Notification>(params: Value, handle: impl FnOnce(N::Params)) {
            from_value(params).into_iter().zip([handle]).for_each(|(params, handle)| handle(params));
        }
        let workspace = &mut self.workspace;
        match method.as_str() {
            notice::DidOpenTextDocument::METHOD => on::<notice::DidOpenTextDocument>(params, |it| {
                workspace.edit(&it.text_document.uri, Some(it.text_document.text));
                workspace.saved(&it.text_document.uri);
            }),
            notice::DidChangeTextDocument::METHOD => on::<notice::DidChangeTextDocument>(params, |it| {
                it.content_changes
                    .into_iter()
                    .for_each(|change| workspace.edit(&it.text_document.uri, Some(change.text)));
            }),
            notice::DidCloseTextDocument::METHOD => {
                on::<notice::DidCloseTextDocument>(params, |it| workspace.edit(&it.text_document.uri, None))
            }
            notice::DidSaveTextDocument::METHOD => {
                on::<notice::DidSaveTextDocument>(params, |it| workspace.saved(&it.text_document.uri))
            }
            notice::DidChangeWatchedFiles::METHOD => on::<notice::DidChangeWatchedFiles>(params, |it| {
                it.changes.iter().for_each(|change| workspace.saved(&change.uri));
            }),
            _ => {}
        }
    }

    fn publish(&mut self) -> Result<()> {
        self.workspace.check();
        let changes = self.workspace.changed_diagnostics();
        if self.refreshes_lenses && !changes.is_empty() {
            self.request::<ask::CodeLensRefresh>(())?;
        }
        changes
            .into_iter()
            .try_for_each(|it| self.send(Notification::new(notice::PublishDiagnostics::METHOD.into(), it)))
    }

    fn request<R: ask::Request>(&mut self, params: R::Params) -> Result<()> {
        self.requests += 1;
        self.send(Request::new(self.requests.into(), R::METHOD.into(), params))
    }

    fn send(&self, message: impl Into<Message>) -> Result<()> {
        self.connection.sender.send(message.into()).context("the editor has closed the connection")
    }
}
