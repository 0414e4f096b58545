# `page` wakes someone, and `ticket` waits for working hours. Rules about a provider or money look at live mode only.
groups:
  - name: tillbook.reachability
    rules:
      - alert: TillbookDown
        expr: max by (job) (up{job=~"tillbook.*"}) == 0 or absent(up{job=~"tillbook.*"})
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "No web server answers."
          runbook: docs/runbook.md#tillbookdown
      - alert: TillbookWebServerDown
        expr: up{job=~"tillbook.*"} == 0 and on (job) up == 1
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The web server {{ $labels.instance }} does not answer. Others do."
          runbook: docs/runbook.md#tillbookwebserverdown
      - alert: TillbookPostgresDown
        expr: min by (job) (tillbook_store_up{store="postgresql"}) == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "A web server cannot read from PostgreSQL."
          runbook: docs/runbook.md#tillbookpostgresdown
      - alert: TillbookRedisDown
        expr: min by (job) (tillbook_store_up{store="redis"}) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "A web server cannot reach Redis. If the workers cannot either, no payment moves."
          runbook: docs/runbook.md#tillbookredisdown
      - alert: TillbookGaugesMissing
        expr: |
          max by (job, reading) (tillbook_reading_ok) == 0
          and on (job) tillbook_store_up{store="postgresql"} == 1
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "The query for the {{ $labels.reading }} gauges fails, so their alerts cannot fire."
          runbook: docs/runbook.md#tillbookgaugesmissing

  - name: tillbook.api
    rules:
      # The objective is 99.99% over 30 days, so the budget is 0.0001 of all answers. The long window shows that enough
      # of it is gone, and the short one that it is still going. On a quiet shop one error exceeds any such ratio,
      # so a page also takes five of them.
      - alert: TillbookApiBudgetBurnsFast
        expr: |
          (
            job:tillbook_api_errors:ratio_rate1h > 14.4 * 0.0001 and job:tillbook_api_errors:ratio_rate5m > 14.4 * 0.0001
            or job:tillbook_api_errors:ratio_rate6h > 6 * 0.0001 and job:tillbook_api_errors:ratio_rate30m > 6 * 0.0001
          )
          and on (job) increase(tillbook_api_outcomes_total{outcome="error"}[1h]) >= 5
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of API answers are errors. The objective allows 0.01%."
          runbook: docs/runbook.md#tillbookapibudgetburnsfast
      - alert: TillbookApiBudgetBurnsSlowly
        expr: |
          job:tillbook_api_errors:ratio_rate1d > 3 * 0.0001 and job:tillbook_api_errors:ratio_rate2h > 3 * 0.0001
          or job:tillbook_api_errors:ratio_rate3d > 0.0001 and job:tillbook_api_errors:ratio_rate6h > 0.0001
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $value | humanizePercentage }} of API answers are errors, which will use up the month's budget."
          runbook: docs/runbook.md#tillbookapibudgetburnsslowly
      - alert: TillbookApiSlow
        expr: histogram_quantile(0.99, sum by (job, le) (job:tillbook_api_duration_seconds_bucket:rate5m)) > 0.5
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "One API answer in a hundred takes over {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#tillbookapislow

  - name: tillbook.providers
    rules:
      # Of more than ten calls in five minutes. A declined card is an answer.
      - alert: TillbookProviderFailing
        expr: |
          sum by (job, provider) (job:tillbook_provider_calls:rate5m{mode="live", result!~"answered|refused|throttled"})
          / (sum by (job, provider) (job:tillbook_provider_calls:rate5m{mode="live"}) > 10 / 300) > 0.1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls to {{ $labels.provider }} fail."
          runbook: docs/runbook.md#tillbookproviderfailing
      - alert: TillbookProviderThrottling
        expr: |
          sum by (job, provider) (job:tillbook_provider_calls:rate5m{mode="live", result="throttled"})
          / sum by (job, provider) (job:tillbook_provider_calls:rate5m{mode="live"}) > 0.05
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.provider }} throttles {{ $value | humanizePercentage }} of our calls."
          runbook: docs/runbook.md#tillbookproviderthrottling
      - alert: TillbookProviderSlow
        expr: |
          histogram_quantile(
            0.95, sum by (job, provider, le) (job:tillbook_provider_call_duration_seconds_bucket:rate5m{mode="live"})
          ) > 5
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "One call in twenty to {{ $labels.provider }} takes over {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#tillbookproviderslow
      - alert: TillbookSendingPaused
        expr: max by (job, provider) (tillbook_paused_accounts{mode="live"}) > 0
        for: 15m
        labels: {severity: page}
        annotations:
          summary: "Nothing has been sent to {{ $labels.provider }} since the database was restored."
          runbook: docs/runbook.md#tillbooksendingpaused
      - alert: TillbookWebhookSignaturesFail
        expr: |
          max by (job, provider) (increase(tillbook_webhooks_refused_total{mode="live", cause="signature"}[15m])) >= 10
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Webhooks for a {{ $labels.provider }} account are refused for their signature."
          runbook: docs/runbook.md#tillbookwebhooksignaturesfail
      - alert: TillbookWebhooksLate
        expr: |
          histogram_quantile(
            0.9, sum by (job, provider, le) (job:tillbook_webhook_arrival_lag_seconds_bucket:rate5m{mode="live"})
          ) > 300
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "One webhook in ten from {{ $labels.provider }} arrives over {{ $value | humanizeDuration }} late."
          runbook: docs/runbook.md#tillbookwebhookslate

  - name: tillbook.payments
    rules:
      - alert: TillbookUnknownOutcomesPileUp
        expr: sum by (job, provider) (max without (instance) (tillbook_unknown_operations{mode="live"})) >= 25
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $value }} operations at {{ $labels.provider }} have an unknown outcome."
          runbook: docs/runbook.md#tillbookunknownoutcomespileup
      - alert: TillbookUnknownOutcomeLingers
        expr: max by (job, provider, kind) (tillbook_unknown_operations_oldest_seconds{mode="live"}) > 30 * 60
        labels: {severity: ticket}
        annotations:
          summary: "An operation ({{ $labels.kind }}) sent to {{ $labels.provider }} {{ $value | humanizeDuration }} ago has no outcome."
          runbook: docs/runbook.md#tillbookunknownoutcomelingers
      # Every shop has its own usual rate, so this compares with the median of the last day.
      - alert: TillbookAuthorizationRateDropped
        expr: |
          job:tillbook_operation_success:ratio_rate30m{mode="live", kind="authorize"}
          < 0.75 * quantile_over_time(0.5, job:tillbook_operation_success:ratio_rate30m[1d])
          and sum without (status) (job:tillbook_operations_finished:increase30m) >= 50
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of authorizations at {{ $labels.provider }} succeed."
          runbook: docs/runbook.md#tillbookauthorizationratedropped
      - alert: TillbookCapturesFail
        expr: |
          job:tillbook_operation_success:ratio_rate30m{mode="live", kind="capture"} < 0.98
          and ignoring (status) job:tillbook_operations_finished:increase30m{status="failed"} >= 3
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of captures at {{ $labels.provider }} succeed."
          runbook: docs/runbook.md#tillbookcapturesfail
      - alert: TillbookRefundsFail
        expr: |
          job:tillbook_operation_success:ratio_rate30m{mode="live", kind="refund"} < 0.95
          and ignoring (status) job:tillbook_operations_finished:increase30m{status="failed"} >= 3
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of refunds at {{ $labels.provider }} succeed."
          runbook: docs/runbook.md#tillbookrefundsfail
      - alert: TillbookRefundReservedTooLong
        expr: max by (job, provider) (tillbook_reserved_refunds_oldest_seconds{mode="live"}) > 10 * 86400
        labels: {severity: ticket}
        annotations:
          summary: "A refund at {{ $labels.provider }} has been reserved for {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#tillbookrefundreservedtoolong

  - name: tillbook.work
    rules:
      - alert: TillbookPaymentWorkStalled
        expr: max by (job, lane) (tillbook_outbox_oldest_wait_seconds{lane=~"calls|receipts|events"}) > 60
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "A job in the {{ $labels.lane }} lane has waited for {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#tillbookpaymentworkstalled
      # The rule above pages for the other lanes, whatever the cause.
      - alert: TillbookWorkUnattended
        expr: max by (job, lane) (tillbook_outbox_unattended_seconds{lane!~"calls|receipts|events"}) > 60
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "No worker has taken a job in the {{ $labels.lane }} lane for {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#tillbookworkunattended
      - alert: TillbookBackgroundWorkStalled
        expr: |
          max by (job, lane) (
            tillbook_outbox_oldest_wait_seconds{lane=~"deliveries|alerts"} > 15 * 60
            or tillbook_outbox_oldest_wait_seconds{lane!~"calls|receipts|events"} > 2 * 3600
          )
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "A job in the {{ $labels.lane }} lane has waited for {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#tillbookbackgroundworkstalled
      - alert: TillbookJobsParked
        expr: max by (job, lane) (tillbook_outbox_parked_jobs) > 0
        labels: {severity: ticket}
        annotations:
          summary: "Jobs in the {{ $labels.lane }} lane kept failing, and are parked."
          runbook: docs/runbook.md#tillbookjobsparked

  - name: tillbook.books
    rules:
      - alert: TillbookJournalRejected
        expr: max by (job, cause) (increase(tillbook_journals_rejected_total[15m])) > 0
        labels: {severity: page}
        annotations:
          summary: "The ledger rejected a journal ({{ $labels.cause }})."
          runbook: docs/runbook.md#tillbookjournalrejected
      - alert: TillbookLedgerNotSealed
        expr: max by (job) (tillbook_unsealed_journals_oldest_seconds) > 10 * 60
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "A journal has been outside the hash chain for {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#tillbookledgernotsealed
      - alert: TillbookDiscrepancyWaits
        expr: |
          max by (job, provider, risk) (
            tillbook_open_discrepancies_oldest_seconds{mode="live", risk="high"} > 86400
            or tillbook_open_discrepancies_oldest_seconds{mode="live"} > 7 * 86400
          )
        labels: {severity: ticket}
        annotations:
          summary: "A {{ $labels.risk }}-risk discrepancy at {{ $labels.provider }} has been open for {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#tillbookdiscrepancywaits
      - alert: TillbookReconciliationOverdue
        expr: max by (job, provider) (tillbook_reconciliation_age_seconds{mode="live"}) > 27 * 3600
        labels: {severity: ticket}
        annotations:
          summary: "An account at {{ $labels.provider }} has not been reconciled for {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#tillbookreconciliationoverdue
      - alert: TillbookSettlementRateLow
        expr: |
          job:tillbook_settlement:ratio{mode="live"} < 0.95
          and max without (instance) (tillbook_settlement_sample_due) >= 20
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of the {{ $labels.kind }}s due are in a report of {{ $labels.provider }}."
          runbook: docs/runbook.md#tillbooksettlementratelow
      - alert: TillbookPayoutLate
        expr: max by (job, provider, currency) (tillbook_payouts_in_transit_oldest_seconds{mode="live"}) > 10 * 86400
        labels: {severity: ticket}
        annotations:
          summary: "A payout in {{ $labels.currency }} from {{ $labels.provider }} is not in the bank after {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#tillbookpayoutlate
