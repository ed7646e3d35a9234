# A Slurm site. On its login node:
#
#   gridbroker agent check --site slurm.yaml

name: nancy
manager: slurm
spool: ~/gridbroker-spool  # all the nodes must see it
allow: [lab-a, lab-b]      # their tasks run under your Unix account
owner: lab-nancy           # the account that earns the revenue
limits: {cores: 512, walltime: 12h, queued_leases: 20}
submit_args: [--account=abc]
setup: |
  module load gcc openmpi
clusters:
  - name: standard
    partition: compute     # with no price, a credit is an hour of Slurm's billing unit
  - name: fast
    partition: compute-long
    properties: icelake    # a Slurm constraint
    submit_args: [--qos=long]
    speed: 1.6
    price: 2               # credits per core-hour, whatever Slurm bills
