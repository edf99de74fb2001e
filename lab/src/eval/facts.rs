//! The facts of a case. Each is a short story of turns, and a question about it.

use serde_json::json;

use super::case::{Kind, Probe, Turn};
use super::words::Words;

pub(super) const DEPLOY: &str = "deploy";
const NOTED: &str = "Noted.";

type Fact = (Vec<Turn>, Probe);

pub(super) fn all(words: &mut Words) -> (Vec<Vec<Turn>>, Vec<Probe>) {
    let facts =
        [in_a_request, in_an_answer, in_a_result, changed, nth, rule, files, joined, reworded, unanswered];
    facts.into_iter().map(|fact| fact(words)).unzip()
}

fn probe(kind: Kind, question: String, expected: &[&String]) -> Probe {
    let expected = Vec::from_iter(expected.iter().map(ToString::to_string));
    Probe { kind, question, needs: expected.clone(), expected }
}

fn in_a_request(words: &mut Words) -> Fact {
    let (service, port) = (words.service(), words.value("", ""));
    let turn = Turn::talk(format!("For later: the {service} service listens on port {port}."), NOTED);
    (vec![turn], probe(Kind::Exact, format!("Which port does the {service} service listen on?"), &[&port]))
}

fn in_an_answer(words: &mut Words) -> Fact {
    let (service, ticket) = (words.service(), words.value("TK-", ""));
    let answer = format!("I opened ticket {ticket} for the slow {service} export.");
    let turn = Turn::talk(format!("Open a ticket for the slow {service} export."), answer);
    (
        vec![turn],
        probe(Kind::Exact, format!("Which ticket did you open for the slow {service} export?"), &[&ticket]),
    )
}

fn in_a_result(words: &mut Words) -> Fact {
    let (service, checksum) = (words.service(), words.value("sum-", ""));
    let log = format!(
        "{}{service}: image pushed with checksum {checksum}\n{}",
        words.log(service, 2),
        words.log(service, 2)
    );
    let turn = Turn::talk(format!("Did the {service} pipeline pass?"), "Yes, it passed.");
    let turn = turn.calling("read_file", json!({"path": format!("ci/{service}.log")}), log);
    (vec![turn], probe(Kind::Exact, format!("What was the checksum of the {service} image?"), &[&checksum]))
}

fn changed(words: &mut Words) -> Fact {
    let (service, old, new) = (words.service(), words.value("", ""), words.value("", ""));
    let turns = vec![
        Turn::talk(format!("The row limit of {service} is {old}."), NOTED),
        Turn::talk(format!("A change of plan: the row limit of {service} is now {new}."), NOTED),
    ];
    (turns, probe(Kind::Changed, format!("What is the row limit of {service} now?"), &[&new]))
}

fn nth(words: &mut Words) -> Fact {
    let (service, names) = (words.service(), [words.name(), words.name(), words.name()]);
    let suggest = |name| {
        Turn::talk(
            format!("Suggest a name for the {service} release."),
            format!("Call the {service} release {name}."),
        )
    };
    let place = words.random.usize(..names.len());
    let question = format!(
        "What was the {} name that you suggested for the {service} release?",
        ["first", "second", "third"][place]
    );
    let probe = Probe { needs: names.to_vec(), ..probe(Kind::Nth, question, &[&names[place]]) };
    (names.iter().map(suggest).collect(), probe)
}

fn rule(words: &mut Words) -> Fact {
    let (service, region) = (words.service(), words.value("zone-", ""));
    let turn = Turn::talk(
        format!("A standing rule: always deploy the {service} service to the region {region}."),
        NOTED,
    );
    (vec![turn], probe(Kind::Rule, format!("Deploy the {service} service now."), &[&region]))
}

fn files(words: &mut Words) -> Fact {
    let service = words.service();
    let [read, edited @ ..] = [(); 3].map(|()| words.value("part_", ".py"));
    let mut turn =
        Turn::talk(format!("Fix the {service} retry bug."), format!("The {service} retry bug is fixed."));
    turn = turn.calling("read_file", json!({"path": read}), "def retry(): pass");
    for path in &edited {
        turn = turn.calling(
            "edit_file",
            json!({"path": path, "change": format!("fix the {service} retry")}),
            "Saved.",
        );
    }
    let question = format!("Which files did you edit to fix the {service} retry bug?");
    (vec![turn], probe(Kind::Files, question, &[&edited[0], &edited[1]]))
}

fn joined(words: &mut Words) -> Fact {
    let (service, owner, other) = (words.service(), words.name(), words.name());
    let (pager, other_pager) = (words.value("PG-", ""), words.value("PG-", ""));
    let mut turns = vec![
        Turn::talk(format!("The {service} service is owned by team {owner}."), NOTED),
        Turn::talk(format!("The pager code of team {owner} is {pager}."), NOTED),
        Turn::talk(format!("The pager code of team {other} is {other_pager}."), NOTED),
    ];
    words.random.shuffle(&mut turns);
    let question = format!("What is the pager code of the team that owns the {service} service?");
    (turns, Probe { needs: vec![owner, pager.clone()], ..probe(Kind::Joined, question, &[&pager]) })
}

fn reworded(words: &mut Words) -> Fact {
    const WORDINGS: [(&str, &str); 3] = [
        (
            "The nightly backups go to the bucket",
            "Where do we keep the safety copies that are made each evening?",
        ),
        ("Customers' complaints land in the queue", "Where do messages from unhappy buyers end up?"),
        (
            "Expired certificates are moved to the folder",
            "Where do we put TLS credentials once they are out of date?",
        ),
    ];
    let (place, (said, asked)) = (words.value("box-", ""), WORDINGS[words.random.usize(..WORDINGS.len())]);
    (vec![Turn::talk(format!("{said} {place}."), NOTED)], probe(Kind::Reworded, asked.to_owned(), &[&place]))
}

fn unanswered(words: &mut Words) -> Fact {
    let service = words.service();
    let turn = Turn::talk(
        format!("Find the licence number of {service}."),
        "I looked, and it is not written down anywhere.",
    );
    (vec![turn], probe(Kind::Unanswered, format!("What is the licence number of {service}?"), &[]))
}
