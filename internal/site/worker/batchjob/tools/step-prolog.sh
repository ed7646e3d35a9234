# Slurm sets the variables that this prints.
[[ -z $GRIDBROKER_SLOT_PROLOG ]] || "$GRIDBROKER_SLOT_PROLOG"
for _part in JOB_ID TASK_ID; do echo "unset SLURM_ARRAY_$_part"; done
echo "$GRIDBROKER_STEP_VARIABLES"
