applications:
  - name: llm
    import_path: llm:app
    deployments:
      - name: ShardedLLM
        num_replicas: 2
        ray_actor_options: {num_cpus: 0.5}
        gang_scheduling_config:
          gang_size: 2
          gang_placement_strategy: SPREAD
          route_to: leader
