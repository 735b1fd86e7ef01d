applications:
  - name: embeddings
    import_path: embedder:build
    args:
      max_tokens: 128
    deployments:
      - name: Embedder
        num_replicas: 2
