# A task that saves its work, and so can outlast a lease. docs/checkpoints.md explains it.
command: python3 collatz.py {{limit}}
sweep: {limit: [2000000, 3000000]}
inputs: [collatz.py]
outputs: []
estimate: 30s
checkpoint: {files: [state.json], signal: USR1, grace: 5s}
