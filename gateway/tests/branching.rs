//! Which history a request goes on from, and what it may see.

use std::collections::HashSet;

use serde_json::json;
use transom_sdk::Api;

use crate::support::*;

// https://github.com/headroomlabs-ai/headroom/issues/1808
#[tokio::test]
async fn two_users_with_the_same_words_and_the_same_id_share_nothing() {
    for agent in [Agent::new(Api::Chat, false), Agent::nameless(Api::Chat, false)] {
        let rig = Rig::managing().await;
        let mut agents = ["one", "two"].map(|user| agent.clone().with("x-transom-user", user));
        for (agent, secret) in agents.iter_mut().zip(["SECRET_ONE", "SECRET_TWO"]) {
            rig.provider.will([note(secret)]);
            agent.turn(&rig, "Hello.").await;
        }

        for (agent, [own, other]) in
            agents.iter_mut().zip([["SECRET_ONE", "SECRET_TWO"], ["SECRET_TWO", "SECRET_ONE"]])
        {
            agent.turn(&rig, "Go on.").await;
            assert!(rig.provider.last_prompt().contains(own) && !rig.provider.last_prompt().contains(other));
        }
    }
}

#[tokio::test]
async fn a_history_that_could_be_either_of_two_conversations_inherits_nothing_hidden() {
    let rig = Rig::managing().await;
    let mut agents = [Agent::nameless(Api::Chat, false), Agent::nameless(Api::Chat, false)];
    for agent in &mut agents {
        rig.provider.will([note("SECRET")]);
        agent.turn(&rig, "Hello.").await;
    }

    agents[0].turn(&rig, "Go on.").await;

    assert!(rig.provider.last_prompt().contains("Hello.") && !rig.provider.last_prompt().contains("SECRET"));
}

#[tokio::test]
async fn an_edit_sees_the_past_before_it_and_disturbs_no_other_branch() {
    for (api, streams) in ways() {
        let (rig, mut agent) = (Rig::managing().await, Agent::new(api, streams));
        rig.provider.will([note("EARLY_NOTE")]);
        agent.turn(&rig, "One.").await;
        let mut edited = agent.clone();
        rig.provider.will([note("LATE_NOTE")]);
        agent.turn(&rig, "WITHDRAWN_WORDS").await;
        let before = rig.provider.last_prompt();

        rig.provider
            .will([calling("", &[("notes_read_file", json!({"path": "plan.md"}))]), search("WITHDRAWN")]);
        edited.turn(&rig, "Two.").await;

        let prompt = rig.provider.last_prompt();
        assert!(
            prompt.contains("\nEARLY_NOTE\n")
                && !prompt.contains("LATE_NOTE")
                && !prompt.contains("WITHDRAWN_WORDS")
        );
        agent.turn(&rig, "Three.").await;
        assert!(
            rig.provider.last_prompt().starts_with(&before) && !rig.provider.last_prompt().contains("Two.")
        );
        assert!(rig.events("turn").await.iter().all(|turn| turn["session"] == "c1"));
    }
}

#[tokio::test]
async fn a_conversation_is_still_found_after_its_agent_has_cleared_old_results() {
    let (rig, mut agent) = (Rig::managing().await, Agent::nameless(Api::Chat, false));
    rig.provider.will([read("a.txt", 9), note("SECRET")]);
    agent.turn(&rig, "Go.").await;

    agent.history[2]["content"] = json!("[Old tool result content cleared]");
    agent.turn(&rig, "Go on.").await;

    assert!(rig.provider.last_prompt().contains("SECRET"));
}

/// Anthropic binds thinking to the messages before it, so that goes too.
fn keep_last_exchanges(agent: &mut Agent, count: usize) {
    let is_users = |at: &usize| agent.history[*at]["role"] == "user";
    let oldest = (0..agent.history.len()).filter(is_users).nth_back(count - 1);
    agent.history.drain(..oldest.unwrap_or(0));
    for blocks in agent.history.iter_mut().filter_map(|message| message.get_mut("content")?.as_array_mut()) {
        blocks.retain(|block| block["type"] != "thinking");
    }
}

#[tokio::test]
async fn a_chat_of_few_words_and_no_id_stays_one_session_while_its_agent_drops_old_messages() {
    for (api, kept) in [(Api::Chat, 1), (Api::Chat, 4), (Api::Responses, 2), (Api::Anthropic, 1)] {
        for rig in [Rig::managing().await, Rig::watching().await] {
            let mut agents = [(); 2].map(|()| Agent::nameless(api, false));
            for turn in 0..7 {
                for (agent, topic) in agents.iter_mut().zip(["Tea", "Coffee"]) {
                    keep_last_exchanges(agent, kept);
                    rig.provider.will([say("Ok.")]);
                    assert_eq!(agent.turn(&rig, &format!("{topic} {turn}?")).await.status, 200);
                }
            }
            let turns = rig.events("turn").await;
            let sessions = HashSet::<_>::from_iter(turns.iter().map(|turn| &turn["session"]));
            assert_eq!([turns.len(), sessions.len()], [14, 2], "{api:?}, keeping {kept}");
        }
    }
}

#[tokio::test]
async fn a_few_short_exchanges_open_no_past_since_another_chat_could_begin_with_them() {
    for (chats, kept) in [(1, 2), (1, 1), (2, 2)] {
        let rig = Rig::managing().await;
        let mut agents = vec![Agent::nameless(Api::Chat, false); chats];
        for (agent, opening) in agents.iter_mut().zip(["Tea is SECRET.", "Coffee is SECRET."]) {
            for words in [opening, "Hello.", "Thanks."] {
                agent.turn(&rig, words).await;
            }
        }

        keep_last_exchanges(&mut agents[0], kept);
        rig.provider.will([search("tea coffee")]);
        agents[0].turn(&rig, "What did I say?").await;

        assert!(!rig.provider.last_prompt().contains("SECRET"), "{chats} keeping {kept}");
    }
}

fn at_length(topic: &str) -> Act {
    say(&format!("{topic}: {}", "there is much to say of that. ".repeat(6)))
}

#[tokio::test]
async fn canned_replies_that_the_model_once_gave_open_no_past() {
    for canned in [2, 4] {
        let (rig, mut agent) = (Rig::managing().await, Agent::nameless(Api::Chat, false));
        rig.provider.will([say("Ok."), at_length("Rain"), at_length("Snow")]);
        for words in ["Tea is SECRET.", "Rain?", "Snow?"] {
            agent.turn(&rig, words).await;
        }

        let mut stranger = Agent::nameless(Api::Chat, false);
        stranger.history = agent.history.split_off(agent.history.len() - canned);
        rig.provider.will([search("tea")]);
        stranger.turn(&rig, "What did I say?").await;

        assert!(!rig.provider.last_prompt().contains("SECRET"), "{canned} messages");
    }
}

#[tokio::test]
async fn a_calls_id_opens_the_past_even_if_a_short_reply_follows() {
    let (rig, mut agent) = (Rig::managing().await, Agent::nameless(Api::Chat, false));
    let function = json!({"name": "read", "arguments": r#"{"name": "a.txt", "tokens": 9}"#});
    let call = json!({"id": "call_Zq81LmXv40TnBc7d", "type": "function", "function": function});
    let message = json!({"role": "assistant", "tool_calls": [call]});
    rig.provider.will([say("Ok."), Act::Answer(200, json!({"choices": [{"message": message}]}))]);
    for words in ["Tea is SECRET.", "Read it.", "Thanks."] {
        agent.turn(&rig, words).await;
    }

    keep_last_exchanges(&mut agent, 2);
    rig.provider.will([search("tea")]);
    agent.turn(&rig, "What did I say?").await;

    assert!(rig.provider.last_prompt().contains("SECRET"));
}

#[tokio::test]
async fn a_script_with_no_id_is_a_session_of_its_own_each_time_that_it_is_run() {
    for rig in [Rig::managing().await, Rig::watching().await] {
        for _ in 0..3 {
            let mut agent = Agent::nameless(Api::Chat, false);
            for words in ["Hello.", "Yes.", "Go on.", "Thanks."] {
                agent.turn(&rig, words).await;
            }
        }

        let turns = rig.events("turn").await;
        let runs = turns.chunk_by(|one, next| one["session"] == next["session"]);
        assert_eq!(Vec::from_iter(runs.map(<[_]>::len)), [4, 4, 4]);
        assert_eq!(rig.client.sessions().await.unwrap().len(), 3);
    }
}

#[tokio::test]
async fn a_history_that_no_gateway_has_seen_is_taken_up_even_if_it_does_not_fit() {
    for api in APIS {
        let (rig, mut agent) = (Rig::managing().await, Agent::new(api, true));
        rig.provider.will([read("ERR_4417", 9)].into_iter().chain(reads(20)));
        agent.turn(&rig, "Read it all.").await;
        let elsewhere = Rig::managing().await;
        elsewhere.provider.will([search("ERR_4417")]);

        agent.turn(&elsewhere, "What was the error?").await;

        assert!(elsewhere.provider.last_prompt().contains("top of ERR_4417"));
    }
}

#[tokio::test]
async fn deleting_a_conversation_deletes_all_of_its_branches() {
    let (rig, mut agent) = (Rig::managing().await, Agent::new(Api::Chat, false));
    agent.turn(&rig, "One.").await;
    agent.clone().turn(&rig, "Two.").await;
    agent.turn(&rig, "Two, edited.").await;
    Agent::new(Api::Chat, false).with("x-transom-user", "other").turn(&rig, "One.").await;
    assert_eq!(rig.client.sessions().await.unwrap().len(), 3);

    rig.client.delete("c1").await.unwrap();

    let left = rig.client.sessions().await.unwrap();
    assert_eq!(Vec::from_iter(left.iter().map(|session| session.owner.as_deref())), [Some("other")]);
}
