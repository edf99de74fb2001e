use std::net::TcpListener;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;

/// A PostgreSQL cluster of the test's own, from the programs on the `PATH`. It is stopped when dropped.
pub(crate) struct Postgres {
    folder: TempDir,
    pub(crate) port: u16,
}

impl Postgres {
    pub(crate) fn start() -> Self {
        let postgres = Self::create();
        postgres.resume();
        postgres
    }

    /// It takes only TLS. Its certificate is signed by `root.crt`, and not by `stranger.crt`.
    pub(crate) fn with_tls() -> Self {
        let postgres = Self::create();
        let openssl = |words: &str| postgres.run("openssl", &Vec::from_iter(words.split_whitespace()));
        let certificate = "req -x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:prime256v1";
        openssl(&format!("{certificate} -subj /CN=root -keyout root.key -out root.crt"));
        openssl(&format!("{certificate} -subj /CN=stranger -keyout stranger.key -out stranger.crt"));
        openssl(&format!(
        "{certificate} -subj /CN=db -keyout data/server.key -out data/server.crt -CA root.crt -CAkey root.key
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    ));
        std::fs::write(postgres.path("data/pg_hba.conf"), "hostssl all all 127.0.0.1/32 trust\n").unwrap();
        postgres.configure("ssl = on");
        postgres.resume();
        postgres
    }

    /// A cluster that has yet to be started.
    pub(crate) fn create() -> Self {
        // Below the ports that the system hands out, one of which could be taken during a restart.
        let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
        let port = std::iter::repeat_with(|| fastrand::u16(20_000..32_000)).find(is_free).unwrap();
        let postgres = Self { folder: TempDir::new().unwrap(), port };
        if rustix::process::geteuid().is_root() {
            chown(postgres.folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        postgres.run("initdb", &["-D", "data", "-U", "transom", "-A", "trust", "-E", "UTF8", "--no-sync"]);
        postgres.configure(&format!(
            "port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''"
        ));
        postgres
    }

    pub(crate) fn url(&self) -> String {
        Self::url_at(self.port)
    }

    pub(crate) fn url_at(port: u16) -> String {
        format!("postgres://transom@127.0.0.1:{port}/postgres")
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Adds lines to its configuration, for its next start.
    pub(crate) fn configure(&self, lines: &str) {
        let file = self.path("data/postgresql.conf");
        let configuration = std::fs::read_to_string(&file).unwrap();
        std::fs::write(file, format!("{configuration}\n{lines}\n")).unwrap();
    }

    pub(crate) fn resume(&self) {
        self.run("pg_ctl", &["start", "-D", "data", "-l", "log", "--wait"]);
    }

    /// Stops it without a checkpoint, so that its next start is a recovery.
    pub(crate) fn crash(&self) {
        self.run("pg_ctl", &["stop", "-D", "data", "-m", "immediate", "--wait"]);
    }

    pub(crate) fn sql(&self, statement: &str) -> String {
        self.run("psql", &["-XAt", "-v", "ON_ERROR_STOP=1", "-c", statement, &self.url()])
    }

    /// Runs a program as the cluster's owner, in its folder, and returns what it printed.
    #[track_caller]
    pub(crate) fn run(&self, program: &str, arguments: &[&str]) -> String {
        self.try_run(program, arguments).unwrap_or_else(|error| panic!("{program}: {error}"))
    }

    pub(crate) fn try_run(&self, program: &str, arguments: &[&str]) -> Result<String, String> {
        let output =
            self.command(program).args(arguments).output().expect("no such program; use .ci/postgres");
        let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env("HOME", self.folder.path()).env("LC_ALL", "C");
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl").args(["stop", "-D", "data", "-m", "immediate", "--wait"]).output();
    }
}
