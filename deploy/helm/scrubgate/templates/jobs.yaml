{{- $job := include "scrubgate.job" . | fromYaml }}
{{- with $job.Error }}{{ fail . }}{{ end }}
# All that a job's pods are made from. The launcher reads it, and so does `scrubgate --launcher kubernetes`.
apiVersion: v1
kind: ConfigMap
metadata: {{- include "scrubgate.metadata" (list . "jobs") | nindent 2 }}
data:
  version: {{ quote .Chart.AppVersion }}
  vault: {{ quote .Values.vault.url }}
  hosts: {{ include "scrubgate.vaultHosts" . | quote }}
  maxShards: {{ int .Values.jobs.maxShards | quote }}
  startSeconds: {{ int .Values.jobs.startSeconds | quote }}
  job: | {{- toPrettyJson $job | nindent 4 }}
---
# It has no right, and no pod gets its token.
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "scrubgate.metadata" (list . "jobs") | nindent 2 }}
automountServiceAccountToken: false
