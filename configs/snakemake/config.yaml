# A profile for Snakemake 7: each job is a task of an open application, under its budget.
#
#   export GRIDBROKER_APPLICATION=$(gridbroker open --grid grid.yaml --budget 500)
#   snakemake --profile /usr/share/gridbroker/snakemake
#   gridbroker close $GRIDBROKER_APPLICATION

# Snakemake gives this to sh. With exec and --parent, a job is cancelled as soon as Snakemake is gone.
cluster-sync: >-
  exec gridbroker exec "$GRIDBROKER_APPLICATION" --here --parent $PPID
  --cores {threads} --memory {resources.mem_mb}M --gpus {resources.gpus} --estimate {resources.runtime}m --

# Zero asks for nothing: the cores' share of memory, no GPU, and no estimate.
default-resources: [mem_mb=0, gpus=0, runtime=0]

# Snakemake looks for jobs that have ended only every 10 s, so enough must wait to keep the leases busy.
# A job that waits is a process on this machine, and no batch job.
jobs: 200

# The usual limit spares a batch manager, which gets no call for each job here.
max-jobs-per-second: 100

# A file that a node wrote may take a while to show here.
latency-wait: 60
