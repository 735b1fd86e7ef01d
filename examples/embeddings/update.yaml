# New args mean new code, so deploying this over serve.yaml replaces both replicas.
applications:
  - name: embeddings
    import_path: embedder:build
    args:
      max_tokens: 256
    deployments:
      - name: Embedder
        num_replicas: 2
