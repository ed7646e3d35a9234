# rank STEP NUMBER COMMAND... is one process of an srun outside Slurm. With mpi for a number, mpirun has given it one.
step=$1 rank=$2
shift 2
[[ $rank != mpi ]] || rank=${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-$PMIX_RANK}}
source "$step/variables"
cd "$step_folder" || exit
export SLURM_PROCID=$rank SLURM_NODEID=0 SLURM_LOCALID=$rank
while share=$(((step_count + step_nodes - 1 - SLURM_NODEID) / step_nodes)) && ((SLURM_LOCALID >= share && SLURM_NODEID < step_nodes - 1)); do
	SLURM_LOCALID=$((SLURM_LOCALID - share)) SLURM_NODEID=$((SLURM_NODEID + 1))
done
SLURMD_NODENAME=$(sed -n "$((rank + 1))p" "$step/hosts")

own_file() {
	local name=${1//%t/$rank}
	name=${name//%n/$SLURM_NODEID}
	echo "${name//%N/$SLURMD_NODENAME}"
}
[[ -z $step_stdout ]] || exec >>"$(own_file "$step_stdout")" 2>&1
[[ -z $step_stderr ]] || exec 2>>"$(own_file "$step_stderr")"
[[ $step_label ]] || exec "$@"
set -o pipefail
"$@" | sed -u "s/^/$rank: /"
