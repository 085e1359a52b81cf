{{- /*
The Job of a step, with every container that any step has. For a stage, the launcher adds names, arguments
and pins, and takes away what that step does not need: see scrubgate/launcher/kubernetes/manifests.py.
*/}}
{{- define "scrubgate.job" -}}
{{- $jobs := .Values.jobs }}
{{- $workers := list "detector" "parser" "recheck" "media" "signer" }}
{{- if .Values.clamd.enabled }}{{ $workers = prepend $workers "clamd" }}{{ end }}
{{- /* The orchestrator comes last: its probe waits for all, while they start side by side. */}}
{{- $sidecars := append $workers "orchestrator" -}}
apiVersion: batch/v1
kind: Job
metadata:
  labels: {{- include "scrubgate.selector" (list . "job") | nindent 4 }}
spec:
  completionMode: Indexed
  completions: 1
  parallelism: {{ int $jobs.parallelism }}
  backoffLimitPerIndex: {{ int $jobs.retries }}
  maxFailedIndexes: 0  # Without one shard, the others' work is of no use.
  activeDeadlineSeconds: {{ int $jobs.deadlineSeconds }}
  ttlSecondsAfterFinished: {{ int $jobs.ttlSeconds }}
  podReplacementPolicy: Failed  # Two pods never work on one shard at once.
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      - action: FailJob  # The courier's status for a failure that would only happen again.
        onExitCodes: {containerName: courier, operator: In, values: [65]}
  template:
    metadata:
      labels: {{- include "scrubgate.selector" (list . "job") | nindent 8 }}
      annotations: {{ toJson $jobs.podAnnotations }}
    spec:
      {{- include "scrubgate.pod" (list . "jobs") | nindent 6 }}
      restartPolicy: Never
      {{- with $jobs.runtimeClassName }}
      runtimeClassName: {{ quote . }}
      {{- end }}
      {{- with $jobs.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      dnsPolicy: None  # A query is a way out. The pins go in the hosts file.
      dnsConfig: {nameservers: [127.0.0.1]}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {{ toJson $jobs.seccompProfile }}
      initContainers:
        {{- range $name := $sidecars }}
        - {{- include "scrubgate.container" (list $ $name) | nindent 10 }}
          restartPolicy: Always
          command:
            - sh
            - -c
            - {{ $.Files.Get "files/sidecar.sh" | toJson }}
            - {{ $name }}
            - python
            - -P
            - -X
            - utf8
            - -m
            - scrubgate.{{ if eq $name "clamd" }}launcher.{{ end }}{{ $name }}
            - /run/scrubgate/{{ $name }}
          {{- if has $name (list "detector" "recheck" "media") }}
          args: [/models]
          {{- else if eq $name "signer" }}
          args: [/run/signing/signing.key]
          {{- else if eq $name "clamd" }}
          args: [/usr/sbin/clamd, /var/lib/clamav]
          {{- end }}
          env:
            - {name: SCRUBGATE_PARENT, value: "1"}
            - {name: SCRUBGATE_SCRATCH, value: /scratch}
            - name: OMP_NUM_THREADS  # Or a thread would start for each of the node's cores.
              valueFrom: {resourceFieldRef: {resource: limits.cpu}}
          {{- $resources := get $jobs.resources $name | deepCopy }}
          {{- if and (eq $name "detector") $jobs.gpu.count }}
            {{- $_ := set $resources.limits $jobs.gpu.resource $jobs.gpu.count }}
          {{- end }}
          resources: {{ include "scrubgate.resources" $resources }}
          volumeMounts:
            - {name: {{ $name }}-socket, mountPath: /run/scrubgate/{{ $name }}}
            - {name: {{ $name }}-tmp, mountPath: /tmp}
            - {name: {{ $name }}-scratch, mountPath: /scratch}
            {{- if and $.Values.models.volume (has $name (list "detector" "recheck" "media")) }}
            - {name: models, mountPath: /models, readOnly: true}
            {{- else if eq $name "signer" }}
            - {name: signer-key, mountPath: /run/signing, readOnly: true}
            {{- else if eq $name "clamd" }}
            - {name: clamd-signatures, mountPath: /var/lib/clamav, readOnly: true}
            {{- else if eq $name "orchestrator" }}
            {{- range $workers }}
            - {name: {{ . }}-socket, mountPath: /run/scrubgate/{{ . }}, readOnly: true}
            {{- end }}
          startupProbe:
            exec:
              command:
                - sh
                - -c
                - 'for home in /run/scrubgate/*; do [ "`stat -c %a $home/socket 2>/dev/null`" = 666 ] || exit 1; done'
            periodSeconds: 1
            timeoutSeconds: 20
            failureThreshold: {{ int $jobs.startSeconds }}
            {{- end }}
        {{- end }}
      containers:
        - {{- include "scrubgate.container" (list . "courier") | nindent 10 }}
          env:
            - {name: SCRUBGATE_VAULT, value: {{ quote .Values.vault.url }}}
            - {name: SCRUBGATE_SCANS_FOR_MALWARE, value: {{ quote .Values.clamd.enabled }}}
            {{- $digests := omit .Values.images.digests "gateway" "launcher" "courier" "clamd" }}
            - {name: SCRUBGATE_IMAGE_DIGESTS, value: {{ toJson $digests | quote }}}
            {{- include "scrubgate.vaultEnvironment" . | nindent 12 }}
          resources: {{ include "scrubgate.resources" $jobs.resources.courier }}
          volumeMounts:
            - {name: orchestrator-socket, mountPath: /run/scrubgate/orchestrator, readOnly: true}
            - {name: stage, mountPath: /run/stage, readOnly: true}
            - {name: courier-scratch, mountPath: /tmp}
            - {name: vault, mountPath: /run/vault, readOnly: true}
      volumes:
        {{- range $name := $sidecars }}
        {{- $inMemory := or (has $name (list "detector" "signer" "clamd")) (and $jobs.spoolInMemory (ne $name "orchestrator")) }}
        {{- /* clamd copies each file to its home. */}}
        - {name: {{ $name }}-socket, emptyDir: {medium: Memory, sizeLimit: {{ eq $name "clamd" | ternary "3Gi" "1Mi" }}}}
        - {name: {{ $name }}-tmp, emptyDir: {medium: Memory, sizeLimit: 16Mi}}
        - name: {{ $name }}-scratch
          {{- if $inMemory }}
          emptyDir: {medium: Memory, sizeLimit: {{ (get $jobs.resources $name).limits.memory | quote }}}
          {{- else }}
          emptyDir: {sizeLimit: {{ quote $jobs.scratchSize }}}
          {{- end }}
        {{- end }}
        - {name: courier-scratch, emptyDir: {sizeLimit: {{ quote $jobs.scratchSize }}}}
        - {name: stage, secret: {secretName: stage, items: [{key: key, path: key}]}}
        - name: signer-key
          secret: {secretName: {{ quote .Values.signer.keySecret }}, items: [{key: signing.key, path: signing.key}]}
        {{- if .Values.clamd.enabled }}
        {{- if not .Values.clamd.signatures }}{{ fail "clamd.enabled needs a volume in clamd.signatures." }}{{ end }}
        - {{ merge (dict "name" "clamd-signatures") .Values.clamd.signatures | toJson }}
        {{- end }}
        {{- include "scrubgate.sharedVolumes" . | nindent 8 }}
{{- end }}

{{- /* Each quantity as a string, which is all that the launcher's library reads. */}}
{{- define "scrubgate.resources" -}}
{{- $resources := deepCopy . }}
{{- range $amounts := $resources }}
  {{- range $name, $amount := $amounts }}{{ $_ := set $amounts $name (toString $amount) }}{{ end }}
{{- end }}
{{- toJson $resources }}
{{- end }}
