# For `promtool test rules`. The instance "well" must raise nothing.
rule_files: [../../docker/prometheus/alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="metaphorist", instance="well"}', values: 1x20}
      - {series: 'up{job="metaphorist", instance="gone"}', values: 1 0x19}
      - {series: 'metaphorist_ready{job="metaphorist", instance="well"}', values: 1x20}
      - {series: 'metaphorist_ready{job="metaphorist", instance="stuck"}', values: 1 0x19}
      - {series: 'metaphorist_requests_total{instance="well", route="/detect", status="200"}', values: 0+100x20}
      - {series: 'metaphorist_requests_total{instance="well", route="/detect", status="429"}', values: 0+1x20}
      - {series: 'metaphorist_requests_total{instance="well", route="/detect", status="500"}', values: 0x20}
      - {series: 'metaphorist_requests_total{instance="busy", route="/detect", status="200"}', values: 0+100x20}
      - {series: 'metaphorist_requests_total{instance="busy", route="/detect", status="429"}', values: 0+10x20}
      - {series: 'metaphorist_requests_total{instance="faulty", route="/detect", status="500"}', values: 0x12 1x7}
      - {series: 'metaphorist_stage_duration_seconds_bucket{instance="well", stage="queue", le="1.0"}', values: 0+100x20}
      - {series: 'metaphorist_stage_duration_seconds_bucket{instance="well", stage="queue", le="+Inf"}', values: 0+100x20}
      - {series: 'metaphorist_stage_duration_seconds_bucket{instance="slow", stage="queue", le="1.0"}', values: 0+80x20}
      - {series: 'metaphorist_stage_duration_seconds_bucket{instance="slow", stage="queue", le="2.5"}', values: 0+100x20}
      - {series: 'metaphorist_stage_duration_seconds_bucket{instance="slow", stage="queue", le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 2m
        exp_samples: []
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="MetaphoristDown", instance="gone"}', value: 1}
          - {labels: '{alertname="MetaphoristDown", instance="stuck"}', value: 1}
          - {labels: '{alertname="MetaphoristFailing", instance="faulty"}', value: 1}
          - {labels: '{alertname="MetaphoristOverloaded", instance="busy"}', value: 1}
          - {labels: '{alertname="MetaphoristQueueSlow", instance="slow"}', value: 1}
