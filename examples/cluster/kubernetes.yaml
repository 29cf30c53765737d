# Three hosts of examples/kafkawords, in the image of the Dockerfile here. Set the image and the addresses, and then:
#
#   kubectl create secret generic kafkawords --from-literal=token="$(openssl rand -hex 16)"
#   kubectl apply -f examples/cluster/kubernetes.yaml
#   kubectl exec kafkawords-0 -- topohost status --state /var/lib/topohost/state

apiVersion: v1
kind: Service
metadata:
  name: kafkawords
spec:
  clusterIP: None # Each host has its own figures, so the UI and Prometheus should reach each by name.
  selector: {app: kafkawords}
  ports: [{name: ui, port: 8080}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kafkawords
spec:
  serviceName: kafkawords
  replicas: 3
  podManagementPolicy: Parallel # Every host that joins pauses the others, so they had better join together.
  updateStrategy: {type: RollingUpdate}
  minReadySeconds: 15 # A new version that fails at once stops the update at the first host.
  selector:
    matchLabels: {app: kafkawords}
  template:
    metadata:
      labels: {app: kafkawords}
    spec:
      # On SIGTERM a host commits what is under way and hands over its share. Being killed sooner loses nothing, but the takeover is slower.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: topohost
          image: kafkawords
          args: ["--cluster", "kafka://$(KAFKA)", "--ui", "0.0.0.0:8080", "--log-format", "json"]
          env:
            - {name: KAFKA, value: "kafka:9092"}
            - {name: REDIS, value: "redis://redis"}
            - name: TOPOHOST_TOKEN
              valueFrom:
                secretKeyRef: {name: kafkawords, key: token}
          ports: [{name: ui, containerPort: 8080}]
          # The probes need no token.
          livenessProbe:
            httpGet: {path: /healthz, port: ui}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: ui}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: home, mountPath: /var/lib/topohost}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
  # With its disk, a host that restarts reads only the state that it missed. With an empty one it rebuilds it from Kafka.
  volumeClaimTemplates:
    - metadata:
        name: home
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
