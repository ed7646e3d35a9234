#!/usr/bin/env bash
#SBATCH -J count
#SBATCH -a 1-3%2
#SBATCH -o logs/%x_%A_%a.out
#SBATCH -e logs/%x_%A_%a.err
#SBATCH -t 0-00:05
set -euo pipefail
sample=$(sed -n "${SLURM_ARRAY_TASK_ID}p" samples.txt)
mkdir -p counts
tail -1 "data/$sample.fa" | wc -c > "counts/$sample.txt"
echo "did $sample"
echo "task $SLURM_ARRAY_TASK_ID of $SLURM_ARRAY_TASK_COUNT" >&2
