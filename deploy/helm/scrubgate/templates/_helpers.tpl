{{- /* Each helper that names a part takes a list: the chart's context, and the part's name. */}}

{{- define "scrubgate.selector" -}}
app.kubernetes.io/name: scrubgate
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "scrubgate.metadata" -}}
{{- $ := first . -}}
name: {{ $.Release.Name }}-{{ last . }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "scrubgate.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $.Release.Service }}
{{- end }}

{{- /* What every container has. The users are those of the images. */}}
{{- define "scrubgate.container" -}}
{{- $ := first . }}
{{- $name := last . }}
{{- $images := $.Values.images }}
{{- $user := get (dict "orchestrator" 10001 "parser" 10002 "detector" 10003 "recheck" 10004 "media" 10005
  "signer" 10006 "gateway" 10007 "launcher" 10008 "clamd" 10009 "courier" 10011) $name -}}
name: {{ $name }}
image: "{{ $images.prefix }}{{ $name }}:{{ $images.tag | default $.Chart.AppVersion }}{{ with get $images.digests $name }}@{{ . }}{{ end }}"
imagePullPolicy: {{ eq $images.prefix "scrubgate/" | ternary "Never" "IfNotPresent" }}
securityContext:
  runAsUser: {{ $user }}  # No two services own each other's files.
  runAsGroup: {{ $user }}
  readOnlyRootFilesystem: true  # A service that is taken over cannot change its code.
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
{{- end }}

{{- /* What every pod has. The part is `gateway`, `launcher` or `jobs`. */}}
{{- define "scrubgate.pod" -}}
{{- $ := first . }}
{{- $part := get $.Values (last .) -}}
serviceAccountName: {{ $.Release.Name }}-{{ last . }}
automountServiceAccountToken: {{ eq (last .) "launcher" }}
enableServiceLinks: false
nodeSelector: {{ toJson $part.nodeSelector }}
tolerations: {{ toJson $part.tolerations }}
{{- with $.Values.images.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "scrubgate.vaultEnvironment" -}}
- {name: AWS_SHARED_CREDENTIALS_FILE, value: /run/vault/credentials}
- {name: AWS_EC2_METADATA_DISABLED, value: "true"}  # The node's own identity is not ours to use.
- {name: AWS_DEFAULT_REGION, value: {{ quote .Values.vault.region }}}
{{- with .Values.vault.endpoint }}
- {name: AWS_ENDPOINT_URL, value: {{ quote . }}}
{{- end }}
{{- if .Values.vault.privateCa }}
- {name: AWS_CA_BUNDLE, value: /run/vault/ca.crt}
{{- end }}
{{- end }}

{{- /* Those that both the gateway's pod and a job's have. */}}
{{- define "scrubgate.sharedVolumes" -}}
- {name: vault, secret: {secretName: {{ quote .Values.vault.credentialsSecret }}}}
{{- with .Values.models.volume }}
- {{ merge (dict "name" "models") . | toJson }}
{{- end }}
{{- end }}

{{- /* Each host:port of the vault, as a JSON list. */}}
{{- define "scrubgate.vaultHosts" -}}
{{- $hosts := .Values.vault.hosts }}
{{- with .Values.vault.endpoint }}
  {{- $url := urlParse . }}
  {{- $port := contains ":" $url.host | ternary "" (eq $url.scheme "http" | ternary ":80" ":443") }}
  {{- $hosts = append $hosts (print $url.host $port | lower) }}
{{- end }}
{{- if and .Values.vault.url (not $hosts) }}
  {{- fail "Set vault.endpoint or vault.hosts: a job reaches only the hosts that are pinned for it." }}
{{- end }}
{{- uniq $hosts | toJson }}
{{- end }}

{{- define "scrubgate.vaultPorts" -}}
{{- $ports := list }}
{{- range include "scrubgate.vaultHosts" . | fromJsonArray }}
  {{- $ports = append $ports (dict "protocol" "TCP" "port" (splitList ":" . | last | atoi)) }}
{{- end }}
{{- uniq $ports | toJson }}
{{- end }}

{{- /*
The certificates between the gateway and the launcher, as JSON. Their authority signs nothing else, so no
client of the gateway can call the launcher. They are made once for each rendering, and kept by an upgrade.
*/}}
{{- define "scrubgate.linkCertificates" -}}
{{- if not .Values.link }}
  {{- $link := dict }}
  {{- range list "gateway" "launcher" }}
    {{- with lookup "v1" "Secret" $.Release.Namespace (printf "%s-%s-link" $.Release.Name .) }}
      {{- $_ := set $link (get .metadata.labels "app.kubernetes.io/component" | trimSuffix "-link") .data }}
    {{- end }}
  {{- end }}
  {{- if ne (len $link) 2 }}
    {{- $authority := genCA "Scrubgate launcher CA" 3650 }}
    {{- range list "gateway" "launcher" }}
      {{- $made := genSignedCert . (list "127.0.0.1") (list (printf "%s-%s" $.Release.Name .)) 3650 $authority }}
      {{- $_ := set $link . (dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key)) }}
    {{- end }}
  {{- end }}
  {{- $_ := set .Values "link" $link }}
{{- end }}
{{- toJson .Values.link }}
{{- end }}
