# Each alert is quiet at 20 minutes, and fires at 30, unless its case says otherwise. The fault is in
# production. Staging is healthy, and large enough to hide the fault if the two were added up.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - { series: 'picas_ready{namespace="production",component="lobby"}', values: 1x40 }
      - { series: 'picas_ready{namespace="production",component="match",instance="a"}', values: 1x20 0x20 }
      - { series: 'picas_ready{namespace="production",component="match",instance="b"}', values: 0x40 }
      - { series: 'picas_ready{namespace="production",component="presence"}', values: 1x40 }
      - { series: 'picas_ready{namespace="staging",component="lobby"}', values: 1x40 }
      - { series: 'picas_ready{namespace="staging",component="match"}', values: 1x40 }
      - { series: 'picas_ready{namespace="staging",component="presence"}', values: 1x40 }
    alert_rule_test:
      - { alertname: PicasServiceDown, eval_time: 20m }
      - alertname: PicasServiceDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, namespace: production, component: match }
            exp_annotations:
              summary: "No match node is ready."
              runbook: docs/monitoring.md#picasservicedown
  - interval: 1m
    input_series:
      - { series: 'picas_shards_owned{namespace="production",instance="a"}', values: 512x40 }
      - { series: 'picas_shards_owned{namespace="production",instance="b"}', values: 512x20 0x20 }
      - { series: 'picas_cluster_shards{namespace="production"}', values: 1024x40 }
      - { series: 'picas_shards_owned{namespace="staging"}', values: 1024x40 }
      - { series: 'picas_cluster_shards{namespace="staging"}', values: 1024x40 }
    alert_rule_test:
      - { alertname: PicasMatchesUnattended, eval_time: 20m }
      - alertname: PicasMatchesUnattended
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, namespace: production }
            exp_annotations:
              summary: "Some shards have no owner, so their matches stand still."
              runbook: docs/monitoring.md#picasmatchesunattended
  - interval: 1m
    input_series:
      - { series: 'picas_move_duration_seconds_count{namespace="production"}', values: 0+1000x40 }
      - { series: 'picas_move_duration_seconds_bucket{namespace="production",le="0.1"}', values: 0+995x20 20850+950x19 }
      - { series: 'picas_move_duration_seconds_count{namespace="staging"}', values: 0+100000x40 }
      - { series: 'picas_move_duration_seconds_bucket{namespace="staging",le="0.1"}', values: 0+100000x40 }
    alert_rule_test:
      - { alertname: PicasMovesSlow, eval_time: 20m }
      - alertname: PicasMovesSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, namespace: production }
            exp_annotations:
              summary: "More than 1% of moves take over 100 ms."
              runbook: docs/monitoring.md#picasmovesslow
  - interval: 1m
    input_series:
      - { series: 'picas_commands_total{namespace="production"}', values: 0+10000x40 }
      - { series: 'picas_refusals_total{namespace="production",code="unavailable"}', values: 0+5x20 200+100x19 }
      - { series: 'picas_refusals_total{namespace="production",code="not_your_turn"}', values: 0+900x40 }
      - { series: 'picas_commands_total{namespace="staging"}', values: 0+1000000x40 }
      - { series: 'picas_refusals_total{namespace="staging",code="unavailable"}', values: 0x40 }
    alert_rule_test:
      - { alertname: PicasCommandsFailing, eval_time: 20m }
      - alertname: PicasCommandsFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, namespace: production }
            exp_annotations:
              summary: "More than 0.1% of players' commands get no answer but `unavailable`."
              runbook: docs/monitoring.md#picascommandsfailing
  - interval: 1m
    input_series:
      - { series: 'picas_matches_ended_total{namespace="production",reason="aborted"}', values: 0x24 1x16 }
      - { series: 'picas_matches_ended_total{namespace="production",reason="cracked"}', values: 0+9x40 }
      - { series: 'picas_matches_lost_total{namespace="production"}', values: 0x40 }
      - { series: 'picas_matches_lost_total{namespace="staging"}', values: 0x40 }
    alert_rule_test:
      - { alertname: PicasMatchesLost, eval_time: 20m }
      - alertname: PicasMatchesLost
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, namespace: production }
            exp_annotations:
              summary: "Redis has lost the history of live matches."
              runbook: docs/monitoring.md#picasmatcheslost
  - interval: 1m
    input_series:
      - { series: 'picas_unreadable_total{namespace="production",what="log"}', values: 0x24 1x16 }
      - { series: 'picas_unreadable_total{namespace="production",what="message"}', values: 0+1x40 }
      - { series: 'picas_unreadable_total{namespace="staging",what="log"}', values: 0x40 }
    alert_rule_test:
      - { alertname: PicasUnreadableData, eval_time: 20m }
      - alertname: PicasUnreadableData
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, namespace: production }
            exp_annotations:
              summary: "A match's log or a player's record can't be read."
              runbook: docs/monitoring.md#picasunreadabledata
  - interval: 1m
    input_series:
      - { series: 'picas_refusals_total{namespace="production",code="server_full"}', values: 0x40 }
      - { series: 'picas_http_refusals_total{namespace="production",code="server_full"}', values: 0x20 3+3x19 }
      - { series: 'picas_http_refusals_total{namespace="staging",code="server_full"}', values: 0x40 }
    alert_rule_test:
      - { alertname: PicasPlayersTurnedAway, eval_time: 20m }
      - alertname: PicasPlayersTurnedAway
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, namespace: production }
            exp_annotations:
              summary: "Players are refused because the cluster is full."
              runbook: docs/monitoring.md#picasplayersturnedaway
  - interval: 1m
    input_series:
      - { series: 'picas_http_request_duration_seconds_count{namespace="production",component="lobby"}', values: 0+1000x40 }
      - { series: 'picas_http_refusals_total{namespace="production",code="unavailable",component="lobby"}', values: 0+5x20 150+50x19 }
      - { series: 'picas_http_request_duration_seconds_count{namespace="staging",component="lobby"}', values: 0+100000x40 }
      - { series: 'picas_http_refusals_total{namespace="staging",code="unavailable",component="lobby"}', values: 0x40 }
    alert_rule_test:
      - { alertname: PicasApiFailing, eval_time: 20m }
      - alertname: PicasApiFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, namespace: production }
            exp_annotations:
              summary: "More than 1% of requests to the API are answered 503."
              runbook: docs/monitoring.md#picasapifailing
  - interval: 1m
    input_series:
      - { series: 'picas_results_backlog_age_seconds{namespace="production"}', values: 1x20 60+60x19 }
      - { series: 'picas_results_backlog_age_seconds{namespace="staging"}', values: 1x40 }
    alert_rule_test:
      - { alertname: PicasResultsLate, eval_time: 20m }
      - alertname: PicasResultsLate
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: production }
            exp_annotations:
              summary: "Results have waited over a minute for the database."
              runbook: docs/monitoring.md#picasresultslate
  - interval: 1m
    input_series:
      - { series: 'picas_matches_live{namespace="production"}', values: 1000x40 }
      - { series: 'picas_time_given_back_seconds_total{namespace="production",cause="stall"}', values: 0x9 3000x10 4000+1000x19 }
      - { series: 'picas_matches_live{namespace="staging"}', values: 100000x40 }
      - { series: 'picas_time_given_back_seconds_total{namespace="staging",cause="stall"}', values: 0x40 }
    alert_rule_test:
      - { alertname: PicasTimeGivenBack, eval_time: 20m }
      - alertname: PicasTimeGivenBack
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: production }
            exp_annotations:
              summary: "Faults take more than 1% of the time of matches."
              runbook: docs/monitoring.md#picastimegivenback
  - interval: 1m
    input_series:
      - { series: 'picas_deadline_overdue_seconds_count{namespace="production"}', values: 0+100x40 }
      - { series: 'picas_deadline_overdue_seconds_bucket{namespace="production",le="0.5"}', values: 0+99x20 2030+50x19 }
      - { series: 'picas_deadline_overdue_seconds_count{namespace="staging"}', values: 0+10000x40 }
      - { series: 'picas_deadline_overdue_seconds_bucket{namespace="staging",le="0.5"}', values: 0+10000x40 }
    alert_rule_test:
      - { alertname: PicasDeadlinesOverdue, eval_time: 20m }
      - alertname: PicasDeadlinesOverdue
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: production }
            exp_annotations:
              summary: "More than 5% of time-outs and forfeits are declared over half a second late."
              runbook: docs/monitoring.md#picasdeadlinesoverdue
  - interval: 1m
    input_series:
      - { series: 'picas_sockets{namespace="production",component="presence"}', values: 14000x20 16000x20 }
      - { series: 'picas_sockets_max{namespace="production",component="presence"}', values: 20000x40 }
      - { series: 'picas_matches_live{namespace="production",component="match"}', values: 100x40 }
      - { series: 'picas_matches_max{namespace="production",component="match"}', values: 25000x40 }
      - { series: 'picas_sockets{namespace="staging",component="presence"}', values: 0x40 }
      - { series: 'picas_sockets_max{namespace="staging",component="presence"}', values: 20000x40 }
    alert_rule_test:
      - { alertname: PicasNearlyFull, eval_time: 20m }
      - alertname: PicasNearlyFull
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: production, component: presence }
            exp_annotations:
              summary: "The presence nodes are three quarters full."
              runbook: docs/monitoring.md#picasnearlyfull
  - interval: 1m
    input_series:
      - { series: 'picas_actor_panics_total{namespace="production"}', values: 0x24 1x16 }
      - { series: 'picas_actor_panics_total{namespace="staging"}', values: 0x40 }
    alert_rule_test:
      - { alertname: PicasActorPanicked, eval_time: 20m }
      - alertname: PicasActorPanicked
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: production }
            exp_annotations:
              summary: "A match's actor panicked, and was loaded again from its log."
              runbook: docs/monitoring.md#picasactorpanicked
  # One node lags from 90 s on, and the alert names it within 30 s. Another stalls once for 5 s, and
  # raises no alert.
  - interval: 10s
    input_series:
      - { series: 'picas_node_lagging_seconds_total{namespace="production",node_id="presence-1",instance="a"}', values: 0x9 10+10x20 }
      - { series: 'picas_node_degraded{namespace="production",node_id="presence-1",instance="a"}', values: 0x30 }
      - { series: 'picas_node_lagging_seconds_total{namespace="production",node_id="presence-2",instance="b"}', values: 0x9 5x20 }
      - { series: 'picas_node_degraded{namespace="production",node_id="presence-2",instance="b"}', values: 0x30 }
    alert_rule_test:
      - { alertname: PicasNodeLagging, eval_time: 1m }
      - alertname: PicasNodeLagging
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: production, node_id: presence-1, instance: a }
            exp_annotations:
              summary: "Node presence-1 at a keeps stalling or lagging."
              runbook: docs/monitoring.md#picasnodelagging
  # A node that is degraded at a single scrape raises the alert, which then ends by itself.
  - interval: 10s
    input_series:
      - { series: 'picas_node_lagging_seconds_total{namespace="production",node_id="match-1",instance="a"}', values: 0x9 7x20 }
      - { series: 'picas_node_degraded{namespace="production",node_id="match-1",instance="a"}', values: 0x9 1 0x19 }
    alert_rule_test:
      - { alertname: PicasNodeLagging, eval_time: 1m }
      - alertname: PicasNodeLagging
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: production, node_id: match-1, instance: a }
            exp_annotations:
              summary: "Node match-1 at a keeps stalling or lagging."
              runbook: docs/monitoring.md#picasnodelagging
      - { alertname: PicasNodeLagging, eval_time: 3m }
  # A node that both lags and is degraded has one alert.
  - interval: 10s
    input_series:
      - { series: 'picas_node_lagging_seconds_total{namespace="production",node_id="match-1",instance="a"}', values: 0+10x30 }
      - { series: 'picas_node_degraded{namespace="production",node_id="match-1",instance="a"}', values: 1x30 }
    alert_rule_test:
      - alertname: PicasNodeLagging
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: production, node_id: match-1, instance: a }
            exp_annotations:
              summary: "Node match-1 at a keeps stalling or lagging."
              runbook: docs/monitoring.md#picasnodelagging
  - interval: 1m
    input_series:
      - { series: 'picas_store_full{namespace="production",instance="a"}', values: 0x19 1 0 1x18 }
      - { series: 'picas_store_full{namespace="production",instance="b"}', values: 0x40 }
      - { series: 'picas_store_full{namespace="staging"}', values: 0x40 }
    alert_rule_test:
      - { alertname: PicasStoreFull, eval_time: 20m }
      - alertname: PicasStoreFull
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, namespace: production }
            exp_annotations:
              summary: "Redis is over its memory limit, so no new match starts."
              runbook: docs/monitoring.md#picasstorefull
  - interval: 1m
    input_series:
      - { series: 'picas_database_down{namespace="production",instance="a"}', values: 0x19 1 0 1x18 }
      - { series: 'picas_database_down{namespace="production",instance="b"}', values: 0x40 }
      - { series: 'picas_database_down{namespace="staging"}', values: 0x40 }
    alert_rule_test:
      - { alertname: PicasDatabaseDown, eval_time: 20m }
      - alertname: PicasDatabaseDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, namespace: production }
            exp_annotations:
              summary: "A lobby can't use its database, so logins fail and results wait."
              runbook: docs/monitoring.md#picasdatabasedown
  - interval: 1m
    input_series:
      - { series: 'picas_results_refused{namespace="production",instance="a"}', values: 0x19 2 0 2x18 }
      - { series: 'picas_results_refused{namespace="production",instance="b"}', values: 0x40 }
      - { series: 'picas_results_refused{namespace="staging"}', values: 0x40 }
    alert_rule_test:
      - { alertname: PicasResultsRefused, eval_time: 20m }
      - alertname: PicasResultsRefused
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: production }
            exp_annotations:
              summary: "The database refuses some results, which wait in Redis."
              runbook: docs/monitoring.md#picasresultsrefused
  # A short stall passes, and a long one begins after 20 minutes.
  - interval: 1m
    input_series:
      - { series: 'picas_tournament_stalled_seconds{namespace="production",instance="a"}', values: 0x9 60 120 0x8 60+60x19 }
      - { series: 'picas_tournament_stalled_seconds{namespace="production",instance="b"}', values: 0x40 }
    alert_rule_test:
      - { alertname: PicasTournamentStalled, eval_time: 12m }
      - { alertname: PicasTournamentStalled, eval_time: 20m }
      - alertname: PicasTournamentStalled
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: production }
            exp_annotations:
              summary: "A tournament has stopped pairing, and its players are waiting."
              runbook: docs/monitoring.md#picastournamentstalled
  # Some webhooks fail from the start, and all do from the twentieth minute.
  - interval: 1m
    input_series:
      - { series: 'picas_webhooks_total{namespace="production",result="failed"}', values: 0+1x40 }
      - { series: 'picas_webhooks_total{namespace="production",result="delivered"}', values: 0+5x20 100x20 }
    alert_rule_test:
      - { alertname: PicasWebhooksFailing, eval_time: 25m }
      - alertname: PicasWebhooksFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: ticket, namespace: production }
            exp_annotations:
              summary: "The webhook's receiver takes nothing, so results are waiting for it."
              runbook: docs/monitoring.md#picaswebhooksfailing
  # The last presence pod is gone, and with it its series.
  - interval: 1m
    input_series:
      - { series: 'picas_ready{namespace="production",component="lobby"}', values: 1x40 }
      - { series: 'picas_ready{namespace="production",component="match"}', values: 1x40 }
      - { series: 'picas_ready{namespace="production",component="presence"}', values: 1x20 stale }
      - { series: 'picas_ready{namespace="staging",component="lobby"}', values: 1x40 }
      - { series: 'picas_ready{namespace="staging",component="match"}', values: 1x40 }
      - { series: 'picas_ready{namespace="staging",component="presence"}', values: 1x40 }
    alert_rule_test:
      - { alertname: PicasServiceDown, eval_time: 20m }
      - alertname: PicasServiceDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, namespace: production, component: presence }
            exp_annotations:
              summary: "No presence node is ready."
              runbook: docs/monitoring.md#picasservicedown
  # Under Compose there is no namespace.
  - interval: 1m
    input_series:
      - { series: 'picas_ready{component="lobby"}', values: 1x20 0x20 }
      - { series: 'picas_ready{component="match"}', values: 1x40 }
      - { series: 'picas_ready{component="presence"}', values: 1x40 }
    alert_rule_test:
      - { alertname: PicasServiceDown, eval_time: 20m }
      - alertname: PicasServiceDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, component: lobby }
            exp_annotations:
              summary: "No lobby node is ready."
              runbook: docs/monitoring.md#picasservicedown
  # Every node of one namespace is gone.
  - interval: 1m
    input_series:
      - { series: 'picas_ready{namespace="production",component="lobby"}', values: 1x20 stale }
      - { series: 'picas_ready{namespace="staging",component="lobby"}', values: 1x40 }
    alert_rule_test:
      - { alertname: PicasAbsent, eval_time: 20m }
      - alertname: PicasAbsent
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, namespace: production }
            exp_annotations:
              summary: "Prometheus can reach no node of Picas."
              runbook: docs/monitoring.md#picasabsent
  # An installation has never been scraped.
  - interval: 1m
    input_series:
      - { series: 'namespace:picas:expected{namespace="production"}', values: 1x40 }
      - { series: 'namespace:picas:expected{namespace="staging"}', values: 1x40 }
      - { series: 'picas_ready{namespace="staging",component="lobby"}', values: 1x40 }
    alert_rule_test:
      - alertname: PicasAbsent
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page, namespace: production }
            exp_annotations:
              summary: "Prometheus can reach no node of Picas."
              runbook: docs/monitoring.md#picasabsent
  # An installation that is removed, with its rules, raises no alert.
  - interval: 1m
    input_series:
      - { series: 'namespace:picas:expected{namespace="production"}', values: 1x40 }
      - { series: 'namespace:picas:expected{namespace="staging"}', values: 1x20 stale }
      - { series: 'picas_ready{namespace="production",component="lobby"}', values: 1x40 }
      - { series: 'picas_ready{namespace="staging",component="lobby"}', values: 1x20 stale }
    alert_rule_test:
      - { alertname: PicasAbsent, eval_time: 20m }
      - { alertname: PicasAbsent, eval_time: 30m }
  # Nothing has ever been scraped.
  - interval: 1m
    alert_rule_test:
      - alertname: PicasAbsent
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations:
              summary: "Prometheus can reach no node of Picas."
              runbook: docs/monitoring.md#picasabsent
  # Every node is gone under Compose.
  - interval: 1m
    input_series:
      - { series: 'picas_ready{component="lobby"}', values: 1x20 stale }
    alert_rule_test:
      - { alertname: PicasAbsent, eval_time: 20m }
      - alertname: PicasAbsent
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations:
              summary: "Prometheus can reach no node of Picas."
              runbook: docs/monitoring.md#picasabsent
