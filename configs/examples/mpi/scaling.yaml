# The same problem on 1, 4 and 8 ranks. docs/tutorial-mpi-scaling.md walks through it.
name: scaling
budget: 10
estimate: 10s
walltime: 4m
# setup: module load gcc openmpi
script: |
  start=$(date +%s%N)
  mpirun -n "$GRIDBROKER_CORES" -machinefile "$GRIDBROKER_NODEFILE" inputs/build/1/pi 20000000
  echo "{\"ranks\": $GRIDBROKER_CORES, \"ms\": $((($(date +%s%N) - start) / 1000000))}" >"$GRIDBROKER_RESULT"
stages:
  - {name: build, command: mpicc -O2 -o pi pi.c, inputs: [pi.c], outputs: [pi], keep: false}
  - {name: one, after: [build], ranks: 1}
  - {name: four, after: [build], ranks: 4}
  - {name: eight, after: [build], ranks: 8}
