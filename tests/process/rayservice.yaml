apiVersion: ray.io/v1
kind: RayService
metadata:
  name: shop
  namespace: retail
  resourceVersion: "41"
  annotations:
    ray.io/ft-enabled: "true"
    team: search
spec:
  serviceUnhealthySecondThreshold: 120
  serveConfigV2: |
    # The spring catalogue.
    applications:
    - name: catalogue
      import_path: catalogue:app
  rayClusterConfig:
    rayVersion: 2.54.0
    gcsFaultToleranceOptions:
      redisAddress: redis:6379
    headGroupSpec:
      serviceType: NodePort
      rayStartParams:
        num-cpus: "0"
        dashboard-host: 0.0.0.0
      template:
        spec:
          containers:
          - name: head
            image: example.com/shop:7
            ports:
            - {name: gcs, containerPort: 6379}
            - {name: debugger, containerPort: 5678}
            env:
            - {name: RAY_REDIS_ADDRESS, value: "redis:6379"}
            - {name: REDIS_PASSWORD, value: for-ray}
    workerGroupSpecs:
    - groupName: cpu
      replicas: 2
      maxReplicas: 5
      template:
        spec:
          containers:
          - name: worker
            image: example.com/shop:7
            env:
            - {name: REDIS_PASSWORD, value: for-the-cache}
            readinessProbe:
              exec: {command: [ray, health-check]}
            lifecycle:
              preStop:
                exec: {command: [sh, -c, ray stop]}
            resources:
              limits: {cpu: 2, memory: 4Gi}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: prices
data:
  sale: "y"
  factor: "1e3"
