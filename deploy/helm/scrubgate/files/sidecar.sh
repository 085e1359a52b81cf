# Process 1 of each sidecar. $0 is the service's name, and the rest is its command.
trap 'exit 0' TERM
exec 2>/dev/null
socket=/run/scrubgate/$0/socket

# Kubernetes restarts a sidecar, but a detector that has lost the job's known values would let them
# through. So a service that died stays dead, and the whole pod is tried again.
if ! mkdir /tmp/started; then
    sleep infinity &
    wait
fi

# A traceback could quote a file, and logs outlive the job. Only a service that has seen none is heard.
"$@" >/dev/null 2>/tmp/stderr &
until [ -S "$socket" ]; do
    if ! kill -0 $!; then
        tail -n 1 /tmp/stderr >/dev/termination-log
        break
    fi
    sleep 0.2
done
rm /tmp/stderr
[ "$0" != clamd ] || chmod 666 "$socket" # Its confinement keeps it from doing this itself.
wait $!
