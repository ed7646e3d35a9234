# At what size does a population settle? docs/tutorial-daily-loop.md walks through it.
name: population
budget: 2
sweep: rates.csv
command: ./settle {{rate}}
inputs: [settle]
estimate: 2s
