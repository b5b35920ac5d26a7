# Agents that KEDA scales on the catalog's queue. docs/containers.md says what the Secret `ssisdb` holds.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ssisdb-agent
spec:
  selector:
    matchLabels:
      app: ssisdb-agent
  template:
    metadata:
      labels:
        app: ssisdb-agent
    spec:
      # Scaling in may pick a busy agent. This is a little more than grace_seconds in its ssisdb.toml.
      terminationGracePeriodSeconds: 21630
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: agent
          image: ssisdb:latest # Push the image of docker/Dockerfile, and name it here.
          args: [agent, --workers, "4", --metrics-port, "9464"]
          env:
            - name: SSISDB_SERVER
              valueFrom:
                secretKeyRef: { name: ssisdb, key: server }
            - name: SSISDB_CONFIG
              value: /etc/ssisdb/ssisdb.toml
          ports:
            - name: metrics
              containerPort: 9464
          # No liveness probe: a restart while the catalog is unreachable would kill the running packages.
          readinessProbe:
            httpGet: { path: /health, port: metrics }
          resources:
            requests: { cpu: "1", memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: settings
              mountPath: /etc/ssisdb
              readOnly: true
      volumes:
        - name: settings
          secret:
            secretName: ssisdb
            items:
              - { key: ssisdb.toml, path: ssisdb.toml }
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: ssisdb
spec:
  secretTargetRef:
    - { parameter: connectionString, name: ssisdb, key: scaler }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: ssisdb-agent
spec:
  scaleTargetRef:
    name: ssisdb-agent
  minReplicaCount: 1 # Schedules, deployments and synchronous starts need an agent that is already there.
  maxReplicaCount: 10
  triggers:
    - type: mssql
      authenticationRef:
        name: ssisdb
      metadata:
        query: SELECT COUNT(*) FROM ssis_queue.work
        targetValue: "4" # an agent's workers
