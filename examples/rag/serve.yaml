applications:
  - name: rag
    import_path: pipeline:build
    args: {passages: passages.txt}
    deployments:
      - name: Retriever  # Cheap, and it batches: one is enough.
        num_replicas: 1
        ray_actor_options: {num_cpus: 0.1}
      - name: Reranker  # Reads eight passages for each question, so it is the first to fill up.
        ray_actor_options: {num_cpus: 0.2}
        autoscaling_config:
          max_replicas: 2
          target_ongoing_requests: 1
          look_back_period_s: 5
          upscale_delay_s: 2
      - name: Answerer
        ray_actor_options: {num_cpus: 0.2}
        max_ongoing_requests: 16
        autoscaling_config: {max_replicas: 2, target_ongoing_requests: 12}
