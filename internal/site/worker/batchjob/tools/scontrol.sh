# Outside Slurm, this answers what scripts ask about their own job.
case "$1 $2" in
"show hostname" | "show hostnames") tr , '\n' <<<"${3:-$SLURM_JOB_NODELIST}" ;;
"show job" | "show jobid") echo "JobId=$SLURM_JOB_ID JobName=$SLURM_JOB_NAME NodeList=$SLURM_JOB_NODELIST NumNodes=$SLURM_JOB_NUM_NODES" ;;
*) fail "the site $GRIDBROKER_SITE does not run Slurm, so only 'show hostnames' and 'show job' work" ;;
esac
