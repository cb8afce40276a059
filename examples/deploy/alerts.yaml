# Prometheus rules, for a scrape job named psephos.
groups:
  - name: psephos
    rules:
      - alert: NodeDown
        expr: up{job="psephos"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The node does not answer
          runbook: docs/monitoring.md#nodedown
      - alert: MemberUnreachable
        expr: psephos_peer_connected == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: There is no link to {{ $labels.member }}
          runbook: docs/monitoring.md#memberunreachable
      - alert: NoQuorum
        expr: psephos_condition{condition="NO_QUORUM"} == 1
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: Too few members are connected for anything to commit
          runbook: docs/monitoring.md#noquorum
      - alert: SealingStalled
        expr: psephos_seal_age_seconds - psephos_behind_seconds > 30
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No block is being sealed
          runbook: docs/monitoring.md#sealingstalled
      - alert: WaitingForShard
        expr: psephos_shard_waiting_attempts > 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: Nothing is sealed until the shard {{ $labels.other }} decides a transaction
          runbook: docs/monitoring.md#waitingforshard
      - alert: ShardNotHeard
        expr: psephos_shard_heard == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: The shard {{ $labels.other }} is not known to be sealing
          runbook: docs/monitoring.md#shardnotheard
      - alert: Behind
        expr: psephos_condition{condition="BEHIND"} == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The node is not catching up
          runbook: docs/monitoring.md#behind
      - alert: LostState
        expr: psephos_condition{condition="LOST_STATE"} == 1
        labels: { severity: warning }
        annotations:
          summary: The node may have forgotten votes
          runbook: docs/monitoring.md#loststate
      - alert: ClockSkew
        expr: psephos_condition{condition="CLOCK_SKEW"} == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: The clock disagrees with the other members
          runbook: docs/monitoring.md#clockskew
      - alert: Ahead
        expr: psephos_condition{condition="AHEAD"} == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: The node has closed a time that is yet to come, and cannot vote
          runbook: docs/monitoring.md#ahead
      - alert: DiskLow
        expr: psephos_condition{condition="DISK_LOW"} == 1 or predict_linear(psephos_disk_free_bytes[6h], 86400) < 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The disk is nearly full
          runbook: docs/monitoring.md#disklow
      - alert: BlockDamaged
        expr: psephos_condition{condition="BLOCK_DAMAGED"} == 1
        labels: { severity: warning }
        annotations:
          summary: A stored block is not as it was written
          runbook: docs/monitoring.md#blockdamaged
      - alert: SlowDisk
        expr: histogram_quantile(0.99, rate(psephos_fsync_seconds_bucket[10m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Writes are slow
          runbook: docs/monitoring.md#slowdisk
      - alert: Outdated
        expr: psephos_condition{condition="OUTDATED"} == 1
        labels: { severity: critical }
        annotations:
          summary: The node needs a newer release
          runbook: docs/monitoring.md#outdated
      - alert: IndexBlocked
        expr: psephos_blocked_backfills > 0
        labels: { severity: warning }
        annotations:
          summary: A row cannot be added to a new index
          runbook: docs/monitoring.md#indexblocked
      - alert: Equivocation
        expr: psephos_equivocations_total > 0
        labels: { severity: critical }
        annotations:
          summary: A member has cast two votes on one attempt
          runbook: docs/monitoring.md#equivocation
