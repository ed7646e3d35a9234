# This runs a command on a node of the job, in the way that the site has for that.
given=("$@")
while [[ $1 == -* ]]; do
	[[ $1 != -[bcDEeFIiJLlmOopQRSWw] ]] || shift
	shift
done
host=$1
[[ $host ]] || fail "give a node of the job, and a command"
shift
# A job of one node has no key for the real oarsh.
if [[ $host == "$first_host" || $host == localhost ]]; then
	cd || exit
	exec "$BASH" -c "$*"
elif [[ $oar_job ]]; then
	exec_real oarsh "${given[@]}"
elif [[ $slurm_job ]]; then
	unset SLURM_NTASKS_PER_NODE
	exec_real srun --overlap --nodes=1 --ntasks=1 --nodelist="$host" --chdir="$HOME" "$BASH" -c "$*"
fi
exec_real ssh "${given[@]}"
