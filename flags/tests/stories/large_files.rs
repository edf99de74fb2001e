//! Files that are within 16 MiB, and built to cost as much as they can.

use transom_flags::Definitions;

/// The first mistake, and the most memory that was held on the way to it.
fn refusal(text: &str) -> (String, u64) {
    let mut diagnostics = Vec::new();
    let held =
        allocation_counter::measure(|| diagnostics = Definitions::check(text).unwrap_err().diagnostics);
    assert!(diagnostics.len() <= 2_001 && diagnostics.iter().all(|found| found.message.len() < 1_100));
    (diagnostics.remove(0).message, held.bytes_max)
}

#[test]
fn a_file_of_tiny_parts_is_refused_before_it_is_parsed() {
    for (part, limit) in
        [("1,", "1250000"), ("{},", "250000"), ("[", "250000"), ("a.", "250000"), (",", "6000000")]
    {
        let text = format!("a = [{}", part.repeat((Definitions::MAX_BYTES - 5) / part.len()));
        let (message, held) = refusal(&text);
        assert!(message.contains(&format!("at most {limit} ")), "{part}: {message}");
        assert!(held < 10_000, "{part}: {held} bytes");
    }
}

#[test]
fn deep_nesting_overflows_no_stack() {
    for (open, close) in [("[", "]"), ("{a=", "}"), ("[{a.a=", "}]")] {
        let (message, _) = refusal(&format!("a = {}1{}", open.repeat(20_000), close.repeat(20_000)));
        assert!(message.starts_with("invalid TOML"), "{message}");
    }
    refusal(&format!("[{}a]", "a.".repeat(50_000)));
    let key = "a.".repeat(78);
    refusal(&format!("a = {}1{}", format!("{{{key}a=").repeat(78), "}".repeat(78)));
}

#[test]
fn endless_mistakes_and_names_are_cut_short() {
    refusal(&format!("cohorts.c.users = [{}]", "true,".repeat(5_000)));
    refusal(&format!("{} = 1", "k".repeat(100_000)));
    refusal(&"= =\n".repeat(50_000));
}
