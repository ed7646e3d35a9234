#!/bin/bash
#SBATCH	--exclusive
#SBATCH --nodes=1-1 --time=5 --output=100%%.out
echo "$SLURM_CPUS_ON_NODE $SLURM_JOB_CPUS_PER_NODE $SLURM_TASKS_PER_NODE"
