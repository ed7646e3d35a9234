# gridbroker sim run configs/experiments/greedy.yaml --first-seed 1001 --out greedy
# docs/economy-experiment.md tells the method. The greedy account fills the grid, so this is a shorter day than in economy.yaml.
kind: economy
name: A greedy account
description: >-
  One account submits enough work to fill the grid, before anybody else has come. How many of the
  other accounts' applications does that make late?
seeds: 3

grid: ../grids/grid5000.yaml
loads: [0.6]
warm_up: 24h

arrivals: 4h
per_hour: 10
sweep_tasks: [50, 500]
task_time: [1m, 30m]
parallel_ranks: [16, 256]
parallel_time: [10m, 4h]

studies: [greedy]
algorithms: [ga]
study_load: 0.6
