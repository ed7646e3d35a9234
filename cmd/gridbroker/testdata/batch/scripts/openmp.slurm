#!/bin/bash
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=2
#SBATCH --mem-per-cpu=50M
#SBATCH --partition=main
#SBATCH --time=0:05:00
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
srun printenv OMP_NUM_THREADS
echo "$SLURM_CPUS_ON_NODE cores, $SLURM_MEM_PER_CPU MB each, in $SLURM_JOB_PARTITION"
scontrol show job "$SLURM_JOB_ID" > /dev/null
