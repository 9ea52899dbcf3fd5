#!/bin/sh
# usage: slurm.sh CLDRIVE
# Starts a Slurm of one node, runs examples/batch.sbatch on it, and compares the shards with a single
# run. It has namespaces of its own: its only network is a loopback, and its daemons end with it.
set -eu
cldrive=$(realpath "$1") example=$(realpath examples/batch.sbatch)

if [ "${2:-}" != inside ]; then
  [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
  exec $sudo unshare --net --uts --pid --mount-proc --fork --kill-child "$0" "$cldrive" inside
fi

[ "$(ip -o link | grep -v -c ': lo:.*\|state DOWN')" = 0 ] || {
  echo 'There is a network besides the loopback here.' >&2
  exit 1
}
hostname localhost
ip link set lo up
# The resolver believes in IPv4 only where there is an address besides 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

work=$(mktemp -d)
trap 'status=$?; [ $status = 0 ] || tail -n 15 "$work"/*.log "$work"/*.out; rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
chmod 755 "$work"
cd "$work"
export SLURM_CONF="$work/slurm.conf" XDG_CACHE_HOME="$work/cache" CLDRIVE="$cldrive"

cat >slurm.conf <<END
ClusterName=proof
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket=$work/munge.socket
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=localhost Default=YES State=UP
END

wait_for() {
  for _ in $(seq 60); do
    sh -c "$1" >/dev/null 2>&1 && return
    sleep 1
  done
  echo "Gave up waiting for: $1" >&2
  exit 1
}

mkdir state spool
mungekey --create --keyfile="$work/munge.key"
munged --foreground --key-file="$work/munge.key" --socket="$work/munge.socket" --pid-file="$work/munge.pid" \
  --seed-file="$work/munge.seed" >munged.log 2>&1 &
wait_for 'test -S munge.socket'
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D >slurmd.log 2>&1 &
wait_for 'sinfo --noheader --format=%t | grep -x idle'

mkdir kernels
for number in $(seq 40); do
  cat >"kernels/$number.cl" <<END
kernel void scale(global float *a) { a[get_global_id(0)] *= $number; }
kernel void shift(global int *a) { a[get_global_id(0) + $((number % 2))] = $number; }
END
done
echo 'kernel void broken(' >kernels/broken.cl

set -- kernels --platform oclgrind --sizes 16,64 --generator rand
timeout 600 sbatch --wait --array=1-4 "$example" shards "$@"
"$cldrive" batch --output single.jsonl "$@"

without_times() { cat "$@" | sed -E 's/"[a-z]+_ns": ?(\[[0-9, ]*\]|[0-9]+)//g' | sort; }
without_times single.jsonl >single
without_times shards/*.jsonl | diff single -
wc -l shards/*.jsonl
echo "The shards equal the single run's $(wc -l <single) records, times aside."
