#!/bin/bash
#SBATCH -N2
#SBATCH --tasks-per-node 2
#SBATCH -t5
#SBATCH -omulti.out
echo "$SLURM_NTASKS tasks as $SLURM_TASKS_PER_NODE on $(scontrol show hostnames "$SLURM_JOB_NODELIST" | wc -l) nodes"
srun -l sh -c 'echo "node $SLURM_NODEID, place $SLURM_LOCALID"' | sort
