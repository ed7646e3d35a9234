#!/bin/bash -l
#SBATCH --array=7,2-3 --output="part %3a.txt" --time=5
scratch=$SLURM_SUBMIT_DIR/scratch/$SLURM_JOB_ID
mkdir -p "${scratch%/*}" && mkdir "$scratch" || exit
cd "$scratch" || exit
srun sh -c 'echo $((SLURM_ARRAY_TASK_ID * 11)) > "$SLURM_SUBMIT_DIR/scratch/$SLURM_JOB_ID/value"'
cat value
