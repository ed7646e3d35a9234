# yaml-language-server: $schema=.gridbroker/application.schema.json
name: starter
budget: 5                  # credits: one buys a core for an hour, unless a site says otherwise
# deadline: fri 09:00

# A task for each value. The name of a CSV file gives one for each row instead.
sweep: {n: 1..20}

# Put your program here. {{n}} is replaced, and no shell is involved; for one, use script.
command: echo task {{n}}
estimate: 1s               # of one task; leave it out to have a few measured first

# inputs: [simulate, "cases/{{n}}.dat"]   # sent once to each site
# outputs: ["*.json"]                     # brought back
# setup: module load python
# resources: {cores: 1, memory: 2G}
