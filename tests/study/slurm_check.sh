#!/usr/bin/env bash
# Runs the smoke grid through a throwaway one-node Slurm and compares its tables with a local run's.
# Needs root, Debian's slurm-wlm and munge, and snakemake on PATH. From the repository's root:
#     tests/study/slurm_check.sh
set -euo pipefail

# Namespaces of its own keep Slurm's ports on a private loopback, and /etc/slurm untouched.
if [ "${1:-}" != inside ]; then exec unshare --net --mount "$0" inside; fi
ip link set lo up
# Slurm resolves no name unless the host has an address besides 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

work=$(mktemp -d)
chmod 755 "$work"
trap 'kill $(jobs -p); wait; rm -rf "$work"' EXIT
mount -t tmpfs tmpfs /etc/slurm
node=$(hostname -s)
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=check
SlurmctldHost=$node(127.0.0.1)
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MinJobAge=86400
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES
CONF
mungekey --create --keyfile="$work/munge.key"
munged --foreground --key-file="$work/munge.key" --socket="$work/munge.socket" \
    --pid-file="$work/munge.pid" --seed-file="$work/munge.seed" 2>"$work/munged.log" &
sleep 1
slurmctld -D 2>"$work/slurmctld.log" &
slurmd -D 2>"$work/slurmd.log" &
timeout 60 sh -c 'until sinfo -h -o %t | grep -qx idle; do sleep 1; done' || { cat "$work"/*.log; exit 1; }

smoke() {
    snakemake "${@:2}" --configfile config/smoke.yaml \
        --config results_dir="$work/$1" figures_dir="$work/$1/figures"
}
smoke local --cores 2
# This Slurm keeps no accounts, so job states come from squeue.
smoke slurm --profile profiles/slurm --slurm-status-command squeue --slurm-no-account \
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2
squeue --states=all --noheader --format="%T %m %l" | sort | uniq -c
diff -r "$work/local/tables" "$work/slurm/tables"
diff -r "$work/local/differences" "$work/slurm/differences"
echo "Slurm and a local run give the same tables."
