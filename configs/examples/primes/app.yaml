# Counts the primes below 10,000,000, a task for each range of 100,000 numbers.
# The counts add up to 664,579:
#
#   cat results/tasks/*/stdout | awk '{ total += $1 } END { print total }'

name: primes
budget: 5         # credits; never exceeded
deadline: 10m
optimize: time    # buys from every site; with --optimize cost the cheapest is enough
command: ./sieve --from {{from}} --to {{to}}
sweep: ranges.csv # a task per row
inputs: [sieve]
outputs: ["*.json"]
walltime: 2m      # per task
retries: 1
max_failures: 10%
resources: {cores: 1}
