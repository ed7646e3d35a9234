#!/bin/sh
#SBATCH -t 5
echo "$SLURM_JOB_NAME ${SLURM_NTASKS-unset} ${SLURM_CPUS_PER_TASK-unset} ${SLURM_ARRAY_TASK_ID-unset}"
#SBATCH --array=1-3
echo "$# arguments: $1|$2"
echo "dose $DOSE" > dose.txt
