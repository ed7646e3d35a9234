#!/bin/bash

### Each task does a block of five.
#SBATCH --array 0-10:5
#SBATCH --time 5:00
##SBATCH --mem=500G

seq "$SLURM_ARRAY_TASK_ID" $((SLURM_ARRAY_TASK_ID + SLURM_ARRAY_TASK_STEP - 1))
echo "from $SLURM_ARRAY_TASK_MIN to $SLURM_ARRAY_TASK_MAX"
