apiVersion: apps/v1
kind: Deployment
metadata: {{- include "scrubgate.metadata" (list . "launcher") | nindent 2 }}
spec:
  replicas: 1  # As it starts, it deletes the Jobs that the one before it left.
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "scrubgate.selector" (list . "launcher") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "scrubgate.selector" (list . "launcher") | nindent 8 }}
      annotations:
        checksum/link: {{ include "scrubgate.linkCertificates" . | sha256sum }}
    spec:
      {{- include "scrubgate.pod" (list . "launcher") | nindent 6 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - {{- include "scrubgate.container" (list . "launcher") | nindent 10 }}
          command: [python, -P, -m, scrubgate.launcher.kubernetes]
          args:
            - --listen=0.0.0.0:8444
            - --tls=/run/link
            - --max-jobs={{ int .Values.launcher.maxJobs }}
          env:
            - {name: SCRUBGATE_KUBERNETES_RELEASE, value: {{ quote .Release.Name }}}
            - {name: GRPC_VERBOSITY, value: NONE}  # Each probe would be a failed handshake in the log.
          ports: [{name: stages, containerPort: 8444}]
          readinessProbe: {tcpSocket: {port: stages}, periodSeconds: 5, timeoutSeconds: 10}
          resources: {{ toJson .Values.launcher.resources }}
          volumeMounts:
            - {name: link, mountPath: /run/link, readOnly: true}
      volumes:
        - {name: link, secret: {secretName: {{ .Release.Name }}-launcher-link}}
---
apiVersion: v1
kind: Service
metadata: {{- include "scrubgate.metadata" (list . "launcher") | nindent 2 }}
spec:
  selector: {{- include "scrubgate.selector" (list . "launcher") | nindent 4 }}
  ports: [{name: stages, port: 8444, targetPort: stages}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "scrubgate.metadata" (list . "launcher") | nindent 2 }}
---
# It reads no Secret and no log, and enters no pod. What it makes goes when the Job that owns it does.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "scrubgate.metadata" (list . "launcher") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [{{ .Release.Name }}-jobs], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [create, get, list, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "scrubgate.metadata" (list . "launcher") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}-launcher}
subjects: [{kind: ServiceAccount, name: {{ .Release.Name }}-launcher, namespace: {{ quote .Release.Namespace }}}]
{{- range $name, $data := include "scrubgate.linkCertificates" . | fromJson }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "scrubgate.metadata" (list $ (print $name "-link")) | nindent 2 }}
type: kubernetes.io/tls
data: {{ toJson $data }}
{{- end }}
