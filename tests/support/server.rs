use std::fs::File;
use std::net::SocketAddr;
use std::process::ExitStatus;

use super::{Home, Process};

const CHECK_EVERY: &str = "100ms";
const SHARED_ADMIN_TOKEN: &str = "the-admin-token";

/// `transom serve` on a free port of this machine. It is killed when dropped.
pub(crate) struct Server {
    // First, so that it ends before its folder is removed.
    process: Process,
    /// The machine that it runs on, where commands find it and its admin token.
    pub(crate) admin: Home,
    pub(crate) url: String,
    options: String,
}

impl Server {
    pub(crate) fn start() -> Self {
        Self::start_in(Home::new())
    }

    /// With these definitions applied, and these rollouts started.
    pub(crate) fn with(definitions: &str, rollouts: &[&str]) -> Self {
        let server = Self::start();
        server.deploy(definitions, rollouts);
        server
    }

    pub(crate) fn start_in(admin: Home) -> Self {
        Self::checking_every(CHECK_EVERY, admin)
    }

    pub(crate) fn checking_every(period: &str, admin: Home) -> Self {
        Self::with_options(format!("--check-every {period}"), admin)
    }

    /// One of any number on this database.
    pub(crate) fn on(database: &str) -> Self {
        Self::on_checking_every(database, CHECK_EVERY)
    }

    pub(crate) fn on_checking_every(database: &str, period: &str) -> Self {
        Self::replica(&format!("--database {database} --check-every {period}"))
    }

    /// On a machine of its own, with the admin token that all replicas share.
    pub(crate) fn replica(options: &str) -> Self {
        let mut admin = Home::new();
        admin.set("TRANSOM_ADMIN_TOKEN", SHARED_ADMIN_TOKEN);
        admin.set("TRANSOM_TOKEN", SHARED_ADMIN_TOKEN);
        Self::with_options(options.to_owned(), admin)
    }

    fn with_options(options: String, mut admin: Home) -> Self {
        let (process, url) = serve(&admin, "127.0.0.1:0", &options);
        admin.set("TRANSOM_URL", &url);
        Self { admin, url, options, process }
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.url.trim_start_matches("http://").parse().unwrap()
    }

    /// With SIGKILL.
    pub(crate) fn kill(&mut self) {
        self.process.kill();
    }

    /// Starts a stopped server again, on a port that is sure to be free.
    pub(crate) fn restart_elsewhere(&mut self) {
        (self.process, self.url) = serve(&self.admin, "127.0.0.1:0", &self.options);
        self.admin.set("TRANSOM_URL", &self.url);
    }

    /// Asks it to shut down, and waits until it has.
    pub(crate) fn stop(&mut self) -> ExitStatus {
        #[cfg(unix)]
        self.process.signal(rustix::process::Signal::TERM);
        #[cfg(not(unix))]
        self.process.kill();
        self.process.wait()
    }

    /// Starts a stopped server again, with the same database and port.
    pub(crate) fn restart(&mut self) {
        (self.process, _) = serve(&self.admin, &self.address().to_string(), &self.options);
    }

    /// Applies these definitions, and starts these rollouts.
    #[track_caller]
    pub(crate) fn deploy(&self, definitions: &str, rollouts: &[&str]) {
        self.admin.write("flags.toml", definitions);
        self.admin.ok("apply flags.toml");
        for name in rollouts {
            self.admin.ok(&format!("rollout start {name}"));
        }
    }

    /// Makes a token and returns its secret.
    pub(crate) fn token(&self, name: &str, role: &str) -> String {
        let created = self.admin.json(&format!("token create {name} --role {role}"));
        created["token"].as_str().unwrap().to_owned()
    }

    /// Another machine, whose config names this server, this user and a token with this role.
    pub(crate) fn home_of(&self, user: &str, role: &str) -> Home {
        let (url, token) = (&self.url, self.token(user, role));
        let home = Home::new();
        home.write("config.toml", format!("url = \"{url}\"\ntoken = \"{token}\"\nuser = \"{user}\"\n"));
        home
    }

    /// The body of a route, read with the admin token that it made or that replicas share.
    pub(crate) fn get(&self, route: &str) -> String {
        let made = std::fs::read_to_string(self.admin.path("admin-token"));
        self.get_as(made.as_deref().map_or(SHARED_ADMIN_TOKEN, str::trim), route)
    }

    pub(crate) fn get_as(&self, token: &str, route: &str) -> String {
        let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
        let request = client.get(format!("{}{route}", self.url)).bearer_auth(token);
        request.send().unwrap().error_for_status().unwrap().text().unwrap()
    }

    /// The whole fleet's sums, by these names.
    pub(crate) fn counts<const N: usize>(&self, names: [&str; N]) -> [u64; N] {
        let activity: serde_json::Value = self.get("/v1/activity").parse().unwrap();
        let strategies = activity["strategies"].as_array().unwrap();
        names.map(|name| strategies.iter().filter_map(|each| each["total"]["counts"][name].as_u64()).sum())
    }

    /// What it has written to stderr.
    pub(crate) fn log(&self) -> String {
        self.admin.read("serve.log")
    }
}

fn serve(home: &Home, address: &str, options: &str) -> (Process, String) {
    let log = File::options().create(true).append(true).open(home.path("serve.log")).unwrap();
    let mut command = home.command(&format!("serve --json --listen {address} {options}"));
    let mut process = Process::spawn(command.stderr(log));
    let Some(url) = process.listening_url() else {
        panic!("the server did not start:\n{}", home.read("serve.log"));
    };
    (process, url)
}
