#!/bin/bash
#SBATCH -n 2 -c 1 -N 1 -t 5
for sample in liver lung; do
	srun -Q --exclusive -n 1 -o "$sample-%j.txt" tail -1 "data/$sample.fa" &
done
wait
