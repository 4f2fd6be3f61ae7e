groups:
  - name: metaphorist
    rules:
      - alert: MetaphoristDown
        expr: up{job="metaphorist"} == 0 or metaphorist_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not serving. Read its log, and restart it."

      - alert: MetaphoristFailing
        expr: sum by (instance) (increase(metaphorist_requests_total{status="500"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} answered with status 500. Its log has the cause."

      - alert: MetaphoristOverloaded
        expr: |
          sum by (instance) (rate(metaphorist_requests_total{status="429"}[5m]))
            / sum by (instance) (rate(metaphorist_requests_total{route=~"/detect|/detect/file|/extract|/label-studio/predict"}[5m]))
            > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} turns away over 5% of requests. Add cores or replicas."

      - alert: MetaphoristQueueSlow
        expr: |
          histogram_quantile(0.95, sum by (instance, le) (
            rate(metaphorist_stage_duration_seconds_bucket{stage="queue"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.instance }}, over 5% of requests wait more than a second to start."
