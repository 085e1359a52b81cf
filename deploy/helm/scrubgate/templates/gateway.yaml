{{- $gateway := .Values.gateway }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "scrubgate.metadata" (list . "gateway") | nindent 2 }}
spec:
  replicas: 1  # Its queue is a database on one volume.
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "scrubgate.selector" (list . "gateway") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "scrubgate.selector" (list . "gateway") | nindent 8 }}
      annotations:
        checksum/link: {{ include "scrubgate.linkCertificates" . | sha256sum }}
    spec:
      {{- include "scrubgate.pod" (list . "gateway") | nindent 6 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        fsGroup: 10007
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - {{- include "scrubgate.container" (list . "gateway") | nindent 10 }}
          args:
            - serve
            - --listen=0.0.0.0:8443
            - --metrics=0.0.0.0:9464
            - --tls=/run/tls
            - --storage-key=/run/storage/storage.key
            - --store=/var/lib/scrubgate/store
            - --launcher=kubernetes
            - --launcher-address={{ .Release.Name }}-launcher:8444
            - --launcher-tls=/run/link
            {{- with .Values.vault.url }}
            - {{ print "--vault=" . | quote }}
            {{- end }}
            {{- range $gateway.flags }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: SCRUBGATE_MODELS, value: /models}
            {{- include "scrubgate.vaultEnvironment" . | nindent 12 }}
          ports:
            - {name: api, containerPort: 8443}
            - {name: metrics, containerPort: 9464}
          startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 2, timeoutSeconds: 10, failureThreshold: 150}
          readinessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 10}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 10, failureThreshold: 12}
          resources: {{ toJson $gateway.resources }}
          volumeMounts:
            - {name: store, mountPath: /var/lib/scrubgate}
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /run/tls, readOnly: true}
            - {name: storage-key, mountPath: /run/storage, readOnly: true}
            - {name: link, mountPath: /run/link, readOnly: true}
            {{- if .Values.models.volume }}
            - {name: models, mountPath: /models, readOnly: true}
            {{- end }}
            - {name: vault, mountPath: /run/vault, readOnly: true}
            {{- range $path, $_ := $gateway.sources }}
            - {name: source-{{ sha256sum $path | trunc 8 }}, mountPath: {{ quote $path }}, readOnly: true}
            {{- end }}
      volumes:
        - name: store
          persistentVolumeClaim: {claimName: {{ $gateway.store.existingClaim | default (print .Release.Name "-store") | quote }}}
        - {name: tmp, emptyDir: {medium: Memory, sizeLimit: 64Mi}}
        - {name: tls, secret: {secretName: {{ quote $gateway.tlsSecret }}}}
        - name: storage-key
          secret: {secretName: {{ quote $gateway.storageKeySecret }}, items: [{key: storage.key, path: storage.key}]}
        - {name: link, secret: {secretName: {{ .Release.Name }}-gateway-link}}
        {{- include "scrubgate.sharedVolumes" . | nindent 8 }}
        {{- range $path, $source := $gateway.sources }}
        - {{ merge (dict "name" (print "source-" (sha256sum $path | trunc 8))) $source | toJson }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "scrubgate.metadata" (list . "gateway") | nindent 2 }}
  annotations: {{ toJson $gateway.service.annotations }}
spec:
  type: {{ $gateway.service.type }}
  selector: {{- include "scrubgate.selector" (list . "gateway") | nindent 4 }}
  ports: [{name: api, port: {{ int $gateway.service.port }}, targetPort: api}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "scrubgate.metadata" (list . "gateway") | nindent 2 }}
automountServiceAccountToken: false
{{- if not $gateway.store.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "scrubgate.metadata" (list . "store") | nindent 2 }}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ quote $gateway.store.size }}}}
  {{- with $gateway.store.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
