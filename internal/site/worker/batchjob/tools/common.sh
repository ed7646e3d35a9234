# Every stand-in starts with this. The lines above say what the lease's own job is.
# Names start with _, since setting one that the script has exported would change it for the command too.

fail() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# find_real prints the path of a command, other than its stand-in.
find_real() {
	local _folder _folders
	IFS=: read -ra _folders <<<"$PATH:$_lease_path"
	for _folder in "${_folders[@]}"; do
		if [[ $_folder != "$_tools" && -f $_folder/$1 && -x $_folder/$1 ]]; then
			echo "$_folder/$1"
			return
		fi
	done
	return 1
}

# exec_real becomes the real command, in the lease's job.
exec_real() {
	local _real
	_real=$(find_real "$1") || fail "the site has no $1 on the PATH"
	if [[ $_slurm_job ]]; then
		export SLURM_JOB_ID=$_slurm_job SLURM_JOBID=$_slurm_job
		unset SLURM_MEM_PER_CPU SLURM_MEM_PER_GPU SLURM_MEM_PER_NODE
		[[ -z $_slurm_memory ]] || export SLURM_MEM_PER_NODE=$_slurm_memory
	fi
	[[ -z $_oar_job ]] || export OAR_JOB_ID=$_oar_job OAR_JOBID=$_oar_job
	exec "$_real" "${@:2}"
}

