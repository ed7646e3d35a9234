#!/bin/bash
#SBATCH --export=MODE=fast
#SBATCH --open-mode=append
#SBATCH --output=samples.txt
#SBATCH --time=5
echo "$MODE ${DOSE-no dose}"
