//! Someone sets up their shell to complete `transom`'s commands.

use std::io;

use crate::support::{Home, assert_contains};

#[test]
fn each_shells_script_has_the_options_and_leaves_out_the_hidden_one() {
    let home = Home::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = home.ok(&format!("completions {shell}")).stdout;
        assert_contains(&script, "expect-revision");
        assert!(!script.contains("bridge"), "{shell} is offered `mcp --bridge`");
        assert_eq!(
            home.json(&format!("completions {shell}"))["script"].as_str().unwrap().trim(),
            script.trim()
        );
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);

    let output = Home::new().command("completions bash").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr).as_ref()), (Some(0), ""));
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_commands_options_and_values() {
    let home = Home::new();
    home.write("transom.bash", home.ok("completions bash").stdout);
    let offers = |line: &str| {
        let press_tab = r#"
            source "$0"
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _transom transom "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
            echo "${COMPREPLY[@]}""#;
        let mut bash = std::process::Command::new("bash");
        bash.args(["-c", press_tab]).arg(home.path("transom.bash")).args(line.split(' '));
        String::from_utf8(bash.output().unwrap().stdout).unwrap()
    };

    assert_eq!(offers("transom roll"), "rollout\n");
    assert_eq!(offers("transom rollout p"), "pause promote\n");
    assert_eq!(offers("transom rollout promote --f"), "--force\n");
    assert_eq!(offers("transom rollout status --by m"), "model\n");
}
