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
        postgres.run(&format!("CREATE DATABASE {}", postgres.name))?;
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

    /// Gives each stored session twins, far faster than they could be reported, until there are `times` as many.
    pub(super) fn multiply_sessions(&self, times: usize) -> Result<()> {
        let copy = "INSERT INTO session_counters SELECT * FROM twins; UPDATE twins SET key = key + 1;";
        self.run(&format!(
            "CREATE TEMPORARY TABLE twins AS SELECT * FROM session_counters;
             UPDATE twins SET key = key + 1;
             {}
             UPDATE unit_totals SET sessions = sessions * {times};
             UPDATE census SET sessions = sessions * {times}, hit = hit * {times};",
            copy.repeat(times - 1)
        ))
    }

    fn run(&self, script: &str) -> Result<()> {
        match self.postgres {
            Some(_) => psql(&self.location(), script)
                .and_then(|_| psql(&self.location(), "VACUUM ANALYZE"))
                .map(drop),
            None => Ok(rusqlite::Connection::open(self.location())?.execute_batch(script)?),
        }
    }

    /// Without the write-ahead log.
    pub(super) fn bytes(&self) -> Result<f64> {
        let Some(postgres) = &self.postgres else {
            return Ok(std::fs::metadata(self.location())?.len() as f64);
        };
        Ok(postgres.run(&format!("SELECT pg_database_size('{}')", postgres.name))?.trim().parse()?)
    }
}

impl fmt::Display for Database {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if self.postgres.is_some() { "PostgreSQL" } else { "SQLite" })
    }
}

impl Postgres {
    fn run(&self, sql: &str) -> Result<String> {
        psql(self.cluster.as_str(), sql)
    }
}

fn psql(url: &str, sql: &str) -> Result<String> {
    let output = Command::new("psql").args(["--quiet", "--tuples-only", "--command", sql, url]).output();
    let output = output.context("cannot run psql")?;
    ensure!(output.status.success(), "{sql} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let Err(error) = self.run(&format!("DROP DATABASE {}", self.name)) {
            eprintln!("{error:#}");
        }
    }
}
