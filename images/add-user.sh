#!/bin/sh
# add-user.sh NAME ID FOLDER...: a new volume takes the owner and mode of the folder it is mounted on.
set -eu

name=$1 id=$2
shift 2
echo "$name:x:$id:$id::/nonexistent:/usr/sbin/nologin" >>/etc/passwd
echo "$name:x:$id:" >>/etc/group
install --directory --owner "$id" --group "$id" "$@"
