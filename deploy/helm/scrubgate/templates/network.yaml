{{- $network := .Values.network }}
{{- $vaultPorts := include "scrubgate.vaultPorts" . | fromJsonArray }}
{{- $dnsPorts := "[{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]" }}
{{- /* An empty list of peers or of ports would admit all, so a rule is written only if it has both. */}}
# No pod of this release sends or receives anything that another policy does not allow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "scrubgate.metadata" (list . "default-deny") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "scrubgate.selector" (list . "") | nindent 6 }}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "scrubgate.metadata" (list . "gateway") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "scrubgate.selector" (list . "gateway") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- with $network.clients }}
    - {from: {{ toJson . }}, ports: [{protocol: TCP, port: 8443}]}
    {{- end }}
    {{- with $network.scrapers }}
    - {from: {{ toJson . }}, ports: [{protocol: TCP, port: 9464}]}
    {{- end }}
  egress:
    - {to: {{ toJson $network.dns }}, ports: {{ $dnsPorts }}}
    - to:
        - podSelector:
            matchLabels: {{- include "scrubgate.selector" (list . "launcher") | nindent 14 }}
      ports: [{protocol: TCP, port: 8444}]
    {{- if and $vaultPorts $network.vault }}
    - {to: {{ toJson $network.vault }}, ports: {{ toJson $vaultPorts }}}
    {{- end }}
    {{- with $network.vaultPods }}
    - {to: {{ toJson . }}, ports: [{protocol: TCP, port: {{ int $network.vaultPodsPort }}}]}
    {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "scrubgate.metadata" (list . "launcher") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "scrubgate.selector" (list . "launcher") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{- include "scrubgate.selector" (list . "gateway") | nindent 14 }}
      ports: [{protocol: TCP, port: 8444}]
  egress:
    - {to: {{ toJson $network.dns }}, ports: {{ $dnsPorts }}}
    - to: {{ toJson $network.apiServer }}
      ports:
        {{- range $network.apiServerPorts }}
        - {protocol: TCP, port: {{ int . }}}
        {{- end }}
{{- with $network.vaultPods }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "scrubgate.metadata" (list $ "jobs") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "scrubgate.selector" (list $ "job") | nindent 6 }}
  policyTypes: [Egress]
  egress: [{to: {{ toJson . }}, ports: [{protocol: TCP, port: {{ int $network.vaultPodsPort }}}]}]
{{- end }}
