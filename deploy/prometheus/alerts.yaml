# Every alert is evaluated for each namespace apart. After a change, run k8s/copy-alerts.
groups:
  - name: picas
    rules:
      # `absent` cannot tell which namespace is missing, so this compares the namespaces that have nodes
      # with those that should. On Kubernetes each installation records its own namespace. Elsewhere
      # they are those seen in the last day, and if there were none, any node will do.
      - alert: PicasAbsent
        expr: |
          (
            group by (namespace) (namespace:picas:expected)
            or on () group by (namespace) (last_over_time(picas_ready[1d]))
            or on () vector(1)
          )
          unless on (namespace) picas_ready
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "Prometheus can reach no node of Picas."
          runbook: docs/monitoring.md#picasabsent
      - alert: PicasServiceDown
        expr: |
          label_replace(
            group by (namespace) (picas_ready) unless on (namespace) picas_ready{component="lobby"} == 1,
            "component", "lobby", "", "")
          or label_replace(
            group by (namespace) (picas_ready) unless on (namespace) picas_ready{component="match"} == 1,
            "component", "match", "", "")
          or label_replace(
            group by (namespace) (picas_ready) unless on (namespace) picas_ready{component="presence"} == 1,
            "component", "presence", "", "")
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "No {{ $labels.component }} node is ready."
          runbook: docs/monitoring.md#picasservicedown
      - alert: PicasMatchesUnattended
        expr: |
          sum by (namespace) (picas_shards_owned) < max by (namespace) (picas_cluster_shards)
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "Some shards have no owner, so their matches stand still."
          runbook: docs/monitoring.md#picasmatchesunattended
      - alert: PicasMovesSlow
        expr: |
          sum by (namespace) (rate(picas_move_duration_seconds_bucket{le="0.1"}[2m]))
          < 0.99 * sum by (namespace) (rate(picas_move_duration_seconds_count[2m]))
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "More than 1% of moves take over 100 ms."
          runbook: docs/monitoring.md#picasmovesslow
      - alert: PicasCommandsFailing
        expr: |
          sum by (namespace) (rate(picas_refusals_total{code="unavailable"}[2m]))
          > 0.001 * sum by (namespace) (rate(picas_commands_total[2m]))
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "More than 0.1% of players' commands get no answer but `unavailable`."
          runbook: docs/monitoring.md#picascommandsfailing
      - alert: PicasMatchesLost
        expr: |
          sum by (namespace) (increase(picas_matches_ended_total{reason="aborted"}[15m])) > 0
          or sum by (namespace) (increase(picas_matches_lost_total[15m])) > 0
        labels: { severity: page }
        annotations:
          summary: "Redis has lost the history of live matches."
          runbook: docs/monitoring.md#picasmatcheslost
      - alert: PicasUnreadableData
        expr: |
          sum by (namespace) (increase(picas_unreadable_total{what=~"log|record"}[15m])) > 0
        labels: { severity: page }
        annotations:
          summary: "A match's log or a player's record can't be read."
          runbook: docs/monitoring.md#picasunreadabledata
      - alert: PicasPlayersTurnedAway
        expr: |
          sum by (namespace) (rate(picas_refusals_total{code="server_full"}[2m])) > 0
          or sum by (namespace) (rate(picas_http_refusals_total{code="server_full"}[2m])) > 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "Players are refused because the cluster is full."
          runbook: docs/monitoring.md#picasplayersturnedaway
      - alert: PicasStoreFull
        expr: |
          max by (namespace) (picas_store_full) == 1
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "Redis is over its memory limit, so no new match starts."
          runbook: docs/monitoring.md#picasstorefull
      - alert: PicasDatabaseDown
        expr: |
          max by (namespace) (picas_database_down) == 1
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "A lobby can't use its database, so logins fail and results wait."
          runbook: docs/monitoring.md#picasdatabasedown
      - alert: PicasApiFailing
        expr: |
          sum by (namespace) (rate(picas_http_refusals_total{code="unavailable",component="lobby"}[2m]))
          > 0.01 * sum by (namespace) (rate(picas_http_request_duration_seconds_count[2m]))
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "More than 1% of requests to the API are answered 503."
          runbook: docs/monitoring.md#picasapifailing
      - alert: PicasResultsLate
        expr: |
          max by (namespace) (picas_results_backlog_age_seconds) > 60
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "Results have waited over a minute for the database."
          runbook: docs/monitoring.md#picasresultslate
      - alert: PicasResultsRefused
        expr: |
          max by (namespace) (picas_results_refused) > 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "The database refuses some results, which wait in Redis."
          runbook: docs/monitoring.md#picasresultsrefused
      - alert: PicasTournamentStalled
        expr: |
          max by (namespace) (picas_tournament_stalled_seconds) > 60
        for: 4m
        labels: { severity: ticket }
        annotations:
          summary: "A tournament has stopped pairing, and its players are waiting."
          runbook: docs/monitoring.md#picastournamentstalled
      - alert: PicasWebhooksFailing
        expr: |
          sum by (namespace) (rate(picas_webhooks_total{result="failed"}[5m])) > 0
          unless sum by (namespace) (rate(picas_webhooks_total{result="delivered"}[5m])) > 0
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "The webhook's receiver takes nothing, so results are waiting for it."
          runbook: docs/monitoring.md#picaswebhooksfailing
      - alert: PicasTimeGivenBack
        expr: |
          sum by (namespace) (rate(picas_time_given_back_seconds_total[2m]))
          > 0.01 * sum by (namespace) (picas_matches_live)
        for: 6m
        labels: { severity: ticket }
        annotations:
          summary: "Faults take more than 1% of the time of matches."
          runbook: docs/monitoring.md#picastimegivenback
      - alert: PicasDeadlinesOverdue
        expr: |
          sum by (namespace) (rate(picas_deadline_overdue_seconds_bucket{le="0.5"}[2m]))
          < 0.95 * sum by (namespace) (rate(picas_deadline_overdue_seconds_count[2m]))
        for: 6m
        labels: { severity: ticket }
        annotations:
          summary: "More than 5% of time-outs and forfeits are declared over half a second late."
          runbook: docs/monitoring.md#picasdeadlinesoverdue
      # Both conditions cover the last minute, so a node that lags on and off alerts once.
      - alert: PicasNodeLagging
        expr: |
          rate(picas_node_lagging_seconds_total[1m]) > 0.25
          or max_over_time(picas_node_degraded[1m]) == 1
        labels: { severity: ticket }
        annotations:
          summary: "Node {{ $labels.node_id }} at {{ $labels.instance }} keeps stalling or lagging."
          runbook: docs/monitoring.md#picasnodelagging
      - alert: PicasNearlyFull
        expr: |
          sum by (namespace, component) (picas_sockets)
          > 0.75 * sum by (namespace, component) (picas_sockets_max)
          or sum by (namespace, component) (picas_matches_live)
          > 0.75 * sum by (namespace, component) (picas_matches_max)
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "The {{ $labels.component }} nodes are three quarters full."
          runbook: docs/monitoring.md#picasnearlyfull
      - alert: PicasActorPanicked
        expr: |
          sum by (namespace) (increase(picas_actor_panics_total[15m])) > 0
        labels: { severity: ticket }
        annotations:
          summary: "A match's actor panicked, and was loaded again from its log."
          runbook: docs/monitoring.md#picasactorpanicked
