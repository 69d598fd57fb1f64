//! Short, seeded versions of every run, and the planted faults that they must catch.

use std::process::Command;

use serde_json::Value;

fn stress(args: &str, plant: &str) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_chunkboard-stress"));
    let output = command
        .args(args.split(' '))
        .arg("--json")
        .env("CHUNKBOARD_PLANT", plant)
        .output()
        .unwrap();
    eprintln!("{}", String::from_utf8_lossy(&output.stderr));
    let outcome: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(outcome["ok"], output.status.success());
    outcome
}

#[track_caller]
fn passes(args: &str) -> impl Fn(&str) -> u64 + use<> {
    let outcome = stress(&format!("{args} --seconds 0"), "");
    assert_eq!(outcome["ok"], true, "{outcome}");
    assert_eq!(outcome["digest"], outcome["reference_digest"]);
    assert_eq!([&outcome["lost"], &outcome["duplicated"], &outcome["early"]], [0; 3]);
    move |name| outcome[name].as_u64().unwrap()
}

#[test]
fn every_task_runs_exactly_once() {
    assert!(passes("exactly-once --seed 1")("tasks") > 1_000_000);
    assert!(passes("exactly-once --seed 2 --workers 3 --transport processes")("tasks") > 100_000);
}

#[test]
fn kills_change_nothing_on_either_transport() {
    for transport in
        ["processes", "threads"].into_iter().skip(usize::from(!cfg!(target_os = "linux")))
    {
        let count = passes(&format!("kill --seed 3 --kills 200 --transport {transport}"));
        assert!(count("kills") >= 200 && count("flips") > 0 && count("evictions") > 0);
    }
}

#[test]
fn packed_outputs_come_back_whole_under_kills() {
    let count = passes("packed --seed 3 --rounds 3 --kills 50");
    assert!(count("packed") > 100 && count("unpacked") > 100);
}

#[test]
fn flips_change_nothing() {
    assert!(passes("flip --seed 4 --flips 20000")("flips") >= 20_000);
}

#[test]
fn patched_stages_of_each_sight_equal_a_serial_loop() {
    let count = passes("patched --seed 5 --rounds 12");
    assert!(count("rounds") >= 12 && count("evictions") > 0);
}

#[test]
fn a_save_that_cannot_fit_fails_while_other_saves_are_tried_again_and_again() {
    assert_eq!(passes("simulate --replay 4955829774988649160")("programs"), 1);
}

#[test]
fn a_request_that_cannot_fit_fails_though_the_store_is_asked_for_it_again_and_again() {
    assert_eq!(passes("simulate --replay 7472716856336797964")("programs"), 1);
}

#[test]
fn an_area_gets_every_result_that_an_edit_took_back_beside_another_such_area() {
    assert_eq!(passes("simulate --replay 17522651740639661393")("programs"), 1);
}

#[test]
fn a_small_board_remembers_enough_misses_to_get_anywhere() {
    assert_eq!(passes("simulate --replay 17584171804616015961")("programs"), 1);
}

#[test]
fn a_viewed_gift_that_a_request_took_is_given_again_after_an_unload() {
    assert_eq!(passes("simulate --replay 16305873948762173938")("programs"), 1);
}

#[test]
fn a_save_ends_while_edits_keep_outdating_immediate_chunks() {
    assert_eq!(passes("simulate --replay 14300871177081473312")("programs"), 1);
    assert_eq!(passes("simulate --replay 17126710689422856305")("programs"), 1);
}

#[test]
fn a_failure_that_is_taken_back_waits_for_its_edits_again() {
    assert_eq!(passes("simulate --replay 16125812726162765348")("programs"), 1);
}

#[test]
fn admission_does_not_wait_for_ever_for_outputs_that_resist_packing() {
    assert_eq!(passes("simulate --replay 15760247693352105168")("programs"), 1);
}

#[test]
fn an_area_fails_with_the_edit_that_it_waits_for_though_that_displaces_its_other_chunks() {
    assert_eq!(passes("simulate --replay 341589820854801717")("programs"), 1);
}

#[test]
fn immediate_work_waits_for_gifts_that_are_being_decoded_to_give_their_room_back() {
    assert_eq!(passes("simulate --replay 2975892256084710402")("programs"), 1);
}

#[test]
fn a_long_save_that_keeps_getting_further_is_no_hang() {
    assert_eq!(passes("simulate --replay 997797105971192540")("programs"), 1);
}

#[test]
fn a_call_that_stalls_just_as_its_store_turns_prompt_again_holds_up_no_other_world() {
    assert_eq!(passes("simulate --replay 5309534556773313280")("programs"), 1);
    assert_eq!(passes("simulate --replay 3816161454681671024")("programs"), 1);
}

#[test]
fn paused_work_makes_way_for_a_save_more_than_once() {
    assert_eq!(passes("simulate --replay 604152303578238652")("programs"), 1);
}

#[test]
fn edits_after_a_reset_do_not_starve_the_save_of_those_before_it() {
    for program in ["16442463032534992293", "3322663006696762997", "12882327008648267240"] {
        assert_eq!(passes(&format!("simulate --replay {program}"))("programs"), 1);
    }
}

#[test]
fn ordered_features_equal_a_serial_loop() {
    let count = passes("ordered --seed 5 --rounds 10");
    assert!(count("evictions") > 0 && count("digests_of_20_runs_with_locks_only") > 10);
}

#[test]
fn roaming_viewers_get_the_reference_chunks() {
    assert!(passes("viewers --seed 6 --chunks 1500")("chunks") >= 1500);
}

#[cfg(all(feature = "planted-faults", target_os = "linux"))]
#[test]
fn planted_faults_fail_the_runs() {
    for (plant, run) in [
        ("stored-claim", "exactly-once --workers 8"),
        ("no-sweep", "kill"),
        ("counting-decrement", "kill"),
        ("forget-leaves-hole", "gifts"),
    ] {
        // A run ends at its first failure; the time only bounds one that finds none.
        let outcome = stress(&format!("{run} --seconds 200 --patience 3"), plant);
        assert_eq!(outcome["ok"], false, "{plant} went unnoticed");
    }
}

#[test]
fn no_edit_is_lost_on_either_transport() {
    for transport in
        ["threads", "processes"].into_iter().take(1 + usize::from(cfg!(target_os = "linux")))
    {
        assert!(passes(&format!("edits --seed 7 --transport {transport}"))("edits") > 1000);
    }
}

#[test]
fn a_game_that_unloads_by_the_guide_gets_each_saved_chunk_once() {
    assert!(passes("gifts --seed 9 --rounds 4")("chunks") > 400);
}

#[test]
fn simulated_programs_pass_and_replay_exactly() {
    let [first, second] = ["1", "2"].map(|threads| {
        stress(&format!("simulate --seed 8 --programs 2000 --seconds 0 --workers {threads}"), "")
    });
    assert_eq!((&first["ok"], &first["programs"]), (&true.into(), &2000.into()));
    assert_eq!(first, second);
}

#[cfg(feature = "planted-faults")]
#[test]
fn the_simulator_finds_planted_faults() {
    let plants = [
        "twin-forgotten",
        "stop-keeps-undrained",
        "absent-for-ever",
        "saved-edit-falls",
        "stale-failure",
        "left-unseen",
        "gift-given-twice",
        "forget-leaves-hole",
        "failed-load-drops-edit",
        "failed-load-leaves-hole",
        "stalled-store-keeps-board",
        "stalled-store-keeps-threads",
        "slow-stores-rest-beside-room",
        "save-keeps-board",
        "edits-starve-save",
        "failures-pile-up",
        "context-outlives-world",
        "packed-copy-outlives-edit",
    ];
    for plant in plants {
        // About what a minute runs. It ends at the first failure.
        let outcome = stress("simulate --programs 50000 --seconds 0 --shrink-seconds 0", plant);
        assert_eq!(outcome["ok"], false, "{plant} went unnoticed");
    }
}
