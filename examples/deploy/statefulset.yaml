# One member's node. Its folder is copied to the volume once, from a secret:
#   kubectl create secret generic psephos-node \
#     --from-file=node/node.key --from-file=node/config.json --from-file=node/genesis.json
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: psephos
spec:
  # Two processes with one node key would contradict each other.
  replicas: 1
  serviceName: psephos
  selector:
    matchLabels: { app: psephos }
  template:
    metadata:
      labels: { app: psephos }
    spec:
      terminationGracePeriodSeconds: 15
      automountServiceAccountToken: false
      # Otherwise the Service's variables would share the PSEPHOS_ prefix with the node's own.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
      initContainers:
        - name: folder
          image: psephos
          command:
            - sh
            - -ec
            - |
              mkdir -p /data/node
              for file in node.key genesis.json config.json; do
                [ -e /data/node/$file ] || cp /secret/$file /data/node/$file
              done
              chmod 600 /data/node/node.key
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: secret, mountPath: /secret, readOnly: true }
      containers:
        - name: node
          image: psephos
          env:
            - { name: PSEPHOS_HTTP_HOST, value: 0.0.0.0 }
          ports:
            - { name: libp2p, containerPort: 7400 }
            - { name: http, containerPort: 7480 }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
          resources:
            requests: { cpu: '1', memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
      volumes:
        - name: secret
          secret: { secretName: psephos-node, defaultMode: 0440 }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOncePod]
        resources:
          requests: { storage: 100Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: psephos
spec:
  type: LoadBalancer
  # Keeps callers' addresses, by which the node caps connections.
  externalTrafficPolicy: Local
  # A node becomes ready by talking to its peers.
  publishNotReadyAddresses: true
  selector: { app: psephos }
  ports:
    - { name: libp2p, port: 7400, targetPort: libp2p }
