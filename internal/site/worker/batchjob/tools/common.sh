# Every stand-in starts with this. The lines above say what the lease's own job is.

fail() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# find_real prints the path of a command, other than its stand-in.
find_real() {
	local folder folders
	IFS=: read -ra folders <<<"$PATH:$lease_path"
	for folder in "${folders[@]}"; do
		if [[ $folder != "$tools" && -f $folder/$1 && -x $folder/$1 ]]; then
			echo "$folder/$1"
			return
		fi
	done
	return 1
}

# exec_real becomes the real command, in the lease's job.
exec_real() {
	local real
	real=$(find_real "$1") || fail "the site has no $1 on the PATH"
	if [[ $slurm_job ]]; then
		export SLURM_JOB_ID=$slurm_job SLURM_JOBID=$slurm_job
		unset SLURM_MEM_PER_CPU SLURM_MEM_PER_GPU SLURM_MEM_PER_NODE
		[[ -z $slurm_memory ]] || export SLURM_MEM_PER_NODE=$slurm_memory
	fi
	[[ -z $oar_job ]] || export OAR_JOB_ID=$oar_job OAR_JOBID=$oar_job
	exec "$real" "${@:2}"
}

