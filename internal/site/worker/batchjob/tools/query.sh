# A question about the task's job is answered for the lease's.
own=$SLURM_JOB_ID lease=$slurm_job
[[ ${0##*/} != oarstat ]] || own=$OAR_JOB_ID lease=$oar_job
# A change to the lease's job would hit the other tasks too.
[[ ${0##*/} != scontrol || " $* " == *" show "* ]] || own=
if [[ $own ]]; then
	[[ -z $SLURM_ARRAY_TASK_ID ]] || set -- "${@//${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID/$lease}"
	set -- "${@//$own/$lease}"
fi
exec_real "${0##*/}" "$@"
