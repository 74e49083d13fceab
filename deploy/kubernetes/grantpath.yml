# Put your registry's image below, and create the secret first: see docs/deployment.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: grantpath
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: grantpath}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: grantpath}
    spec:
      automountServiceAccountToken: false
      # A Service named grantpath would otherwise set GRANTPATH_PORT to tcp://…
      enableServiceLinks: false
      # The drain, ten minutes for the accepted requests, and a margin. An idle pod ends after the drain.
      terminationGracePeriodSeconds: 620
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: grantpath}
      containers:
        - name: grantpath
          image: registry.example/grantpath:0.2.0
          ports:
            - {name: http, containerPort: 8000}
          env:
            - {name: GRANTPATH_API_KEYS_FILE, value: /run/secrets/grantpath/keys}
            # Requests still come for a moment after SIGTERM, until every node has dropped the pod.
            - {name: GRANTPATH_DRAIN_SECONDS, value: "10"}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            # Two uploads of 512Mi each, the bodies in waiting, /tmp, and the model twice during a reload.
            limits: {cpu: "1", memory: 2304Mi}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            terminationGracePeriodSeconds: 30 # a process that hangs has nothing to finish
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /run/secrets/grantpath, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: keys
          secret: {secretName: grantpath}
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 64Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: grantpath
spec:
  selector: {app.kubernetes.io/name: grantpath}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: grantpath
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: grantpath}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: grantpath
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: grantpath}
