package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/units"
	"github.com/spf13/cobra"
)

// retryFlags are the changes that a retry is told to make.
type retryFlags struct {
	memory, walltime          string
	refreshInputs, keepInputs bool
}

func (c *cli) retryCommand() *cobra.Command {
	var out string
	var flags retryFlags
	cmd := &cobra.Command{
		Use:   "retry ID [TASK...]",
		Short: "Run the failed tasks of an application again",
		Long: `Run the failed tasks again, and those that never ran, within the same budget. Tasks of later
stages that went on without the failed ones run again too. So does a task whose stored output is
damaged or missing. All other tasks that are done stay so.
--memory and --walltime are for the stages that have failed tasks. The inputs are those of the
submission, unless --refresh-inputs reads them again. If your files have changed since, it runs
nothing until you choose --refresh-inputs or --keep-inputs. The column inputs_version of the
results says which version made each row.
Given TASKs, such as 3,7-9 or STAGE/3, run only those again, also while the application runs.
A task that is done or running is left as it is.`,
		Example: `  gridbroker retry 7 --memory 8G
  gridbroker retry 7 3,7-9
  gridbroker retry 7 --refresh-inputs`,
		Args:              takesID(anyNumber),
		ValidArgsFunction: c.completeTasks(api.TaskFailed),
		RunE: c.action(func(ctx context.Context, args []string) error {
			if len(args) > 1 {
				return c.retryTasks(ctx, args[0], args[1:], out, flags)
			}
			return c.retry(ctx, args[0], out, flags)
		}),
	}
	addOutFlag(cmd, &out, "where they went before")
	addNotifyFlag(cmd)
	cmd.Flags().StringVar(&flags.memory, "memory", "", "give each task this `SIZE` of memory, such as 8G")
	cmd.Flags().StringVar(&flags.walltime, "walltime", "", "let each task run for this `DURATION`")
	cmd.Flags().BoolVar(&flags.refreshInputs, "refresh-inputs", false, "send the input files as they are now")
	cmd.Flags().BoolVar(&flags.keepInputs, "keep-inputs", false, "use the files that were sent before, though yours have changed")
	return cmd
}

// limits gives the flags that change the tasks' limits, as they were typed.
func (f retryFlags) limits() (words []string) {
	if f.memory != "" {
		words = append(words, "--memory", f.memory)
	}
	if f.walltime != "" {
		words = append(words, "--walltime", f.walltime)
	}
	return words
}

func (f retryFlags) parse() (revision api.Revision, err error) {
	if f.refreshInputs && f.keepInputs {
		return revision, usagef("give --refresh-inputs for your files as they are now, or --keep-inputs for those sent before, but not both")
	}
	if f.memory != "" {
		if revision.Memory, err = units.ParseBytes(f.memory); err != nil || revision.Memory == 0 {
			return revision, usagef("--memory: %w", cmp.Or(err, errors.New("give an amount above zero")))
		}
	}
	if f.walltime != "" {
		walltime, err := units.ParseDuration(f.walltime)
		revision.Walltime = units.Seconds(walltime)
		if err != nil || walltime == 0 {
			return revision, usagef("--walltime: %w", cmp.Or(err, errors.New("give an amount above zero")))
		}
	}
	return revision, nil
}

func (c *cli) retry(ctx context.Context, id, out string, flags retryFlags) error {
	revision, err := flags.parse()
	if err != nil {
		return err
	}
	return c.continueRun(ctx, id, out, func(uncancelled context.Context, broker *client.Client, status api.Status, how api.Resumption) (api.Status, error) {
		allDone := status.Tasks.Done == status.Tasks.Total
		if allDone && (flags.refreshInputs || flags.limits() != nil) {
			c.notef("%s", display.NothingToRetry(status, true))
			return resumeUnlessOver(uncancelled, broker, status, how)
		}
		how.Revision = revision
		if how.Refreshed, err = c.inputsToRetry(ctx, broker, status, nil, flags); err != nil {
			return status, err
		}
		retried, err := broker.Retry(uncancelled, status.ID, how)
		// The last tasks may have succeeded meanwhile, and then this retry has run nothing.
		if err == nil && retried.Retried != nil && (status.Retried == nil || status.Retried.Number < retried.Retried.Number) {
			c.notef("%s", display.Retry(*retried.Retried, retried.InputsVersion, flags.refreshInputs))
		} else if err == nil && allDone {
			c.notef("%s", display.NothingToRetry(status, false))
		}
		return retried, err
	})
}
