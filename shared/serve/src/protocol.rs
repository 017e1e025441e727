//! The MCP side of a [`Server`], on rmcp.

use std::sync::Arc;
use std::time::Duration;

use backchannel_conventions::Document;
use backchannel_hosts::{Client, Project};
use backchannel_schema::{Config, Home, VERSION};
use rmcp::model::{self, CallToolResponse, CallToolResult, ContentBlock, PaginatedRequestParams, SubscriptionFilter};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::delivery::{Sequels, Watched};
use crate::incoming::{Incoming, Unreadable};
use crate::{Call, Cancel, Context, Duty, Effect, Server, Tool};

const RESOURCES: &str = "backchannel://conventions/";

/// Gemini reports a server that offers nothing as a fault at every start, and drops it.
const RESTING: Document = Document {
    id: "switched-off",
    text: "# Switched off\n\nThis server has no tools until the person switches it on. `backchannel doctor` shows its state.\n",
};

/// How often a server looks whether another process has changed the settings behind its tools.
const WATCH_EVERY: Duration = Duration::from_secs(1);

struct Shared {
    server: Server,
    context: Context,
    sequels: Sequels,
    /// Set when the host goes. Each waiting call holds a receiver until it has finished.
    leaving: watch::Sender<bool>,
}

#[derive(Clone)]
struct Handler(Arc<Shared>);

pub fn serve(server: Server) -> std::io::Result<()> {
    let context = Context::new(Home::from_env());
    let shared = Arc::new(Shared { server, context, sequels: Sequels::default(), leaving: watch::Sender::new(false) });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(async {
        let signal = signalled()?;
        shared.perform(&shared.server.on_start);
        let (input, output) = rmcp::transport::io::stdio_pipes();
        let inner = AsyncRwTransport::new_server(tokio::io::empty(), output);
        let transport = Watched {
            incoming: Incoming::new(input),
            inner,
            sequels: shared.sequels.clone(),
            leaving: shared.leaving.clone(),
        };
        let serving = async {
            match Handler(shared.clone()).serve(transport).await {
                Ok(service) => drop(service.waiting().await),
                Err(error) if !*shared.leaving.borrow() => eprintln!("{}: {error}", shared.server.name),
                Err(_) => {}
            }
        };
        tokio::select! { () = serving => {}, () = signal => {} }
        shared.leaving.send_replace(true);
        let _ = tokio::time::timeout(Duration::from_secs(1), shared.leaving.closed()).await;
        Ok(())
    });
    shared.perform(&shared.server.on_exit);
    // A read of stdin can't be interrupted.
    runtime.shutdown_background();
    result
}

#[cfg(unix)]
fn signalled() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    })
}

#[cfg(not(unix))]
fn signalled() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

impl Shared {
    fn perform(&self, duties: &[Duty]) {
        for error in duties.iter().filter_map(|duty| duty(&self.context).err()) {
            eprintln!("{}: {error}", self.server.name);
        }
    }

    /// The settings, unless the person has switched Backchannel off here.
    fn config(&self) -> Option<Config> {
        Some(self.context.load_config()).filter(|config| !Project::is_off_in(config, Project::here))
    }

    fn listed<'a>(&'a self, config: &'a Option<Config>) -> impl Iterator<Item = (&'a Tool, &'a Config)> {
        let all = config.iter().flat_map(|config| self.server.tools.iter().map(move |tool| (tool, config)));
        all.filter(|(tool, config)| tool.is_listed(config))
    }

    fn listing(&self, config: &Option<Config>) -> Vec<model::Tool> {
        self.listed(config).map(|(tool, config)| describe(tool, config)).collect()
    }

    fn documents(&self) -> &[Document] {
        let is_empty = self.server.documents.is_empty() && self.listed(&self.config()).next().is_none();
        if is_empty { &[RESTING] } else { &self.server.documents }
    }

    async fn host_left(&self) {
        let _ = self.leaving.subscribe().wait_for(|leaving| *leaving).await;
    }

    /// Calls `tell` each time the listing changes.
    async fn watch_tools<Told: Future>(&self, tell: impl Fn() -> Told) {
        let look = || {
            let config = self.config();
            (self.listed(&config).map(|(tool, _)| tool.name).collect::<Vec<_>>(), config)
        };
        let mut before = look();
        loop {
            tokio::time::sleep(WATCH_EVERY).await;
            let now = look();
            if now.0 != before.0 || (now.1 != before.1 && self.listing(&now.1) != self.listing(&before.1)) {
                tell().await;
            }
            before = now;
        }
    }
}

pub fn describe(tool: &Tool, config: &Config) -> model::Tool {
    let annotations = model::ToolAnnotations::new();
    let annotations = match tool.effect {
        Effect::Reads => annotations.read_only(true),
        Effect::Adds => annotations.destructive(false),
        Effect::NeedsConsent => annotations.destructive(true),
    };
    let Value::Object(schema) = tool.schema(config) else { unreachable!("a schema is an object") };
    let mut described = model::Tool::new(tool.name, tool.description, schema).annotate(annotations.open_world(false));
    if tool.always_loaded {
        described.meta = Some(model::MetaObject([("anthropic/alwaysLoad".into(), json!(true))].into_iter().collect()));
    }
    described
}

impl ServerHandler for Handler {
    fn get_info(&self) -> model::ServerConfig {
        let capabilities = json!({ "tools": { "listChanged": true }, "resources": {} });
        let mut info = model::ServerConfig::new(serde_json::from_value(capabilities).unwrap_or_default());
        info.server_info = model::Implementation::new(self.0.server.name, VERSION);
        info.instructions = self.0.config().as_ref().map(self.0.server.instructions).filter(|text| !text.is_empty());
        info
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<model::ListToolsResult, ErrorData> {
        Ok(model::ListToolsResult::with_all_items(self.0.listing(&self.0.config())))
    }

    async fn call_tool(
        &self,
        request: model::CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(index) = self.0.server.tools.iter().position(|tool| tool.name == request.name) else {
            return Err(ErrorData::invalid_params(
                format!("no tool named {:?}", backchannel_text::clip(&request.name, 80)),
                None,
            ));
        };
        if let Some(Unreadable(why)) = context.extensions.get() {
            let refusal = format!("the arguments were not read: {why}");
            return Ok(CallToolResult::error(vec![ContentBlock::text(refusal)]).into());
        }
        let (name, version) = context.client_info().map(|info| (info.name, info.version)).unzip();
        let client = Client { name, version, meta: context.meta.0.0 };
        let (shared, cancel) = (self.0.clone(), Cancel::default());
        let run = {
            let cancel = cancel.clone();
            move || {
                let call = Call::new(&shared.context, client, cancel);
                (shared.server.tools[index].call(&call, request.arguments.unwrap_or_default()), call.into_sequel())
            }
        };
        let (outcome, sequel) = if self.0.server.tools[index].waits {
            let _unfinished = self.0.leaving.subscribe();
            let mut running = tokio::task::spawn_blocking(run);
            let unwanted = async {
                tokio::select! { () = context.ct.cancelled() => {}, () = self.0.host_left() => {} }
                cancel.cancel();
            };
            let finished = tokio::select! { finished = &mut running => finished, () = unwanted => running.await };
            finished.map_err(|error| ErrorData::internal_error(error.to_string(), None))?
        } else {
            run()
        };
        if context.ct.is_cancelled() {
            sequel.discarded.into_iter().for_each(|duty| duty());
        } else {
            self.0.sequels.expect(context.id, sequel);
        }
        Ok(match outcome {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        }
        .into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<model::ListResourcesResult, ErrorData> {
        let resources = self.0.documents().iter().map(|document| {
            let resource = model::Resource::new(format!("{RESOURCES}{}", document.id), document.id);
            resource.with_description(document.summary()).with_mime_type("text/markdown")
        });
        Ok(model::ListResourcesResult::with_all_items(resources.collect()))
    }

    async fn read_resource(
        &self,
        request: model::ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<model::ReadResourceResponse, ErrorData> {
        let id = request.uri.strip_prefix(RESOURCES);
        let found = self.0.server.documents.iter().chain([&RESTING]).find(|document| Some(document.id) == id);
        let document =
            found.ok_or_else(|| ErrorData::resource_not_found("no such resource; see resources/list", None))?;
        let contents = model::ResourceContents::text(document.body(), request.uri).with_mime_type("text/markdown");
        Ok(model::ReadResourceResult::new(vec![contents]).into())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let shared = self.0.clone();
        tokio::spawn(async move { shared.watch_tools(|| context.peer.notify_tool_list_changed()).await });
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let watching = self.0.watch_tools(|| subscription.sink().notify_tool_list_changed());
        tokio::select! {
            () = watching => {},
            () = subscription.cancelled() => {},
            () = self.0.host_left() => {},
        }
        Ok(())
    }
}
