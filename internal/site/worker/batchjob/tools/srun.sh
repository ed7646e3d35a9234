# Under Slurm, this is the real srun in the lease's job. Elsewhere it starts the processes itself.

# own_names replaces the patterns that Slurm would fill in for the lease's job, and so alike for all its tasks.
own_names() {
	local name=${1//%[jJ]/$SLURM_JOB_ID}
	name=${name//%A/${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}}
	name=${name//%a/$SLURM_ARRAY_TASK_ID}
	echo "${name//%x/"$SLURM_JOB_NAME"}"
}

options=() unknown=
step_count='' step_nodes='' step_per_node='' step_cores='' step_hosts='' step_label='' step_stdout='' step_stderr='' step_folder=$PWD
while [[ $1 == -* ]]; do
	option=$1 value=
	shift
	case $option in
	--) break ;;
	--*=*) value=${option#*=} option=${option%%=*} ;;
	-[nNcoeDwmtpAJGCqxir]?*) value=${option:2} option=${option:0:2} ;;
	-[nNcoeDwmtpAJGCqxir] | --ntasks | --nodes | --ntasks-per-* | --tasks-per-node | --cpus-per-* | --output | --error | --chdir | --nodelist | \
		--distribution | --time | --partition | --account | --job-name | --gpus | --gpus-per-* | --gres | --mem | --mem-per-* | --mpi | \
		--cpu[-_]bind | --gpu-bind | --mem-bind | --hint | --threads-per-core | --export | --input | --relative)
		value=$1
		shift
		;;
	esac
	case $option in
	-n | --ntasks) step_count=$value ;;
	-N | --nodes) step_nodes=${value%-*} ;;
	--ntasks-per-node | --tasks-per-node) step_per_node=$value ;;
	-c | --cpus-per-task) step_cores=$value ;;
	-w | --nodelist) step_hosts=$value ;;
	-l | --label) step_label=yes ;;
	-D | --chdir) step_folder=$value ;;
	-o | --output) value=$(own_names "$value") step_stdout=$value ;;
	-e | --error) value=$(own_names "$value") step_stderr=$value ;;
	--export) [[ $value == ALL ]] || unknown=$option=$value ;;
	# These only place or bind the processes, or name the step.
	-[mtpAJGCquvQKk] | -K[01] | --distribution | --time | --partition | --account | --job-name | --gpus* | --gres* | --mem* | --mpi | --cpu[-_]bind | --gpu-bind | \
		--hint | --threads-per-core | --ntasks-per-core | --ntasks-per-socket | --exclusive | --exact | --overlap | --unbuffered | --verbose | --quiet | --kill-on-bad-exit | --wait) ;;
	*) unknown=$option ;;
	esac
	if [[ $option == --* && $value ]]; then options+=("$option=$value"); else options+=("$option" ${value:+"$value"}); fi
done

# binds_cores asks Slurm once in a lease.
binds_cores() {
	[[ -s $tools/task-plugin ]] || (exec_real scontrol show config) 2>/dev/null | grep '^TaskPlugin ' >>"$tools/task-plugin"
	! grep -qE 'none|null' "$tools/task-plugin"
}

if [[ $slurm_job ]]; then
	# The tasks of a lease ask for no binding. Where Slurm cannot bind at all, srun would say so in the script's output.
	[[ $SLURM_CPU_BIND != none ]] || binds_cores || unset SLURM_CPU_BIND
	exec_real srun "${options[@]}" "$@"
fi

[[ -z $unknown ]] || fail "$unknown works only under Slurm, which the site $GRIDBROKER_SITE does not run"
(($#)) || fail "give a command to run"
[[ $step_count$step_nodes$step_per_node != *[^0-9]* ]] || fail "a count of tasks or nodes must be a whole number"
IFS=, read -ra hosts <<<"${step_hosts:-$SLURM_JOB_NODELIST}"
((${step_nodes:-0} <= ${#hosts[@]})) || fail "the job has only ${#hosts[@]} nodes"
step_nodes=${step_nodes:-${#hosts[@]}}
[[ -z $step_per_node ]] || step_count=${step_count:-$((step_per_node * step_nodes))}
step_count=${step_count:-${SLURM_NTASKS:-$step_nodes}}
((step_count >= step_nodes)) || step_nodes=$step_count
((step_count > 0)) || fail "a step needs at least one task"

# Each process reads the step's variables from a file, since no environment reaches another node.
step=$(mktemp -d "$tools/step-XXXXXX") || exit
trap 'rm -rf "$step"' EXIT
export SLURM_NTASKS=$step_count SLURM_NPROCS=$step_count SLURM_STEP_NUM_TASKS=$step_count SLURM_NNODES=$step_nodes
[[ -z $step_cores ]] || export SLURM_CPUS_PER_TASK=$step_cores
{
	export -p
	declare -p step_count step_nodes step_label step_stdout step_stderr step_folder
} >"$step/variables"
for file in "$step_stdout" "$step_stderr"; do
	[[ -z $file || $file == *%* ]] || (cd "$step_folder" && : >"$file") || exit
done
for ((node = 0; node < step_nodes; node++)); do
	for ((i = 0; i < (step_count + step_nodes - 1 - node) / step_nodes; i++)); do echo "${hosts[node]}"; done
done >"$step/hosts"

# Only mpirun can join the processes of an MPI program, and nothing tells such a program from another.
if ((step_count > 1)) && mpirun=$(find_real mpirun); then
	OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none OMPI_MCA_orte_default_hostfile=$step/hosts PRTE_MCA_prte_default_hostfile=$step/hosts \
		HYDRA_HOST_FILE=$step/hosts I_MPI_HYDRA_HOST_FILE=$step/hosts "$mpirun" -n "$step_count" "$tools/rank" "$step" mpi "$@"
	exit
fi
rank=0 children=() status=0
exec 3<&0
while read -r host; do
	if [[ $host == "$first_host" ]]; then
		"$tools/rank" "$step" "$rank" "$@" <&3 &
	else
		"$tools/oarsh" "$host" "$(printf '%q ' "$tools/rank" "$step" "$rank" "$@")" </dev/null &
	fi
	children+=($!) rank=$((rank + 1))
done <"$step/hosts"
for child in "${children[@]}"; do
	wait "$child" || status=$(($? > status ? $? : status))
done
exit "$status"
