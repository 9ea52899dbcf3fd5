#!/bin/sh
# Runs a batch as a Slurm job array, a shard in each task:
#
#   sbatch --array=1-16 examples/batch.sbatch RESULTS PATH... [flags of cldrive batch]
#   cat RESULTS/*.jsonl >all.jsonl
#
# The same command again runs only what is missing. To repeat some of the tasks, say how many there
# are in all: SHARDS=16 sbatch --array=3,7 ... For timed runs, give each task a device to itself, as
# with --gpus=1 or --exclusive. With CLDRIVE_COMMAND=vote, it runs cldrive vote.
#SBATCH --job-name=cldrive
#SBATCH --array=1-4
#SBATCH --requeue
set -eu

results=$1
shift
shard=$SLURM_ARRAY_TASK_ID shards=${SHARDS:-$SLURM_ARRAY_TASK_COUNT}
mkdir -p "$results"
exec "${CLDRIVE:-cldrive}" "${CLDRIVE_COMMAND:-batch}" --shard "$shard/$shards" \
  --jobs "${SLURM_CPUS_PER_TASK:-1}" --output "$results/$shard-of-$shards.jsonl" --resume "$@"
