#!/bin/bash
#SBATCH --job-name=serial_test      # a short name
#SBATCH --mail-type=END,FAIL        # when to write
#SBATCH --mail-user=me@example.org
#SBATCH --ntasks=1                  # one core
#SBATCH --mem=100mb
#SBATCH --time=00:05:00             # hours:minutes:seconds
#SBATCH --output=serial_%j.log

echo "$SLURM_JOB_NAME on $SLURM_JOB_NUM_NODES node with $SLURM_MEM_PER_NODE MB"
grep -c missing samples.txt
echo "a warning" >&2
sort samples.txt | head -1
