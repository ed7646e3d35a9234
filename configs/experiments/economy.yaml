# gridbroker sim run configs/experiments/economy.yaml --out economy
# docs/economy-experiment.md tells the method, and the terms that no key sets.
kind: economy
name: Economy
description: >-
  Applications with budgets and deadlines compete for the nine sites of Grid'5000, whose own users
  keep them busy. Does the broker keep its promises, and what do they cost?
seeds: 10

grid: ../grids/grid5000.yaml
loads: [0.3, 0.6, 0.85]
warm_up: 24h

arrivals: 24h
per_hour: 6
# Sizes are log-uniform between these bounds.
sweep_tasks: [50, 5000]
task_time: [1m, 30m]
parallel_ranks: [16, 256]
parallel_time: [10m, 4h]

studies: [algorithms, pricing, estimates, replanning, hard, hurried, caps, checkpoints]
algorithms: [ga, met, mct, mect, dbc, random]
# The other studies run the GA at this load, and hard and hurried run DBC beside it.
study_load: 0.6
