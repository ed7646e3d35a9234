#!/usr/bin/env python3
#SBATCH --job=py --arr=1-2 --out=%x-%a.out --time=5
import os, sys
print(int(os.environ["SLURM_ARRAY_TASK_ID"]) ** 3, sys.argv[1:])
