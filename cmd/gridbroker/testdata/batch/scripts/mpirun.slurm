#!/bin/bash
#SBATCH --ntasks=3
#SBATCH --job-name="mpi test"
#SBATCH --output=%x.out
#SBATCH --time=5
mpirun -np "$SLURM_NTASKS" ./ranks
