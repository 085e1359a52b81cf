# docs/kubernetes.md explains these. values.schema.json refuses any other key.

images:
  # An image is <prefix><service>:<tag>. With the default prefix nothing is pulled, since a stranger
  # may own that name on a registry.
  prefix: scrubgate/
  tag: ""  # The chart's appVersion.
  digests: {}  # By service. An image with one runs by it, and the signed report names it.
  pullSecrets: []

# The bucket through which a job's steps pass their work. Only the gateway and the couriers reach it.
vault:
  url: ""  # s3://bucket/prefix. No job runs without it.
  endpoint: ""  # https://host:port, for a server other than Amazon's.
  region: us-east-1
  hosts: []  # host:port, pinned for each job beside the endpoint.
  credentialsSecret: scrubgate-vault  # Its key `credentials` is an AWS credentials file.
  privateCa: false  # Trust that Secret's `ca.crt`.

models:
  volume: {}  # Any volume source that holds what `scrubgate models fetch` wrote.

signer:
  keySecret: scrubgate-signing-key  # Its key is `signing.key`.

clamd:
  enabled: false
  signatures: {}  # Any volume source that holds ClamAV's signatures.

jobs:
  maxShards: 256
  parallelism: 8  # Pods of one step that run at once.
  retries: 3  # For each shard. A pod that the cluster evicts or preempts does not count.
  deadlineSeconds: 86400  # For each step.
  startSeconds: 900  # A step fails if no pod of it runs for this long.
  ttlSeconds: 600  # For a finished Job whose launcher died before it could delete it.
  scratchSize: 50Gi  # For each container that has scratch on disk.
  spoolInMemory: false  # Keep the file that a worker has open off the node's disk.
  runtimeClassName: ""
  seccompProfile: {type: RuntimeDefault}
  gpu:
    count: 0  # For the detector, in the steps that run models.
    resource: nvidia.com/gpu
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  podAnnotations: {}
  resources:
    courier: {requests: {cpu: 100m, memory: 256Mi}, limits: {cpu: 2, memory: 4Gi}}
    orchestrator: {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: 2, memory: 8Gi}}
    parser: {requests: {cpu: 250m, memory: 512Mi}, limits: {cpu: 4, memory: 8Gi}}
    detector: {requests: {cpu: 1, memory: 4Gi}, limits: {cpu: 4, memory: 8Gi}}
    recheck: {requests: {cpu: 250m, memory: 512Mi}, limits: {cpu: 4, memory: 8Gi}}
    media: {requests: {cpu: 100m, memory: 512Mi}, limits: {cpu: 4, memory: 8Gi}}
    signer: {requests: {cpu: 10m, memory: 64Mi}, limits: {cpu: 1, memory: 512Mi}}
    clamd: {requests: {cpu: 100m, memory: 2Gi}, limits: {cpu: 2, memory: 6Gi}}

gateway:
  tlsSecret: scrubgate-tls  # tls.crt, tls.key, and the ca.crt of its clients.
  storageKeySecret: scrubgate-storage-key  # Its key is `storage.key`.
  flags: []  # More flags for `scrubgate serve`.
  sources: {}  # Volume sources by absolute path, mounted read-only for `--allow-root`.
  service: {type: ClusterIP, port: 8443, annotations: {}}
  store:
    size: 200Gi
    storageClassName: ""
    existingClaim: ""
  nodeSelector: {}
  tolerations: []
  resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {cpu: 2, memory: 2Gi}}

launcher:
  maxJobs: 16  # Steps that run at once.
  nodeSelector: {}
  tolerations: []
  resources: {requests: {cpu: 20m, memory: 128Mi}, limits: {cpu: 1, memory: 512Mi}}

# Each is a list of NetworkPolicy peers.
network:
  clients: [{podSelector: {}}]  # Who may call the gateway: by default, this namespace.
  scrapers: []  # Who may read its metrics.
  # Where the gateway may reach the vault's ports. A job reaches only the addresses of its pins.
  vault: [{ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}}]
  # The vault's pods, if it is in this cluster: a policy cannot name a Service's address.
  vaultPods: []
  vaultPodsPort: 9000
  apiServer: [{ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}}]
  apiServerPorts: [443, 6443]
  dns: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}}]
