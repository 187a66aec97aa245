//! Saved traces.

use serde_json::{Value, json};
use tickbus::{Bus, Checked, LoadError, Snapshot, Trace};

use crate::fixtures::assert_written_as;
use crate::tools::assert_survives_doubles;
use crate::traced::{answers, events_trace, listeners_trace};

const LABEL: &str = "tickbus trace v2";

fn checked(file: &Value) -> Result<Trace, LoadError> {
    serde_json::from_str::<Checked<Trace>>(&file.to_string()).unwrap().into_result()
}

#[test]
fn the_fixtures_of_traces_are_what_is_written_and_open_with_the_same_answers() {
    for (name, trace) in [("trace", listeners_trace()), ("events_trace", events_trace())] {
        assert_written_as(name, &trace);
        let read = |extension| std::fs::read(format!("tests/files/v2/{name}.{extension}")).unwrap();
        let from_json: Trace = serde_json::from_slice(&read("json")).unwrap();
        for loaded in [from_json, postcard::from_bytes(&read("postcard")).unwrap()] {
            assert_eq!(loaded, trace);
            assert_eq!(answers(&loaded), answers(&trace));
        }
    }
}

#[test]
fn the_saved_traces_have_every_fate() {
    let traces = [listeners_trace(), events_trace()];
    let file = serde_json::to_string(&traces).unwrap();
    let fates = "sent scheduled cancelled merged replaced delivered unhandled panicked inboxed dead called retimed kept";
    let others = "owner producer handler removed unknown handled passed changed stopped";
    for word in fates.split(' ').chain(others.split(' ')) {
        assert!(file.contains(&format!("\"{word}\"")), "{word}");
    }
    assert!(traces[0].forgotten() > 0);
}

#[test]
fn a_trace_survives_a_tool_that_holds_numbers_as_doubles() {
    let mut bus = Bus::<u32>::new();
    bus.start_trace(usize::MAX - 1);
    [listeners_trace(), events_trace(), bus.stop_trace().unwrap()]
        .iter()
        .for_each(assert_survives_doubles);
}

#[test]
fn a_newer_trace_and_a_file_of_another_kind_are_refused_as_such() {
    let newer = checked(&json!({ "tickbus trace v3": { "holograms": [] } }));
    assert!(matches!(newer, Err(LoadError::Newer { version: 3, supported: 2, .. })));

    let snapshot = postcard::to_allocvec(&Bus::<u32>::new().snapshot()).unwrap();
    let error =
        postcard::from_bytes::<Checked<Trace>>(&snapshot).unwrap().into_result().unwrap_err();
    assert_eq!(
        error.to_string(),
        r#"not a tickbus trace: the file is labelled "tickbus snapshot v2""#
    );

    let trace = serde_json::to_string(&events_trace()).unwrap();
    let error = serde_json::from_str::<Snapshot<u32>>(&trace).unwrap_err();
    assert!(error.to_string().contains(r#"labelled "tickbus trace v2""#), "{error}");
    let error = serde_json::from_str::<Trace>(&trace.replace("trace v2", "trace v1")).unwrap_err();
    assert!(error.to_string().contains("version 1 of the tickbus format has no traces"), "{error}");
}

#[test]
fn a_trace_that_contradicts_itself_is_refused_with_the_cause() {
    let file = serde_json::to_value(events_trace()).unwrap();
    let name = &file[LABEL]["names"][0];
    for (path, value, cause) in [
        ("/capacity", json!(2), "events, and room for 2"),
        ("/events/0/message", json!(0), "a message #0"),
        ("/events/0/cause", json!({ "some": 1 }), "message #1 is caused by #1"),
        ("/names", json!([name, name]), "entity 0v0 is named twice"),
    ] {
        let mut file = file.clone();
        *file[LABEL].pointer_mut(path).unwrap() = value;
        let error = checked(&file).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn why_does_not_follow_a_chain_that_a_file_has_put_in_one_round() {
    let mut file = serde_json::to_value(events_trace()).unwrap();
    for event in file[LABEL]["events"].as_array_mut().unwrap() {
        (event["frame"], event["round"]) = (json!(1), json!(1));
    }
    let sent = file[LABEL]["events"][0].clone();
    let links = (1..=50).flat_map(|n| {
        let mut sent = sent.clone();
        sent["message"] = json!(n);
        sent["cause"] = if n > 1 { json!({ "some": n - 1 }) } else { json!("none") };
        let mut call = sent.clone();
        call["fate"] = json!({ "delivered": { "by": 1_u64 << 32 } });
        [sent, call]
    });
    file[LABEL]["events"] = links.collect();
    let trace = checked(&file).unwrap();
    assert_eq!(trace.why(trace.events().last().unwrap().message).count(), 4);
}

#[test]
fn a_damaged_trace_is_refused_or_answers_every_question() {
    let (mut rng, mut dice) = (fastrand::Rng::with_seed(1), [0; 64]);
    let loads = (0..150).filter(|_| {
        rng.fill(&mut dice);
        crate::trace_damage::try_one(&dice)
    });
    let loads = loads.count();
    assert!((15..135).contains(&loads), "{loads} of 150 loaded");
}
