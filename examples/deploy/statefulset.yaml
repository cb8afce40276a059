# One member's node. Its folder lives on the volume, and comes from secrets. The second is for a folder of voters:
#   kubectl create secret generic psephos-node --from-file=node
#   kubectl create secret generic psephos-voters --from-file=node/voters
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
              umask 077
              # A file is copied when it is new or has changed in its secret. So a restart undoes nothing that
              # happened on the volume: settings that were set, a newer profile, a lost-state mark made or cleared.
              copy() {
                for source in "$1"/*; do
                  file=$2/${source##*/}
                  [ -f "$source" ] && [ "$file" != node/control.json ] || continue
                  sum=$(sha256sum < "$source")
                  seen=/data/seen/$file
                  mkdir -p "/data/$2" "/data/seen/$2"
                  if [ -e "$seen" ]; then
                    [ "$(cat "$seen")" = "$sum" ] || put "/data/$file" < "$source"
                  else
                    [ -e "/data/$file" ] || put "/data/$file" < "$source"
                  fi
                  echo "$sum" | put "$seen"
                done
              }
              put() {
                cat > /data/draft
                sync /data/draft
                mv /data/draft "$1"
                sync "${1%/*}"
              }
              copy /secret node
              copy /voters node/voters
              # Kubernetes opens a volume's files to the pod's group.
              chmod -R go= /data/node
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: secret, mountPath: /secret, readOnly: true }
            - { name: voters, mountPath: /voters, readOnly: true }
      containers:
        - name: node
          image: psephos
          env:
            # For the probes. In a cluster that has only IPv6, give '::'.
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
        - name: voters
          secret: { secretName: psephos-voters, defaultMode: 0440, optional: true }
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
  ipFamilyPolicy: PreferDualStack
  # Keeps callers' addresses, by which the node caps connections.
  externalTrafficPolicy: Local
  # A node becomes ready by talking to its peers.
  publishNotReadyAddresses: true
  selector: { app: psephos }
  ports:
    - { name: libp2p, port: 7400, targetPort: libp2p }
