//! Files made at random from few names, so that their parts meet often.

use fastrand::Rng;
use transom_flags::Context;

pub(crate) const FLAGS: [&str; 4] = ["gate", "mode", "ratio", "words"];
const CONDITIONS: [&str; 4] = [
    "{ attribute = 'team', in = ['red', 7] }",
    "{ attribute = 'seats', at_least = 2.5 }",
    "{ attribute = 'version', version_below = 'v2.1' }",
    "{ attribute = \"te\\u001b\\\"am\", not_in = [\"\\n\"] }",
];
/// What would break out of a string, a line or a terminal that was careless with it.
const HOSTILE: [&str; 16] = [
    "\"",
    "'",
    "\"\"\"",
    "'''",
    "\\",
    "\n",
    "\r\n",
    "\r",
    "\t",
    "\0",
    "\u{7f}",
    "\u{1b}[2J",
    "\u{feff}",
    "사용자",
    "\n[flags.injected]\ndefault = 1\n",
    " # ",
];
const ROLLOUT: &str = "
[rollouts.r]
set = { mode = 3 }
audience = 'b'
stages = [{ cohort = 'a', bake = '1h' }, { percent = 40, bake = '1d' }, { percent = 100 }]
";

/// Tables that make a file when joined. The same position always defines the same name.
pub(crate) fn tables(rng: &mut Rng) -> Vec<String> {
    let mut tables = vec![cohort("a", rng), cohort("b", rng)];
    tables.extend(FLAGS.map(|key| flag(key, rng)));
    tables.push(ROLLOUT.to_owned());
    tables
}

pub(crate) fn population() -> Vec<Context> {
    let mut rng = Rng::with_seed(0);
    let mut person = |number: usize| {
        let context = Context::new(format!("member-{}", number % 12))
            .attribute("team", pick(&["red", "blue", "7"], &mut rng))
            .attribute("seats", rng.i64(1..5))
            .attribute("version", pick(&["2.0", "2.2"], &mut rng));
        if rng.u8(..5) == 0 { context.with_override("gate", true).with_override("mode", 9) } else { context }
    };
    (0..60).map(&mut person).collect()
}

fn pick(choices: &[&'static str], rng: &mut Rng) -> &'static str {
    choices[rng.usize(..choices.len())]
}

fn sometimes(line: String, rng: &mut Rng) -> String {
    if rng.u8(..3) == 0 { line } else { String::new() }
}

fn hostile(rng: &mut Rng) -> String {
    let text: String = (0..rng.usize(1..4)).map(|_| pick(&HOSTILE, rng)).collect();
    let text = if rng.bool() { format!("x{text}x") } else { format!("x{text}") };
    let escaped: String = text.chars().map(|character| format!("\\U{:08x}", u32::from(character))).collect();
    format!("\"{escaped}\"")
}

fn cohort(name: &str, rng: &mut Rng) -> String {
    let mut ids: Vec<String> = (0..rng.usize(..5)).map(|_| format!("'member-{}'", rng.u8(..8))).collect();
    ids.extend(rng.bool().then(|| hostile(rng)));
    let conditions = sometimes(format!("match = [{}]\n", pick(&CONDITIONS, rng)), rng);
    format!("[cohorts.{name}]\nusers = [{}]\n{conditions}", ids.join(", "))
}

fn flag(key: &str, rng: &mut Rng) -> String {
    let rules: Vec<String> = (0..rng.usize(..4)).map(|_| rule(key, rng)).collect();
    let mut table = format!("[flags.{key}]\ndefault = {}\nrules = [{}]\n", value(key, rng), rules.join(", "));
    table += &sometimes(format!("description = {}\n", hostile(rng)), rng);
    table += &sometimes("user_override = true\n".to_owned(), rng);
    if key != "gate" {
        table += &sometimes("requires = ['gate']\n".to_owned(), rng);
    }
    table
}

fn rule(key: &str, rng: &mut Rng) -> String {
    let cohort = sometimes(format!("cohort = '{}', ", pick(&["a", "b"], rng)), rng);
    let conditions = sometimes(format!("match = [{}], ", pick(&CONDITIONS, rng)), rng);
    let percent = sometimes(format!("percent = {}, ", pick(&["0", "33.333", "70", "100"], rng)), rng);
    format!("{{ {cohort}{conditions}{percent}value = {} }}", value(key, rng))
}

fn value(key: &str, rng: &mut Rng) -> String {
    match key {
        "gate" => rng.bool().to_string(),
        "mode" => pick(&["1", "2", "3", "-9223372036854775808"], rng).to_owned(),
        "ratio" => pick(&["1.0", "0.1", "1e300", "5e-324"], rng).to_owned(),
        _ => hostile(rng),
    }
}
