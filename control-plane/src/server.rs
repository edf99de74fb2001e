use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::api::{self, App, Streams};
use crate::checks::Checks;
use crate::current::Current;
use crate::error::{Error, Failure};
use crate::follow::Follower;
use crate::lease::Lease;
use crate::reconcile::Reconciler;
use crate::report::Reporter;
use crate::retention::Retention;
use crate::settings::Settings;
use crate::store::Store;
use crate::telemetry::Telemetry;
use crate::webhook::{Receiver, Webhook};
use crate::{admin_token, connections, ingest, sign_in};

/// How long requests in flight get to finish at shutdown. A client that has stopped reading never does.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

/// A control plane that has its address and its database, and is ready to run.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    client_timeout: Duration,
    store: Store,
    reconciler: Reconciler,
    retention: Retention,
    writer: ingest::Writer,
    webhook: Option<Webhook>,
    app: Arc<App>,
    stop: watch::Sender<bool>,
}

impl Server {
    /// Takes the address, then opens the database, migrating it and seeding it if it is empty.
    /// Connections made from now on wait for [`run`](Self::run).
    pub async fn bind(settings: Settings) -> Result<Self, Error> {
        Self::assemble(settings).await.map_err(Error)
    }

    /// The address that it listens on, with the port that was picked if the settings said 0.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// A code that signs a browser in with this token, as `/#code=CODE`. It works once, within five minutes.
    pub async fn sign_in_code(&self, token: &str) -> Result<String, Error> {
        let code = sign_in::make_code(&self.store, token, Timestamp::now()).await;
        code.map_err(|refusal| Error(refusal.into()))
    }

    /// Serves until `shutdown` completes. Then it closes every stream, gives requests in flight up to
    /// five seconds, and closes the database.
    pub async fn run(self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        let mut background = JoinSet::new();
        background.spawn(self.writer.run(self.store.clone(), self.app.checks.clone()));
        background.spawn(self.app.follower.clone().run(self.store.clone()));
        background.spawn(self.retention.run(self.reconciler.every));
        background.spawn(self.reconciler.run());
        if let Some(webhook) = self.webhook {
            background.spawn(webhook.run(self.app.current.subscribe()));
        }

        let router = api::router(self.app, self.client_timeout);
        let serving = connections::serve(self.listener, router, self.client_timeout, self.stop.subscribe());
        let out_of_grace = async {
            shutdown.await;
            tracing::info!("shutting down");
            self.stop.send_replace(true);
            tokio::time::sleep(SHUTDOWN_GRACE).await;
        };
        let served = tokio::select! {
            served = serving => served,
            () = out_of_grace => Ok(()),
        };

        background.shutdown().await;
        // Closing waits for the database, which may be what has gone away.
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, self.store.close()).await;
        served.map_err(|error| Error(Failure::Serve(error)))
    }

    async fn assemble(settings: Settings) -> Result<Self, Failure> {
        settings.check().map_err(Failure::Setting)?;
        let receiver = settings.webhook.map(|url| Receiver::new(&url.reveal())).transpose()?;
        // The address comes first, so that a second server started by mistake changes nothing.
        let cannot_listen = |source| Failure::Listen { address: settings.listen, source };
        let listener = TcpListener::bind(settings.listen).await.map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;

        let store = Store::open(&settings.database).await?;
        let checks = Arc::new(Checks::new());
        let current = Arc::new(Current::load(store.clone(), checks.clone()).await?);
        if let (None, Some(path)) = (&settings.admin_token, &settings.admin_token_file) {
            admin_token::keep_in_file(&current, path).await?;
        }
        let telemetry = Arc::new(Telemetry::new()?);
        let webhook = match receiver {
            Some(receiver) => {
                let public_url = settings.public_url.unwrap_or_else(|| format!("http://{address}"));
                Some(Webhook::open(receiver, public_url, store.clone(), telemetry.clone()).await?)
            }
            None => None,
        };

        let (ingest, writer) = ingest::channel(telemetry.clone());
        let (stop, stopping) = watch::channel(false);
        let reconciler = Reconciler {
            store: store.clone(),
            lease: Lease::new(store.clone(), "checks")?,
            current: current.clone(),
            checks: checks.clone(),
            telemetry: telemetry.clone(),
            every: settings.check_every,
        };
        let retention = Retention { store: store.clone(), units_kept: settings.retain };
        let app = App {
            follower: Arc::new(Follower::new(current.clone())),
            current,
            store: store.clone(),
            ingest,
            telemetry,
            checks,
            reporter: Reporter::default(),
            streams: Streams::new(settings.max_streams, settings.heartbeat_every, stopping),
            admin_token: settings.admin_token.map(|secret| secret.hash()),
        };
        Ok(Self {
            listener,
            address,
            client_timeout: settings.client_timeout,
            store,
            reconciler,
            retention,
            writer,
            webhook,
            app: Arc::new(app),
            stop,
        })
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}
