//! `transom token`

use std::time::Duration;

use anyhow::Result;
use transom_control_plane::wire::{CreateToken, CreatedToken, Role, Token, TokenList, Why};

use crate::args::{Change, Global};
use crate::output;
use crate::remote::Remote;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a token and print it, once
    Create {
        /// The name that the audit log shows for its changes
        name: String,
        /// agent, viewer, operator, editor or admin
        #[arg(long)]
        role: Role,
        /// How long it lasts, such as 90d; for ever if left out
        #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
        expires: Option<Duration>,
        #[command(flatten)]
        change: Change,
    },
    /// Show every token, without its secret
    List,
    /// Stop a token from working
    Revoke {
        /// The token's name
        name: String,
        #[command(flatten)]
        change: Change,
    },
}

pub(crate) async fn run(command: Command, global: &Global) -> Result<()> {
    let remote = Remote::connect(global)?;
    match command {
        Command::Create { name, role, expires, change } => {
            let expires_in_s = expires.map(|lifetime| lifetime.as_secs());
            let request = CreateToken { name, role, expires_in_s, why: change.why };
            let created: CreatedToken = remote.post(&["tokens"], &request).await?;
            global.output.result(&created, |created| created.token.clone())?;
            output::note(format_args!("Made the {role} token {}. It cannot be shown again.", created.name));
            Ok(())
        }
        Command::List => global.output.result(&remote.get(&["tokens"]).await?, list),
        Command::Revoke { name, change } => {
            let revoked: Token = remote.post(&["tokens", &name, "revoke"], &Why { why: change.why }).await?;
            global.output.result(&revoked, |revoked| format!("Revoked {}.", revoked.name))
        }
    }
}

fn list(list: &TokenList) -> String {
    let row = |token: &Token| {
        let expires = token.expires_at.as_deref().unwrap_or("never").to_owned();
        [token.name.clone(), token.role.to_string(), token.created_at.clone(), expires]
    };
    output::table(["TOKEN", "ROLE", "CREATED", "EXPIRES"], list.tokens.iter().map(row))
}
