//! The example agents, on the official model clients and ours. `.ci/clients` installs them, and runs these.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::json;

use crate::support::{
    Answer, Asked, Home, MockModel, Server, Sidecar, arm_counts, assert_contains, eventually, filler,
};

const WINDOW: usize = 6_000;
const TURNS: usize = 10;
const HALF_OF_USERS: &str = r#"
[rollouts.r]
set = { token_budget = true, use_history_notes_history = true }
unit = "user"
stages = [{ percent = 50, bake = "1d" }, { percent = 100 }]
guardrails = [{ metric = "failed_turns", margin = 0.01 }]
"#;

#[derive(Clone, Copy, Debug)]
enum Example {
    Python,
    PythonAsync,
    TypeScript,
}

impl Example {
    fn command(self) -> Command {
        let folder = PathBuf::from(env::var_os("CLIENTS_FOLDER").expect("run this through .ci/clients"));
        let (program, script) = match self {
            Self::Python => ("python3", "agent.py"),
            Self::PythonAsync => ("python3", "async_agent.py"),
            Self::TypeScript => ("node", "agent.js"),
        };
        let mut command = Command::new(program);
        command.arg(folder.join(script));
        command
    }

    /// Gives it a file of tasks, for a model that it takes to have this window.
    fn run(self, home: &Home, url: &str, window: usize) -> Output {
        home.write("page.txt", filler(0, 600));
        home.write(
            "tasks",
            (0..TURNS).map(|turn| format!("Read the page, take {turn}.\n")).collect::<String>(),
        );
        let mut command = self.command();
        command
            .args(["mock", &window.to_string()])
            .current_dir(home.path(""))
            .env("TRANSOM_HOME", home.path(""))
            .envs([("OPENAI_BASE_URL", url), ("ANTHROPIC_BASE_URL", url.trim_end_matches("/v1"))])
            .envs([("OPENAI_API_KEY", "none"), ("ANTHROPIC_API_KEY", "none")])
            .stdin(std::fs::File::open(home.path("tasks")).unwrap());
        command.output().unwrap()
    }

    /// Runs every task to its end, and gives the compactions that it told of.
    #[track_caller]
    fn finish(self, home: &Home, model: &MockModel, window: usize) -> Vec<String> {
        let output = self.run(home, model.url(), window);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{self:?}: {stderr}");
        assert_eq!(String::from_utf8_lossy(&output.stdout), "Read.\n".repeat(TURNS), "{self:?}: {stderr}");
        stderr.lines().filter_map(|line| line.strip_prefix("compacted: ")).map(str::to_owned).collect()
    }
}

fn reader(asked: &Asked) -> Answer {
    if asked.is_for_block || asked.is_for_summary() {
        Answer::Say("The page was read several times.".into())
    } else if asked.last("user").is_some() {
        Answer::Call("read_file", json!({"path": "page.txt"}))
    } else {
        Answer::Say("Read.".into())
    }
}

/// A first session waits only half a second for flags, which a busy machine can miss.
fn cache_flags(home: &Home, treated_user: &str) {
    let mut sidecar = Sidecar::start(home, "");
    eventually("the flags arrive", || {
        (sidecar.strategy(json!({"user": treated_user})) == "fresh_window").then_some(())
    });
    sidecar.call("shutdown", json!({}));
}

fn crosses_compactions_in_both_arms(example: Example) {
    let server = Server::with(HALF_OF_USERS, &["r"]);

    let is_treated =
        |user: &String| server.admin.json(&format!("explain token_budget --user {user}"))["value"] == true;
    let users = || (0..100).map(|number| format!("u-{number}"));
    let (treated, other) =
        (users().find(is_treated).unwrap(), users().find(|user| !is_treated(user)).unwrap());

    for (arm, user, strategy) in [("treatment", &treated, "fresh_window"), ("control", &other, "summary")] {
        let home = server.home_of(user, "agent");
        cache_flags(&home, &treated);
        let model = MockModel::start(WINDOW, reader);

        let compactions = example.finish(&home, &model, WINDOW);

        let count = compactions.len();
        assert!(count > 0 && compactions.iter().all(|told| told == strategy), "{compactions:?}");
        let summaries = model.asked().iter().filter(|asked| asked.is_for_summary()).count();
        assert_eq!(summaries, if arm == "control" { count } else { 0 });
        let expected = json!({
            "units": 1, "turns": TURNS, "compactions": count, "window_switches": count - summaries, "retrievals": 0,
        });
        eventually("the arm is counted", || {
            (arm_counts(&server.admin.json("rollout status r")["arms"][arm]) == expected).then_some(())
        });
    }
}

#[test]
#[ignore = "needs .ci/clients"]
fn a_python_agent_on_openai_crosses_compactions_in_both_arms() {
    crosses_compactions_in_both_arms(Example::Python);
}

#[test]
#[ignore = "needs .ci/clients"]
fn a_typescript_agent_on_anthropic_crosses_compactions_in_both_arms() {
    crosses_compactions_in_both_arms(Example::TypeScript);
}

#[test]
#[ignore = "needs .ci/clients"]
fn sealed_blocks_survive_the_official_clients_objects() {
    for example in [Example::PythonAsync, Example::TypeScript] {
        let (home, model) = (Home::new(), MockModel::start(WINDOW, reader));
        home.write("config.toml", "[features]\nsummary_mode = \"provider\"\n");

        assert_eq!(example.finish(&home, &model, WINDOW)[0], "provider");

        assert!(model.asked().last().unwrap().has_block(), "{example:?}");
    }
}

#[test]
#[ignore = "needs .ci/clients"]
fn an_overflow_that_an_official_client_throws_is_recovered_from() {
    for example in [Example::Python, Example::TypeScript] {
        let (home, model) = (Home::new(), MockModel::start(WINDOW, reader));

        assert_eq!(example.finish(&home, &model, WINDOW * 2)[0], "summary");

        assert_eq!(model.refusals()[0], "too long");
    }
}

#[test]
#[ignore = "needs .ci/clients"]
fn a_model_that_cannot_be_reached_is_tried_again_and_then_named_as_the_cause() {
    let url = MockModel::start(WINDOW, reader).url().to_owned();
    for example in [Example::Python, Example::TypeScript] {
        let output = example.run(&Home::new(), &url, WINDOW);

        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), stderr.matches("trying the model again").count()), (Some(1), 2));
        assert_contains(&stderr, "the model call failed: Connection");
    }
}
