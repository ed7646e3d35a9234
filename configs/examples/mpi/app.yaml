# Integrates pi with 4 MPI ranks on 2 nodes, a task for each number of steps.
# The site needs mpicc and mpirun, of MPICH or Open MPI. Each task prints
#
#   pi = 3.14159265 on 4 ranks

name: mpi
budget: 5
script: |
  mpicc -O2 -o pi pi.c
  mpirun -n "$GRIDBROKER_CORES" -machinefile "$GRIDBROKER_NODEFILE" ./pi "$PARAM_steps"
sweep: {steps: [1000000, 10000000]}
inputs: [pi.c]
estimate: 10s
walltime: 5m
resources: {nodes: 2, ranks: 4}
