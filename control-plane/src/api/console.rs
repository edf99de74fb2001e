//! The console's files, embedded. They hold no data: its scripts read the API with the person's token.

use axum::http::HeaderName;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};

use super::extract::Name;
use crate::refusal::Refusal;

/// Nothing inline, nothing from elsewhere, and no way for a script to turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// Each file's name and text.
macro_rules! embed {
    ($folder:literal: $($name:literal)+) => {
        &[$(($name, include_str!(concat!("../../console/", $folder, "/", $name)))),+]
    };
}

type Files = &'static [(&'static str, &'static str)];

const SCRIPTS: Files = embed!("scripts":
    "activity.js" "api.js" "ask.js" "audit.js" "compaction.js" "dom.js" "entries.js" "explain.js"
    "flags.js" "fleet.js" "format.js" "goal.js" "guardrail.js" "hover.js" "icons.js" "interval.js" "left-out.js"
    "main.js" "metrics.js" "notice.js" "parts.js" "report.js" "rollout.js" "rollouts.js" "route.js" "scale.js"
    "shell.js" "standing.js" "theme.js" "time-chart.js" "whom.js"
);
const STYLES: Files =
    embed!("styles": "charts.css" "layout.css" "pages.css" "parts.css" "report.css" "theme.css");
const IMAGES: Files = embed!(".": "icon.svg");

type File = ([(HeaderName, &'static str); 5], &'static str);

/// The console.
#[utoipa::path(
    get, path = "/", operation_id = "getConsole",
    responses((status = 200, description = "Its shell", content_type = "text/html")),
)]
pub(super) async fn shell() -> File {
    reply("text/html; charset=utf-8", include_str!("../../console/index.html"))
}

/// One of the console's files. Their names are no part of the API.
#[utoipa::path(
    get, path = "/console/{file}", operation_id = "getConsoleFile",
    params(("file" = String, Path)),
    responses((
        status = 200, description = "The file",
        content(("text/javascript"), ("text/css"), ("image/svg+xml")),
    )),
)]
pub(super) async fn file(Name(name): Name) -> Result<File, Refusal> {
    let kinds = [
        ("text/javascript; charset=utf-8", SCRIPTS),
        ("text/css; charset=utf-8", STYLES),
        ("image/svg+xml", IMAGES),
    ];
    let find = |(kind, files): (_, Files)| {
        files.iter().find(|(its, _)| *its == name).map(|(_, text)| reply(kind, text))
    };
    kinds.into_iter().find_map(find).ok_or(Refusal::NoSuchRoute)
}

fn reply(content_type: &'static str, text: &'static str) -> File {
    let headers = [
        (CONTENT_TYPE, content_type),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
        // So that an upgrade never leaves a browser with scripts of two releases.
        (CACHE_CONTROL, "no-cache"),
    ];
    (headers, text)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    #[test]
    fn every_script_and_style_is_embedded() {
        for (folder, embedded) in [("scripts", SCRIPTS), ("styles", STYLES)] {
            let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("console").join(folder));
            let names = files.unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
            let mut on_disk: Vec<_> = names.filter(|name| !name.ends_with(".d.ts")).collect();
            on_disk.sort();
            assert_eq!(Vec::from_iter(embedded.iter().map(|(name, _)| *name)), on_disk);
        }
    }
}
