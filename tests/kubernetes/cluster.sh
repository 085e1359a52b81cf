#!/usr/bin/env bash
# A Kubernetes cluster of one node for the tests, on a Debian machine with no registry. Needs root.
# It has network, mount, cgroup and pid namespaces of its own, so the machine's settings stay untouched.
#
#   cluster.sh start          install what is missing, and start it
#   cluster.sh load IMAGE...  copy images into it from Docker
#   cluster.sh run COMMAND    run a command on its network, with KUBECONFIG, kubectl and helm
#   cluster.sh stop           stop it, and remove all that it stored
set -euo pipefail

NAME=scrubgate-kube
DATA=/var/lib/$NAME
TOOLS=/opt/$NAME
NODE=10.200.0.1
export PATH=$PATH:$TOOLS/bin:/usr/sbin KUBECONFIG=$DATA/kubeconfig

install_tools() {
    local packages=(conntrack containerd containernetworking-plugins dnsmasq-base iproute2 nftables openssl runc)
    if [ "$(dpkg-query -W -f '${db:Status-Status}\n' "${packages[@]}" 2>/dev/null | grep -cx installed)" != ${#packages[@]} ]; then
        apt-get update
        DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "${packages[@]}"
    fi
    if [ ! -x $TOOLS/bin/kubelet ]; then
        rm -rf $TOOLS
        micromamba create --yes --quiet --prefix $TOOLS --channel conda-forge \
            kubernetes-server=1.34 kubernetes-client=1.34 kubernetes-helm etcd
    fi
}

# Below our own in each hierarchy, so that the cluster stays within our limits.
cgroups() {
    local controllers path top
    while IFS=: read -r _ controllers path; do
        top=/sys/fs/cgroup/${controllers#name=}
        [ -n "$controllers" ] || [ -e $top/cgroup.procs ] || top=/sys/fs/cgroup/unified
        # Version 2 gives no controller to the children of a group that has processes.
        [ -n "$controllers" ] || path=
        [ ! -d "$top" ] || echo "$top$path/$NAME"
    done </proc/self/cgroup
}

join_cgroups() {
    while read -r group; do
        mkdir -p "$group"
        if [ -e "$group/cpuset.cpu_exclusive" ]; then
            for file in cpuset.cpus cpuset.mems; do cat "$group/../$file" >"$group/$file"; done
        fi
        echo $$ >"$group/cgroup.procs"
    done <$DATA/cgroups
}

mount_privately() {
    local kind name options
    local hierarchies=$(awk '$3 ~ /^cgroup2?$/ { print $3, $2, $4 }' /proc/mounts)
    umount --recursive --lazy /sys
    mount -t sysfs none /sys
    mount -t tmpfs none /sys/fs/cgroup
    while read -r kind name options; do
        mkdir -p "$name" && mount -t "$kind" -o "$options" none "$name"
    done <<<"$hierarchies"
    if [ -e /sys/fs/cgroup/cgroup.procs ]; then
        mkdir /sys/fs/cgroup/node && echo 1 >/sys/fs/cgroup/node/cgroup.procs
    fi
    mount -t tmpfs none /run
    mount --bind $DATA/log /var/log
    mount --bind $DATA /var/lib
    # kubelet would set these for the whole machine.
    for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
        kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
        name=$(mktemp --tmpdir=/run) && echo "${setting#*=}" >"$name"
        mount --bind "$name" "/proc/sys/${setting%=*}"
    done
    mount --make-rshared /
}

write_settings() {
    local token=$(openssl rand -hex 16)
    echo "$token,admin,admin,system:masters" >tokens.csv
    openssl req -x509 -newkey rsa:2048 -nodes -days 7 -subj /CN=kubernetes -keyout api.key -out api.crt \
        -addext "subjectAltName=IP:$NODE,IP:10.201.0.1" 2>/dev/null
    kubectl config set-cluster test --server https://$NODE:6443 --certificate-authority api.crt --embed-certs
    kubectl config set-credentials admin --token "$token"
    kubectl config set-context test --cluster test --user admin
    kubectl config use-context test
    mkdir -p cni log
    cat >cni/pods.conflist <<END
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp",
  "ipam": {"type": "host-local", "subnet": "10.202.0.0/16", "routes": [{"dst": "0.0.0.0/0"}]}}]}
END
    cat >containerd.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "docker.io/$NAME/pause:latest"
restrict_oom_score_adj = true
cni = {bin_dir = "/usr/lib/cni", conf_dir = "/var/lib/cni"}
END
    cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
clusterDNS: [$NODE]
clusterDomain: cluster.local
enforceNodeAllocatable: []
evictionHard: {memory.available: 1Mi}
failSwapOn: false
imageGCHighThresholdPercent: 100
makeIPTablesUtilChains: false
oomScoreAdj: 0
protectKernelDefaults: true
resolvConf: ""
volumePluginDir: /var/lib/plugins
END
}

# Process 1 of the cluster. All else ends with it.
be_node() {
    mount_privately
    cd /var/lib
    export KUBECONFIG=/var/lib/kubeconfig
    ip link set lo up
    ip link add node type veth peer name nowhere
    ip address add $NODE/24 dev node
    ip link set node up && ip link set nowhere up
    ip route add default dev node # For the addresses of Services. It leads nowhere.
    echo 1 >/proc/sys/net/ipv4/ip_forward

    spawn() { "$@" >"/var/log/$1.log" 2>&1 & }
    spawn containerd --config containerd.toml
    spawn etcd --data-dir etcd
    spawn kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $NODE \
        --tls-cert-file api.crt --tls-private-key-file api.key --token-auth-file tokens.csv \
        --authorization-mode RBAC --enable-admission-plugins OwnerReferencesPermissionEnforcement \
        --disable-admission-plugins TaintNodesByCondition \
        --service-cluster-ip-range 10.201.0.0/16 --kubelet-preferred-address-types InternalIP \
        --service-account-issuer https://kubernetes.default.svc \
        --service-account-key-file api.key --service-account-signing-key-file api.key
    until kubectl get --raw /readyz >/dev/null 2>&1; do sleep 0.5; done
    spawn kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --root-ca-file api.crt \
        --service-account-private-key-file api.key --flex-volume-plugin-dir plugins \
        --controllers '*,-node-lifecycle-controller' # A busy machine is not a lost node.
    spawn kube-scheduler --kubeconfig kubeconfig --leader-elect=false
    spawn kubelet --kubeconfig kubeconfig --config kubelet.yaml --hostname-override node --node-ip $NODE
    # The zeros leave the machine's connection tracking as it is.
    spawn kube-proxy --kubeconfig kubeconfig --hostname-override node --proxy-mode nftables --oom-score-adj 0 \
        --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
    # In the place of CoreDNS, which comes only as an image.
    mkdir -p names
    spawn dnsmasq --no-daemon --conf-file=/dev/null --no-resolv --no-hosts --local=/#/ --hostsdir=names
    spawn kubectl get services --all-namespaces --watch --output \
        'jsonpath={.spec.clusterIP} {.metadata.name}.{.metadata.namespace}.svc.cluster.local{"\n"}'
    while sleep 1; do cmp -s /var/log/kubectl.log names/services || cp /var/log/kubectl.log names/services; done
}

# After a kill, a pid file may name a stranger's process, so the command line must agree.
first_process() {
    local outer inner
    outer=$(cat $DATA/pid 2>/dev/null) && grep -qa 'cluster.sh.be-node' "/proc/$outer/cmdline" 2>/dev/null &&
        inner=$(cat "/proc/$outer/task/$outer/children") && echo $inner
}

stop() {
    local first
    if first=$(first_process); then
        kill -KILL "$first"
        while grep -qs . "$(head -n 1 $DATA/cgroups)/cgroup.procs"; do sleep 0.2; done
    fi
    [ ! -e $DATA/cgroups ] || xargs -I{} find {} -depth -type d -delete <$DATA/cgroups 2>/dev/null || true
    rm -rf --one-file-system $DATA
}

run() {
    local first
    first=$(first_process) || { echo "The test cluster is not running." >&2; exit 1; }
    nsenter --target "$first" --net "$@"
}

load() {
    docker save "$@" | nsenter --target "$(first_process)" --mount --pid ctr --namespace k8s.io images import -
}

start() {
    install_tools
    first_process >/dev/null && return
    stop
    mkdir --mode=700 $DATA
    (cd $DATA && write_settings >/dev/null)
    cgroups >$DATA/cgroups
    setsid --fork "$(realpath "$0")" enter </dev/null >$DATA/log/node.log 2>&1
    for _ in {1..240}; do
        (run kubectl wait --for condition=Ready node/node --timeout 1s) >/dev/null 2>&1 && break || sleep 1
    done
    run kubectl wait --for condition=Ready node/node || { tail -n 20 $DATA/log/*.log >&2 && return 1; }
    printf 'FROM %s\nUSER 65535\nENTRYPOINT ["sh", "-c", "trap exit TERM; sleep infinity & wait"]\n' "$BASE" |
        docker build --quiet --tag $NAME/pause - >/dev/null
    load $NAME/pause
}

[ "$(id -u)" = 0 ] || { echo "The test cluster needs root." >&2; exit 1; }
case "${1:-}" in
    start) start ;;
    load) shift && load "$@" ;;
    run) shift && SCRUBGATE_TEST_NODE=$NODE run "$@" ;;
    stop) stop ;;
    enter)
        echo $$ >$DATA/pid && join_cgroups
        exec unshare --net --mount --cgroup --pid --uts --ipc --fork --kill-child --mount-proc "$0" be-node
        ;;
    be-node) [ $$ = 1 ] && be_node ;;
    *) sed -n '2,8s/^# \?//p' "$0" >&2 && exit 2 ;;
esac
