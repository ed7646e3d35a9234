#!/bin/bash
#SBATCH --chdir=run
#SBATCH --input=numbers.txt
#SBATCH --output=sorted.txt
#SBATCH --error=/dev/null
#SBATCH --time=5
sort -n
wc -l < "$SLURM_SUBMIT_DIR/samples.txt"
echo unseen >&2
