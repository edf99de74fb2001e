use std::process::Command;

use uuid::Uuid;

/// A database of the test's own, behind one of the PgBouncers that `.ci/postgres` starts. It is dropped with this.
pub(crate) struct Pooled {
    name: String,
    pub(crate) url: String,
}

impl Pooled {
    /// `variable` names the pooler's URL.
    pub(crate) fn behind(variable: &str) -> Self {
        let name = format!("test_{}", Uuid::new_v4().simple());
        psql(&exported("POSTGRES_URL"), &format!("CREATE DATABASE {name}")).unwrap();
        let pooler = exported(variable);
        let (address, _) = pooler.rsplit_once('/').unwrap();
        Self { url: format!("{address}/{name}"), name }
    }

    /// Runs a statement through the pooler, as another of its clients.
    #[track_caller]
    pub(crate) fn sql(&self, statement: &str) -> String {
        psql(&self.url, statement).unwrap()
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        // The pooler would keep its connections for minutes, and so use up the cluster's.
        let _ = psql(&exported("POSTGRES_URL"), &format!("DROP DATABASE {} WITH (FORCE)", self.name));
    }
}

fn exported(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set; use .ci/postgres"))
}

fn psql(url: &str, statement: &str) -> Result<String, String> {
    let output = Command::new("psql").args(["-XAt", "-c", statement, url]).output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
