# promtool test rules deploy/monitoring/rules.test.yml
# Each check lists every alert that fires at that moment, so it also shows that the others are quiet.
rule_files: [recording.rules.yml, alerts.rules.yml]
evaluation_interval: 1m

tests:
  - name: Errors within the budget are quiet
    interval: 1m
    input_series:
      - &up {series: 'up{job="tillbook", instance="a"}', values: 1x300}
      - series: 'tillbook_api_outcomes_total{job="tillbook", outcome="ok"}'
        values: 0+20000x90
      - series: 'tillbook_api_outcomes_total{job="tillbook", outcome="error"}'
        values: 0+1x90
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 90m, exp_samples: []}

  - name: An outage pages within minutes, once for two web servers, and stops paging soon after it ends
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_api_outcomes_total{job="tillbook", instance="a", outcome="ok"}'
        values: 0+3000x140
      - series: 'tillbook_api_outcomes_total{job="tillbook", instance="a", outcome="error"}'
        values: 0x89 300+300x9 3000x40
      - series: 'tillbook_api_outcomes_total{job="tillbook", instance="b", outcome="ok"}'
        values: 0+3000x140
      - series: 'tillbook_api_outcomes_total{job="tillbook", instance="b", outcome="error"}'
        values: 0x89 300+300x9 3000x40
    promql_expr_test:
      - {expr: *firing, eval_time: 89m, exp_samples: []}
      - expr: *firing
        eval_time: 94m
        exp_samples:
          - {labels: '{alertname="TillbookApiBudgetBurnsFast"}', value: 1}
      - expr: *firing
        eval_time: 138m
        exp_samples:
          - {labels: '{alertname="TillbookApiBudgetBurnsSlowly"}', value: 1}

  - name: Eight times the budget pages through the six-hour window
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_api_outcomes_total{job="tillbook", outcome="ok"}'
        values: 0+10000x40
      - series: 'tillbook_api_outcomes_total{job="tillbook", outcome="error"}'
        values: 0+8x40
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="TillbookApiBudgetBurnsFast"}', value: 1}
          - {labels: '{alertname="TillbookApiBudgetBurnsSlowly"}', value: 1}

  - name: Twice the budget is a ticket and no page
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_api_outcomes_total{job="tillbook", outcome="ok"}'
        values: 0+10000x40
      - series: 'tillbook_api_outcomes_total{job="tillbook", outcome="error"}'
        values: 0+2x40
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="TillbookApiBudgetBurnsSlowly"}', value: 1}

  - name: One error on a quiet shop wakes nobody
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_api_outcomes_total{job="tillbook", outcome="ok"}'
        values: 0+1x40
      - series: 'tillbook_api_outcomes_total{job="tillbook", outcome="error"}'
        values: 0x9 1x30
    promql_expr_test:
      - {expr: *firing, eval_time: 13m, exp_samples: []}
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="TillbookApiBudgetBurnsSlowly"}', value: 1}

  - name: An emptied Redis is no burst of errors
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_api_outcomes_total{job="tillbook", outcome="ok"}'
        values: 900000+3000x10 0+3000x20
      - series: 'tillbook_api_outcomes_total{job="tillbook", outcome="error"}'
        values: 50x10 0x20
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - {expr: *firing, eval_time: 30m, exp_samples: []}

  - name: A slow API
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_api_duration_seconds_bucket{job="tillbook", le="0.5"}'
        values: 0+95x20
      - series: 'tillbook_api_duration_seconds_bucket{job="tillbook", le="1.0"}'
        values: 0+100x20
      - series: 'tillbook_api_duration_seconds_bucket{job="tillbook", le="+Inf"}'
        values: 0+100x20
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: []}
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="TillbookApiSlow"}', value: 1}

  - name: One web server goes, and then the other
    interval: 1m
    input_series:
      - series: 'up{job="tillbook", instance="a"}'
        values: 1x9 0x10
      - series: 'up{job="tillbook", instance="b"}'
        values: 0x20
    promql_expr_test:
      - {expr: *firing, eval_time: 2m, exp_samples: []}
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="TillbookWebServerDown"}', value: 1}
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="TillbookDown"}', value: 1}

  - name: Nothing is scraped at all
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="TillbookDown"}', value: 1}

  - name: PostgreSQL away is one alert, and not one for each gauge
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_store_up{job="tillbook", store="postgresql"}'
        values: 0x15 1x15
      - series: 'tillbook_reading_ok{job="tillbook", reading="jobs"}'
        values: 0x30
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="TillbookPostgresDown"}', value: 1}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="TillbookGaugesMissing"}', value: 1}

  - name: Redis restarts, and later stays away
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_store_up{job="tillbook", store="redis"}'
        values: 1 0 1 1 0x5
    promql_expr_test:
      - {expr: *firing, eval_time: 2m, exp_samples: []}
      - expr: *firing
        eval_time: 7m
        exp_samples:
          - {labels: '{alertname="TillbookRedisDown"}', value: 1}

  - name: Refusals and test accounts are no outage
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_provider_calls_total{job="tillbook", provider="stripe", mode="live", result="refused"}'
        values: 0+50x20
      - series: 'tillbook_provider_calls_total{job="tillbook", provider="stripe", mode="live", result="unknown"}'
        values: 0+1x20
      - series: 'tillbook_provider_calls_total{job="tillbook", provider="stripe", mode="test", result="unknown"}'
        values: 0+500x20
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: []}

  - name: A provider in trouble
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_provider_calls_total{job="tillbook", provider="stripe", mode="live", result="answered"}'
        values: 0+70x20
      - series: 'tillbook_provider_calls_total{job="tillbook", provider="stripe", mode="live", result="unknown"}'
        values: 0+20x20
      - series: 'tillbook_provider_calls_total{job="tillbook", provider="stripe", mode="live", result="throttled"}'
        values: 0+10x20
      - series: 'tillbook_provider_call_duration_seconds_bucket{job="tillbook", provider="stripe", mode="live", le="5.0"}'
        values: 0+80x20
      - series: 'tillbook_provider_call_duration_seconds_bucket{job="tillbook", provider="stripe", mode="live", le="10.0"}'
        values: 0+100x20
      - series: 'tillbook_provider_call_duration_seconds_bucket{job="tillbook", provider="stripe", mode="live", le="+Inf"}'
        values: 0+100x20
    promql_expr_test:
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="TillbookProviderFailing"}', value: 1}
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TillbookProviderFailing"}', value: 1}
          - {labels: '{alertname="TillbookProviderSlow"}', value: 1}
          - {labels: '{alertname="TillbookProviderThrottling"}', value: 1}
    alert_rule_test:
      - alertname: TillbookProviderFailing
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: tillbook, provider: stripe, severity: page}
            exp_annotations:
              summary: 20% of the calls to stripe fail.
              runbook: docs/runbook.md#tillbookproviderfailing

  - name: Sending stays paused after a restore
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_paused_accounts{job="tillbook", provider="stripe", mode="live"}'
        values: 1x20
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="TillbookSendingPaused"}', value: 1}

  - name: Webhooks are refused and late
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_webhooks_refused_total{job="tillbook", provider="stripe", mode="live", cause="signature"}'
        values: 0+2x20
      - series: 'tillbook_webhook_arrival_lag_seconds_bucket{job="tillbook", provider="stripe", mode="live", le="300.0"}'
        values: 0+5x20
      - series: 'tillbook_webhook_arrival_lag_seconds_bucket{job="tillbook", provider="stripe", mode="live", le="1800.0"}'
        values: 0+10x20
      - series: 'tillbook_webhook_arrival_lag_seconds_bucket{job="tillbook", provider="stripe", mode="live", le="+Inf"}'
        values: 0+10x20
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TillbookWebhookSignaturesFail"}', value: 1}
          - {labels: '{alertname="TillbookWebhooksLate"}', value: 1}

  - name: Unknown outcomes are not counted once for each web server
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_unknown_operations{job="tillbook", instance="a", provider="stripe", mode="live", kind="capture"}'
        values: 15x10 30x30
      - series: 'tillbook_unknown_operations{job="tillbook", instance="b", provider="stripe", mode="live", kind="capture"}'
        values: 15x10 30x30
      - series: 'tillbook_unknown_operations_oldest_seconds{job="tillbook", provider="stripe", mode="live", kind="capture"}'
        values: 0+60x40
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TillbookUnknownOutcomesPileUp"}', value: 1}
      - expr: *firing
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="TillbookUnknownOutcomeLingers"}', value: 1}
          - {labels: '{alertname="TillbookUnknownOutcomesPileUp"}', value: 1}

  - name: A low rate of authorizations is quiet while it is the usual one
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_operations_total{job="tillbook", provider="stripe", mode="live", kind="authorize", status="succeeded"}'
        values: 0+6x80 482+2x39
      - series: 'tillbook_operations_total{job="tillbook", provider="stripe", mode="live", kind="authorize", status="failed"}'
        values: 0+4x80 328+8x39
    promql_expr_test:
      - {expr: *firing, eval_time: 80m, exp_samples: []}
      - expr: *firing
        eval_time: 115m
        exp_samples:
          - {labels: '{alertname="TillbookAuthorizationRateDropped"}', value: 1}

  - name: Many good authorizations hide no failing captures or refunds
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_operations_total{job="tillbook", provider="stripe", mode="live", kind="authorize", status="succeeded"}'
        values: 0+9000x30
      - series: 'tillbook_operations_total{job="tillbook", provider="stripe", mode="live", kind="capture", status="succeeded"}'
        values: 0+9x30
      - series: 'tillbook_operations_total{job="tillbook", provider="stripe", mode="live", kind="capture", status="failed"}'
        values: 0+1x30
      - series: 'tillbook_operations_total{job="tillbook", provider="stripe", mode="live", kind="refund", status="succeeded"}'
        values: 0+1x30
      - series: 'tillbook_operations_total{job="tillbook", provider="stripe", mode="live", kind="refund", status="failed"}'
        values: 0 1x14 2+1x15
    promql_expr_test:
      - expr: *firing
        eval_time: 14m
        exp_samples:
          - {labels: '{alertname="TillbookCapturesFail"}', value: 1}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="TillbookCapturesFail"}', value: 1}
          - {labels: '{alertname="TillbookRefundsFail"}', value: 1}

  - name: The workers stop
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_outbox_oldest_wait_seconds{job="tillbook", lane="calls"}'
        values: 0+60x30
      - series: 'tillbook_outbox_oldest_wait_seconds{job="tillbook", lane="deliveries"}'
        values: 0+60x30
      - series: 'tillbook_outbox_oldest_wait_seconds{job="tillbook", lane="reconciliation"}'
        values: 0+60x30
      - series: 'tillbook_unsealed_journals_oldest_seconds{job="tillbook"}'
        values: 0+60x30
    promql_expr_test:
      - {expr: *firing, eval_time: 2m, exp_samples: []}
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="TillbookPaymentWorkStalled"}', value: 1}
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="TillbookBackgroundWorkStalled"}', value: 1}
          - {labels: '{alertname="TillbookLedgerNotSealed"}', value: 1}
          - {labels: '{alertname="TillbookPaymentWorkStalled"}', value: 1}

  - name: Deliveries that no worker takes page, and imports that wait behind a running one do not
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_outbox_unattended_seconds{job="tillbook", lane="deliveries"}'
        values: 0+60x10
      - series: 'tillbook_outbox_unattended_seconds{job="tillbook", lane="reports"}'
        values: 0x10
      - series: 'tillbook_outbox_oldest_wait_seconds{job="tillbook", lane="reports"}'
        values: 0+60x10
    promql_expr_test:
      - {expr: *firing, eval_time: 2m, exp_samples: []}
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="TillbookWorkUnattended"}', value: 1}

  - name: One rejected journal pages, and its job is parked
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_journals_rejected_total{job="tillbook", cause="constraint"}'
        values: 0x4 1x25
      - series: 'tillbook_outbox_parked_jobs{job="tillbook", lane="calls"}'
        values: 0x9 1x20
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="TillbookJournalRejected"}', value: 1}
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="TillbookJobsParked"}', value: 1}

  - name: Things that have waited too long
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_open_discrepancies_oldest_seconds{job="tillbook", provider="stripe", mode="live", risk="high"}'
        values: 86100+60x10
      - series: 'tillbook_open_discrepancies_oldest_seconds{job="tillbook", provider="stripe", mode="live", risk="low"}'
        values: 200000+60x10
      - series: 'tillbook_reconciliation_age_seconds{job="tillbook", provider="stripe", mode="live"}'
        values: 96900+60x10
      - series: 'tillbook_reserved_refunds_oldest_seconds{job="tillbook", provider="stripe", mode="live", currency="EUR"}'
        values: 863700+60x10
      - series: 'tillbook_payouts_in_transit_oldest_seconds{job="tillbook", provider="stripe", mode="live", currency="EUR"}'
        values: 863700+60x10
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="TillbookDiscrepancyWaits"}', value: 1}
          - {labels: '{alertname="TillbookPayoutLate"}', value: 1}
          - {labels: '{alertname="TillbookReconciliationOverdue"}', value: 1}
          - {labels: '{alertname="TillbookRefundReservedTooLong"}', value: 1}

  - name: A low rate of settlement needs a sample worth the name
    interval: 1m
    input_series:
      - *up
      - series: 'tillbook_settlement_sample_due{job="tillbook", provider="stripe", mode="live", kind="capture"}'
        values: 200x65
      - series: 'tillbook_settlement_sample_settled{job="tillbook", provider="stripe", mode="live", kind="capture"}'
        values: 150x65
      - series: 'tillbook_settlement_sample_due{job="tillbook", provider="stripe", mode="live", kind="refund"}'
        values: 2x65
      - series: 'tillbook_settlement_sample_settled{job="tillbook", provider="stripe", mode="live", kind="refund"}'
        values: 1x65
    promql_expr_test:
      - {expr: *firing, eval_time: 30m, exp_samples: []}
      - expr: *firing
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="TillbookSettlementRateLow"}', value: 1}
