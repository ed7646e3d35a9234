# A question about the task's job is answered for the lease's.
_own=$SLURM_JOB_ID _lease=$_slurm_job
[[ ${0##*/} != oarstat ]] || _own=$OAR_JOB_ID _lease=$_oar_job
# A change to the lease's job would hit the other tasks too.
[[ ${0##*/} != scontrol || " $* " == *" show "* ]] || _own=
if [[ $_own ]]; then
	[[ -z $SLURM_ARRAY_TASK_ID ]] || set -- "${@//${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID/$_lease}"
	set -- "${@//$_own/$_lease}"
fi
exec_real "${0##*/}" "$@"
