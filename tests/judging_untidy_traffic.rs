//! Real traffic is untidy, and harm hides in it. Each story runs on SQLite and on PostgreSQL.

mod hidden_harm;
mod holds;
mod lasting_watch;
mod outliers;
mod traffic;
