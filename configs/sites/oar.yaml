# An OAR site. On its front end, as an ordinary user:
#
#   gridbroker agent check --site oar.yaml

name: grenoble
manager: oar
spool: ~/gridbroker-spool  # all the nodes must see it
allow: [lab-a]             # its tasks run under your Unix account
owner: lab-grenoble        # the account that earns the revenue
limits: {cores: 256, walltime: 12h, queued_leases: 10}
submit_args: [--project, abc]
clusters:
  - name: dahu
    queue: default
    properties: cluster='dahu'  # an OAR property expression
    price: 0.5
