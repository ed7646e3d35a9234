# Under Slurm, this is the real srun in the lease's job. Elsewhere it starts the processes itself.

# own_names replaces the patterns that Slurm would fill in for the lease's job, and so alike for all its tasks.
own_names() {
	local _name=${1//%[jJ]/$SLURM_JOB_ID}
	_name=${_name//%A/${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}}
	_name=${_name//%a/$SLURM_ARRAY_TASK_ID}
	echo "${_name//%x/"$SLURM_JOB_NAME"}"
}

_options=() _unknown=
_step_count='' _step_nodes='' _step_per_node='' _step_cores='' _step_hosts='' _step_label='' _step_stdout='' _step_stderr='' _step_folder=$PWD
while [[ $1 == -* ]]; do
	_option=$1 _value=
	shift
	case $_option in
	--) break ;;
	--*=*) _value=${_option#*=} _option=${_option%%=*} ;;
	-[nNcoeDwmtpAJGCqxir]?*) _value=${_option:2} _option=${_option:0:2} ;;
	-[nNcoeDwmtpAJGCqxir] | --ntasks | --nodes | --ntasks-per-* | --tasks-per-node | --cpus-per-* | --output | --error | --chdir | --nodelist | \
		--distribution | --time | --partition | --account | --job-name | --gpus | --gpus-per-* | --gres | --mem | --mem-per-* | --mpi | \
		--cpu[-_]bind | --gpu-bind | --mem-bind | --hint | --threads-per-core | --export | --input | --relative)
		_value=$1
		shift
		;;
	esac
	case $_option in
	-n | --ntasks) _step_count=$_value ;;
	-N | --nodes) _step_nodes=${_value%-*} ;;
	--ntasks-per-node | --tasks-per-node) _step_per_node=$_value ;;
	-c | --cpus-per-task) _step_cores=$_value ;;
	-w | --nodelist) _step_hosts=$_value ;;
	-l | --label) _step_label=yes ;;
	-D | --chdir) _step_folder=$_value ;;
	-o | --output) _value=$(own_names "$_value") _step_stdout=$_value ;;
	-e | --error) _value=$(own_names "$_value") _step_stderr=$_value ;;
	--export) [[ $_value == ALL ]] || _unknown=$_option=$_value ;;
	# These only place or bind the processes, or name the step.
	-[mtpAJGCquvQKk] | -K[01] | --distribution | --time | --partition | --account | --job-name | --gpus* | --gres* | --mem* | --mpi | --cpu[-_]bind | --gpu-bind | \
		--hint | --threads-per-core | --ntasks-per-core | --ntasks-per-socket | --exclusive | --exact | --overlap | --unbuffered | --verbose | --quiet | --kill-on-bad-exit | --wait) ;;
	*) _unknown=$_option ;;
	esac
	if [[ $_option == --* && $_value ]]; then _options+=("$_option=$_value"); else _options+=("$_option" ${_value:+"$_value"}); fi
done

# binds_cores asks Slurm once in a lease.
binds_cores() {
	[[ -s $_tools/task-plugin ]] || (exec_real scontrol show config) 2>/dev/null | grep '^TaskPlugin ' >>"$_tools/task-plugin"
	! grep -qE 'none|null' "$_tools/task-plugin"
}

if [[ $_slurm_job ]]; then
	# The tasks of a lease ask for no binding. Where Slurm cannot bind at all, srun would say so in the script's output.
	[[ $SLURM_CPU_BIND != none ]] || binds_cores || unset SLURM_CPU_BIND
	exec_real srun "${_options[@]}" "$@"
fi

[[ -z $_unknown ]] || fail "$_unknown works only under Slurm, which the site $GRIDBROKER_SITE does not run"
(($#)) || fail "give a command to run"
[[ $_step_count$_step_nodes$_step_per_node != *[^0-9]* ]] || fail "a count of tasks or nodes must be a whole number"
IFS=, read -ra _hosts <<<"${_step_hosts:-$SLURM_JOB_NODELIST}"
((${_step_nodes:-0} <= ${#_hosts[@]})) || fail "the job has only ${#_hosts[@]} nodes"
_step_nodes=${_step_nodes:-${#_hosts[@]}}
[[ -z $_step_per_node ]] || _step_count=${_step_count:-$((_step_per_node * _step_nodes))}
_step_count=${_step_count:-${SLURM_NTASKS:-$_step_nodes}}
((_step_count >= _step_nodes)) || _step_nodes=$_step_count
((_step_count > 0)) || fail "a step needs at least one task"

# Each process reads the step's variables from a file, since no environment reaches another node.
_step=$(mktemp -d "$_tools/step-XXXXXX") || exit
trap 'rm -rf "$_step"' EXIT
export SLURM_NTASKS=$_step_count SLURM_NPROCS=$_step_count SLURM_STEP_NUM_TASKS=$_step_count SLURM_NNODES=$_step_nodes
[[ -z $_step_cores ]] || export SLURM_CPUS_PER_TASK=$_step_cores
{
	export -p
	declare -p _step_count _step_nodes _step_label _step_stdout _step_stderr _step_folder
} >"$_step/variables"
for _file in "$_step_stdout" "$_step_stderr"; do
	[[ -z $_file || $_file == *%* ]] || (cd "$_step_folder" && : >"$_file") || exit
done
for ((_node = 0; _node < _step_nodes; _node++)); do
	for ((_i = 0; _i < (_step_count + _step_nodes - 1 - _node) / _step_nodes; _i++)); do echo "${_hosts[_node]}"; done
done >"$_step/hosts"

# Only mpirun can join the processes of an MPI program, and nothing tells such a program from another.
if ((_step_count > 1)) && _mpirun=$(find_real mpirun); then
	OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none OMPI_MCA_orte_default_hostfile=$_step/hosts PRTE_MCA_prte_default_hostfile=$_step/hosts \
		HYDRA_HOST_FILE=$_step/hosts I_MPI_HYDRA_HOST_FILE=$_step/hosts "$_mpirun" -n "$_step_count" "$_tools/rank" "$_step" mpi "$@"
	exit
fi
_rank=0 _children=() _status=0
exec 3<&0
while read -r _host; do
	if [[ $_host == "$_first_host" ]]; then
		"$_tools/rank" "$_step" "$_rank" "$@" <&3 &
	else
		"$_tools/oarsh" "$_host" "$(printf '%q ' "$_tools/rank" "$_step" "$_rank" "$@")" </dev/null &
	fi
	_children+=($!) _rank=$((_rank + 1))
done <"$_step/hosts"
for _child in "${_children[@]}"; do
	wait "$_child" || _status=$(($? > _status ? $? : _status))
done
exit "$_status"
