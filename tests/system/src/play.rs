//! A match from its first view to its result, and every way in which a move is refused.

use picas_harness::deployment::{Deployment, DeploymentBuilder, Shape};
use picas_harness::player::{Duel, all_terms, terms};
use picas_harness::servers::Redis;
use picas_harness::wait::eventually;
use serde_json::{Value, json};

use crate::UNKNOWN_ID;

on_both_shapes!(
    a_whole_match_in_all_eight_terms,
    a_match_begins_with_a_view_of_the_documented_shape,
    refusals_come_in_the_documented_order_and_change_nothing,
    a_repeat_gets_the_same_ok_and_changes_nothing_even_after_the_end,
    only_the_clock_that_is_waited_for_runs,
    a_view_holds_200_rows_and_a_route_has_the_rest,
);

#[tokio::test]
async fn three_services_play_on_sentinel_and_on_redis_cluster() {
    for redis in [Redis::sentinel, Redis::cluster] {
        let plan =
            DeploymentBuilder::new(Shape::THREE_SERVICES).on(redis()).with("redis-replicas", "1");
        let picas = plan.start().await;
        let mut duel = Duel::playing(&picas, terms()).await;
        duel.a.ok(duel.guess(0, Duel::SECRET_B)).await;
        assert_eq!(duel.both("ended").await["result"]["reason"], "cracked");
    }
}

#[tokio::test]
async fn serve_on_redis_plays_a_whole_match_in_all_eight_terms() {
    a_whole_match_in_all_eight_terms(Shape::ServeOnRedis).await;
}

async fn a_whole_match_in_all_eight_terms(shape: Shape) {
    let picas = Deployment::start(shape).await;
    for terms in all_terms() {
        let length = if terms["length"] == 4 { 4 } else { 5 };
        let repeats = terms["repeats"] == true;
        let (secret_b, guess, marks, totals) = match repeats {
            true => ("11234", "51111", ["absent", "exact", "present", "absent", "absent"], [1, 1]),
            false => {
                ("01234", "02918", ["exact", "present", "absent", "present", "absent"], [1, 2])
            }
        };
        let [secret_a, secret_b, guess] =
            [Duel::SECRET_A, secret_b, guess].map(|code| &code[..length]);
        let row = match terms["format"] == "totals" {
            true => json!({"index": 0, "digits": guess, "exact": totals[0], "present": totals[1]}),
            false => json!({"index": 0, "digits": guess, "marks": marks[..length]}),
        };

        let mut duel = Duel::choosing(&picas, terms.clone()).await;
        assert_eq!(duel.opening["terms"], terms);
        duel.a.refused(duel.ready(&"012345"[..9 - length]), "invalid_code").await;
        if !repeats {
            duel.a.refused(duel.ready(&"60678"[..length]), "invalid_code").await;
        }
        duel.choose(secret_a, secret_b).await;
        if !repeats {
            duel.a.refused(duel.guess(0, &"11111"[..length]), "invalid_code").await;
        }

        assert_eq!(duel.a.ok(duel.guess(0, guess)).await, json!({"type": "ok"}));
        let guessed = duel.both("guessed").await;
        for field in ["index", "digits", "marks", "exact", "present"] {
            assert_eq!(guessed.get(field), row.get(field), "{guessed}");
        }
        assert_eq!(guessed["seat"], duel.seat_a);
        assert_eq!(guessed["phase"], "playing");
        assert_eq!(guessed["turn"], duel.seat_b);
        assert_eq!(guessed["running"], duel.by_seat(false, true));

        duel.b.ok(duel.guess(0, secret_a)).await;
        assert_eq!(duel.both("guessed").await["digits"], secret_a);
        let ended = duel.both("ended").await;
        assert_eq!(ended["result"], json!({"winner": duel.seat_b, "reason": "cracked"}));
        assert_eq!(ended["secrets"], duel.by_seat(secret_a, secret_b));
        assert_eq!(ended["phase"], "ended");
        assert_eq!(ended.get("turn"), Some(&Value::Null));
        assert_eq!(ended["running"], json!([false, false]));

        let view = picas.get(&format!("matches/{}", duel.id)).await.json(200);
        assert_eq!(view["seats"][duel.seat_a]["rows"], json!([row]));
        assert_eq!((&view["result"], &view["seq"]), (&ended["result"], &ended["seq"]));
    }
}

async fn a_match_begins_with_a_view_of_the_documented_shape(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let duel = Duel::choosing(&picas, terms()).await;
    let seat = |player: &Value| {
        json!({"player": player, "ready": false, "grace_left_ms": null, "secret": null,
            "row_count": 0, "rows": []})
    };
    let (seq, clocks) = (duel.opening["seq"].as_u64().unwrap(), &duel.opening["clocks_ms"]);
    let expected = json!({
        "id": duel.id, "seq": seq, "terms": terms(), "grace_ms": 30_000, "phase": "choosing",
        "you": duel.seat_a, "first": duel.seat_a, "turn": null,
        "clocks_ms": clocks, "running": [true, true], "result": null,
        "series": {"played": 0, "wins": [0, 0]}, "tournament": null,
        "seats": duel.by_seat(seat(&duel.a.guest().player), seat(&duel.b.guest().player)),
    });
    assert_eq!(duel.opening, expected);
    for seat in 0..2 {
        assert!((270_000..=300_000).contains(&clocks[seat].as_u64().unwrap()), "{clocks}");
    }
}

async fn refusals_come_in_the_documented_order_and_change_nothing(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::choosing(&picas, terms()).await;
    let mut stranger = picas.player("Cy", 0).await;
    let moves = [
        duel.ready(Duel::MISS),
        duel.guess(0, Duel::MISS),
        duel.command("resign"),
        duel.command("rematch"),
    ];
    for mut command in moves {
        stranger.refused(command.clone(), "not_a_player").await;
        for id in [UNKNOWN_ID, "", "no id {at} all"] {
            command["match"] = id.into();
            duel.a.refused(command.clone(), "no_such_match").await;
        }
    }

    duel.a.refused(duel.guess(0, Duel::MISS), "not_your_turn").await;
    for code in ["", "1234a", "-1234", "٠١٢٣٤", "0123456789"] {
        duel.a.refused(duel.ready(code), "invalid_code").await;
    }
    let number = json!({"type": "ready", "match": duel.id, "secret": 12345});
    let refusal = duel.a.refused(number, "bad_message").await;
    assert!(refusal["message"].as_str().unwrap().contains("leading zeros"), "{refusal}");
    duel.choose("０４ 1 7９", Duel::SECRET_B).await;
    duel.a.refused(duel.ready(Duel::MISS), "already_ready").await;

    duel.b.refused(duel.guess(7, "12"), "invalid_code").await;
    duel.b.refused(duel.guess(7, Duel::MISS), "not_your_turn").await;
    duel.a.refused(duel.guess(7, Duel::MISS), "wrong_index").await;
    duel.a.refused(duel.command("rematch"), "match_live").await;
    duel.a.ok(duel.guess(0, " ０1234 ")).await;
    assert_eq!(duel.both("guessed").await["digits"], Duel::MISS);

    duel.a.ok(duel.command("resign")).await;
    let ended = duel.both("ended").await;
    assert_eq!(ended["result"], json!({"winner": duel.seat_b, "reason": "resigned"}));
    assert_eq!(ended["secrets"], duel.by_seat(Duel::SECRET_A, Duel::SECRET_B));
    duel.a.refused(duel.guess(7, "12"), "match_over").await;
    duel.b.refused(duel.guess(0, Duel::SECRET_A), "match_over").await;
    duel.b.refused(duel.ready(Duel::MISS), "match_over").await;
    duel.b.refused(duel.command("resign"), "match_over").await;
    stranger.refused(duel.command("resign"), "not_a_player").await;
    assert_eq!(["readied", "guessed", "ended"].map(|kind| duel.b.count(kind)), [2, 1, 1]);
}

async fn a_repeat_gets_the_same_ok_and_changes_nothing_even_after_the_end(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    let (ready, guess) = (duel.ready(Duel::SECRET_A), duel.guess(0, Duel::MISS));
    duel.a.ok(ready.clone()).await;
    for id in [duel.a.ask(guess.clone()), duel.a.ask(guess.clone()), duel.a.ask(guess.clone())] {
        assert_eq!(duel.a.reply(id).await, json!({"type": "ok", "id": id}));
    }
    duel.b.ok(duel.guess(0, Duel::MISS)).await;
    duel.a.ok(guess.clone()).await;
    duel.a.refused(duel.guess(0, Duel::SECRET_B), "wrong_index").await;
    duel.a.ok(duel.command("resign")).await;
    let ended = duel.both("ended").await;

    let mut elsewhere = picas.connect(&duel.a.guest(), duel.node_b).await;
    for command in [ready, guess, duel.command("resign")] {
        assert_eq!(duel.a.ok(command.clone()).await, json!({"type": "ok"}));
        assert_eq!(elsewhere.ok(command).await, json!({"type": "ok"}));
    }
    assert_eq!(duel.b.watch(&duel.id).await["seq"], ended["seq"]);
    assert_eq!(["readied", "guessed", "ended"].map(|kind| duel.b.count(kind)), [2, 2, 1]);
}

async fn only_the_clock_that_is_waited_for_runs(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::choosing(&picas, terms()).await;
    let clock = |message: &Value, seat: usize| message["clocks_ms"][seat].as_u64().unwrap();
    let (a, b) = (duel.seat_a, duel.seat_b);

    duel.b.ok(duel.ready(Duel::SECRET_B)).await;
    let readied = duel.both("readied").await;
    assert_eq!((&readied["seat"], &readied["phase"]), (&json!(b), &json!("choosing")));
    assert_eq!(readied["running"], duel.by_seat(true, false));
    duel.a.ok(duel.ready(Duel::SECRET_A)).await;
    let started = duel.both("readied").await;
    assert_eq!((&started["turn"], &started["phase"]), (&json!(a), &json!("playing")));

    eventually("the clock on turn to lose a second", async || {
        let view = duel.b.watch(&duel.id).await;
        assert_eq!(clock(&view, b), clock(&readied, b));
        (clock(&view, a) + 1_000 < clock(&started, a)).then_some(())
    })
    .await;
    duel.a.ok(duel.guess(0, Duel::MISS)).await;
    let guessed = duel.both("guessed").await;
    assert!(clock(&guessed, a) < clock(&started, a), "{started} then {guessed}");
}

async fn a_view_holds_200_rows_and_a_route_has_the_rest(shape: Shape) {
    let picas = Deployment::start(shape).await;
    let mut duel = Duel::playing(&picas, terms()).await;
    for index in 0..203 {
        duel.a.ok(duel.guess(index, Duel::MISS)).await;
        duel.b.ok(duel.guess(index, Duel::MISS)).await;
    }
    let indexes = |holder: &Value| -> Vec<u64> {
        holder["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["index"].as_u64().unwrap())
            .collect()
    };
    let seat = &duel.a.watch(&duel.id).await["seats"][1];
    assert_eq!((&seat["row_count"], indexes(seat)), (&json!(203), (3..203).collect()));

    let route = |query: &str| format!("matches/{}/rows?{query}", duel.id);
    let page = picas.get(&route("seat=1&from=0")).await.json(200);
    assert_eq!((indexes(&page), &page["next"]), ((0..200).collect(), &json!(200)));
    let page = picas.get(&route("seat=1&from=200")).await.json(200);
    assert_eq!(page, json!({"rows": seat["rows"].as_array().unwrap()[197..], "next": null}));
    let page = picas.get(&route(&format!("seat=0&from={}", u64::MAX))).await.json(200);
    assert_eq!(page, json!({"rows": [], "next": null}));
    for query in ["seat=2&from=0", "seat=0&from=-1"] {
        assert_eq!(picas.get(&route(query)).await.problem(400), "bad_request");
    }
}
