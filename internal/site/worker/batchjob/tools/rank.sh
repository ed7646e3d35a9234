# rank STEP NUMBER COMMAND... is one process of an srun outside Slurm. With mpi for a number, mpirun has given it one.
_step=$1 _rank=$2
shift 2
[[ $_rank != mpi ]] || _rank=${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-$PMIX_RANK}}
source "$_step/variables"
cd "$_step_folder" || exit
export SLURM_PROCID=$_rank SLURM_NODEID=0 SLURM_LOCALID=$_rank
while _share=$(((_step_count + _step_nodes - 1 - SLURM_NODEID) / _step_nodes)) && ((SLURM_LOCALID >= _share && SLURM_NODEID < _step_nodes - 1)); do
	SLURM_LOCALID=$((SLURM_LOCALID - _share)) SLURM_NODEID=$((SLURM_NODEID + 1))
done
SLURMD_NODENAME=$(sed -n "$((_rank + 1))p" "$_step/hosts")

own_file() {
	local _name=${1//%t/$_rank}
	_name=${_name//%n/$SLURM_NODEID}
	echo "${_name//%N/$SLURMD_NODENAME}"
}
[[ -z $_step_stdout ]] || exec >>"$(own_file "$_step_stdout")" 2>&1
[[ -z $_step_stderr ]] || exec 2>>"$(own_file "$_step_stderr")"
[[ $_step_label ]] || exec "$@"
set -o pipefail
"$@" | sed -u "s/^/$_rank: /"
