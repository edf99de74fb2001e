//! The SQL schema of Transom's control plane, embedded so that the binary needs no files beside it.
//!
//! A database records the checksum of each migration that it has run, so a released migration is never
//! edited: a change is a new file, with a new line here.
//!
//! This crate serves `transom-control-plane` alone. Its Rust API is internal: any release may change it.

/// The migrations for SQLite, oldest first.
pub const SQLITE: &[Migration] = &[
    Migration { version: 1, name: "initial", sql: include_str!("../sqlite/0001_initial.sql") },
    Migration { version: 2, name: "sessions", sql: include_str!("../sqlite/0002_sessions.sql") },
    Migration { version: 3, name: "proof", sql: include_str!("../sqlite/0003_proof.sql") },
    Migration { version: 4, name: "console", sql: include_str!("../sqlite/0004_console.sql") },
];

/// The migrations for PostgreSQL, oldest first. Each version makes the same tables as SQLite's.
pub const POSTGRES: &[Migration] = &[
    Migration { version: 1, name: "initial", sql: include_str!("../postgres/0001_initial.sql") },
    Migration { version: 2, name: "sessions", sql: include_str!("../postgres/0002_sessions.sql") },
    Migration { version: 3, name: "proof", sql: include_str!("../postgres/0003_proof.sql") },
    Migration { version: 4, name: "console", sql: include_str!("../postgres/0004_console.sql") },
];

/// One step in the schema's history.
#[derive(Clone, Copy, Debug)]
pub struct Migration {
    /// Its place in the order, from 1.
    pub version: i64,
    /// A few words for what it does.
    pub name: &'static str,
    /// Its statements, to be run in one transaction.
    pub sql: &'static str,
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    #[test]
    fn each_list_holds_every_file_of_its_folder_in_order() {
        assert_lists_folder(SQLITE, "sqlite");
        assert_lists_folder(POSTGRES, "postgres");
    }

    #[test]
    fn each_version_names_the_same_tables_and_columns_for_both_engines() {
        let outline = |step: &Migration| {
            let lines = step.sql.lines().filter(|line| !line.starts_with("--") && !line.starts_with(')'));
            let name = |line: &'static str| {
                if line.starts_with(' ') {
                    line.split_whitespace().next()
                } else {
                    line.split(" INTEGER").next()?.split(" BIGINT").next()
                }
            };
            let names: Vec<_> = lines.filter_map(name).filter(|name| !name.is_empty()).collect();
            (step.version, names)
        };
        assert_eq!(Vec::from_iter(SQLITE.iter().map(outline)), Vec::from_iter(POSTGRES.iter().map(outline)));
    }

    fn assert_lists_folder(list: &[Migration], folder: &str) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        let mut on_disk = Vec::new();
        for file in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let name = file.file_name().into_string().unwrap();
            on_disk.push((name, fs::read_to_string(file.path()).unwrap()));
        }
        on_disk.sort();

        let listed: Vec<_> = list
            .iter()
            .map(|step| (format!("{:04}_{}.sql", step.version, step.name), step.sql.to_owned()))
            .collect();
        assert_eq!(listed, on_disk);
    }
}
