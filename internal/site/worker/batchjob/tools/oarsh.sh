# This runs a command on a node of the job, in the way that the site has for that.
_given=("$@")
while [[ $1 == -* ]]; do
	[[ $1 != -[bcDEeFIiJLlmOopQRSWw] ]] || shift
	shift
done
_host=$1
[[ $_host ]] || fail "give a node of the job, and a command"
shift
# A job of one node has no key for the real oarsh.
if [[ $_host == "$_first_host" || $_host == localhost ]]; then
	cd || exit
	exec "$BASH" -c "$*"
elif [[ $_oar_job ]]; then
	exec_real oarsh "${_given[@]}"
elif [[ $_slurm_job ]]; then
	unset SLURM_NTASKS_PER_NODE
	exec_real srun --overlap --nodes=1 --ntasks=1 --nodelist="$_host" --chdir="$HOME" "$BASH" -c "$*"
fi
exec_real ssh "${_given[@]}"
