//! A scratch database, and the home of the server that uses it.

use std::fmt;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use url::Url;

use crate::home::Home;

pub(crate) struct Database {
    pub(super) home: Home,
    postgres: Option<Postgres>,
}

struct Postgres {
    cluster: Url,
    name: String,
}

impl Database {
    pub(crate) fn sqlite() -> Result<Self> {
        Ok(Self { home: Home::new()?, postgres: None })
    }

    /// One of each kind that is at hand.
    pub(super) fn of_each_kind() -> Result<Vec<Self>> {
        let Ok(cluster) = std::env::var("POSTGRES_URL") else {
            return Ok(vec![Self::sqlite()?]);
        };
        let name = format!("transom_bench_{}", uuid::Uuid::new_v4().simple());
        let postgres = Postgres { cluster: cluster.parse()?, name };
        postgres.run("CREATE DATABASE")?;
        Ok(vec![Self::sqlite()?, Self { home: Home::new()?, postgres: Some(postgres) }])
    }

    /// For `serve --database`.
    pub(super) fn location(&self) -> String {
        let Some(Postgres { cluster, name }) = &self.postgres else {
            return self.home.path().join("control-plane.db").display().to_string();
        };
        let mut url = cluster.clone();
        url.set_path(name);
        url.into()
    }
}

impl fmt::Display for Database {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if self.postgres.is_some() { "PostgreSQL" } else { "SQLite" })
    }
}

impl Postgres {
    fn run(&self, verb: &str) -> Result<()> {
        let sql = format!("{verb} {}", self.name);
        let mut psql = Command::new("psql");
        let status = psql.args(["--quiet", "--command", &sql, self.cluster.as_str()]).status();
        ensure!(status.context("cannot run psql")?.success(), "{sql} failed");
        Ok(())
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let Err(error) = self.run("DROP DATABASE") {
            eprintln!("{error:#}");
        }
    }
}
