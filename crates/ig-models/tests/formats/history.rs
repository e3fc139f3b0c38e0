//! A conversation's earlier turns go out as they did before.

use ig_models::{Api, Conversation, Memory};
use ig_privacy::{Error, Privacy, RestoreOptions, Withheld};
use serde_json::json;

use crate::answers::with_local_tool;
use crate::harness::{INES, chat, conversation, protect, restore, sent, session, shown};

const API: Api = Api::ChatCompletions;

/// A search of the restored text would join the first two, and miss the others.
const WRITTEN: &str = "Dear [PERSON_1] [PERSON_2], ask [PERSON_3] or x[EMAIL_1]x1[PERSON_2]s.";

#[test]
fn a_restored_answer_goes_back_as_the_model_wrote_it() {
    let conversation = conversation();
    let answer = shown(&conversation, &chat(&[("user", "Hi")]), &format!("{WRITTEN} EMAIL_1\n"));
    assert!(answer.starts_with("Dear Ines Okafor, ask Al or"));
    let request = chat(&[("user", "Hi"), ("assistant", answer.trim()), ("user", "Go on")]);
    let history = sent(&conversation, API, &request);
    assert_eq!(history["messages"][2]["content"], format!("{WRITTEN} [EMAIL_1]"));
}

#[test]
fn no_restored_value_shows_after_the_memory_is_lost() {
    let session = session();
    let answer = shown(&Conversation::new(session.clone()), &chat(&[("user", "Hi")]), WRITTEN);
    let request = chat(&[("user", "Hi"), ("assistant", &answer), ("user", "Go on")]);
    let history = sent(&Conversation::new(session), API, &request)["messages"][2].to_string();
    for value in ["Ines", "Okafor", "Al", "fernmail"] {
        assert!(!history.contains(value), "{history}");
    }
}

#[test]
fn restored_arguments_go_back_as_the_model_wrote_them() {
    let conversation = with_local_tool();
    let input = json!({"note": "[PERSON_1] [PERSON_2]", "who": "[PERSON_3]"});
    let answer = json!({"content": [{"type": "tool_use", "name": "local", "input": input}]});
    let answer = restore(&mut protect(&conversation, Api::Messages, &json!({})), &answer);
    assert_eq!(answer["content"][0]["input"]["who"], "Al");
    let request = json!({"messages": [{"role": "assistant", "content": answer["content"]}]});
    let written_anew = serde_json::to_string_pretty(&request).unwrap();
    let exchange = pollster::block_on(conversation.protect(Api::Messages, &written_anew)).unwrap();
    assert!(exchange.request.contains(&input.to_string()), "{}", exchange.request);
}

#[test]
fn a_placeholder_that_stands_for_nothing_is_still_refused_after_it_was_in_history() {
    let session = session();
    let strict = RestoreOptions::trusted().withheld(Withheld::Refuse);
    for unknown in ["[EMAIL_3f9a1c0b7e]", "[PASSWORD_7c1e90b4d2]"] {
        let request = chat(&[("assistant", unknown), ("tool", unknown)]);
        sent(&Conversation::new(session.clone()), API, &request);
        assert!(matches!(session.restore(unknown, &strict), Err(Error::UnknownPlaceholder(_))));
    }
}

#[test]
fn a_value_that_is_learnt_later_changes_only_what_is_new() {
    let conversation = conversation();
    let first = ("user", "what about zorblax");
    let before = sent(&conversation, API, &chat(&[first]));
    let turns = [first, ("assistant", "Who?"), ("tool", r#"{"last_name":"zorblax"}"#), first];
    let after = sent(&conversation, API, &chat(&turns));
    assert_eq!(after["messages"][1], before["messages"][1]);
    assert_eq!(after["messages"][4]["content"], "what about [PERSON_4]");
    assert_eq!(sent(&conversation, API, &chat(&[first]))["messages"][1], after["messages"][4]);
}

#[test]
fn another_provider_is_not_sent_what_only_the_first_has_seen() {
    let memory = Memory::default();
    let to_first = conversation().remembering(memory.clone(), "first");
    sent(&to_first, API, &chat(&[("user", "what about zorblax")]));
    let turns = [
        ("user", "what about zorblax"),
        ("assistant", "Who?"),
        ("tool", r#"{"last_name":"zorblax"}"#),
    ];
    let to_second = to_first.remembering(memory, "second");
    assert!(!protect(&to_second, API, &chat(&turns)).request.contains("zorblax"));
}

#[test]
fn a_memory_that_outlives_its_vault_gives_no_stale_placeholder_and_no_password() {
    let memory = Memory::default();
    let with_new_vault = || {
        let session = Privacy::new().unwrap().session("test");
        (Conversation::new(session.clone()).remembering(memory.clone(), ""), session)
    };
    let mut turns = vec![("user", INES), ("user", "password=tr0ub4dor"), ("assistant", "Yes?")];
    sent(&with_new_vault().0, API, &chat(&turns));

    let (conversation, session) = with_new_vault();
    assert_eq!(session.protect_sync("jo@example.com").unwrap(), "[EMAIL_1]");
    turns.push(("user", "Is tr0ub4dor safe?"));
    let messages = &sent(&conversation, API, &chat(&turns))["messages"];
    assert_eq!(messages[1]["content"], "[EMAIL_2]");
    assert_eq!(messages[4]["content"], "Is [BLOCKED_PASSWORD] safe?");
}
