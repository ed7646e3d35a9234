package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/metrics"
	"github.com/gridbroker/gridbroker/testbed/replay"
	"github.com/gridbroker/gridbroker/testbed/timeline"
	"github.com/gridbroker/gridbroker/testbed/workload"
	"github.com/gridbroker/gridbroker/units"
)

type replayFlags struct {
	policy, estimates, order, selection, quantum, price string
	cores, coresPerNode                                 int
	replayOutputs
}

func (c *cli) simReplayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay TRACE",
		Short: "Replay a log of jobs under a queue policy, and measure the schedule",
		Long: `Replay a log of jobs under a queue policy, and measure the schedule.

TRACE is in the Standard Workload Format, or a Batsim workload; plain or gzip.`,
		Example: `  gridbroker sim replay kth.swf.gz --policy conservative
  gridbroker sim replay kth.swf.gz --estimates predicted
  gridbroker sim replay kth.swf.gz --policy easy --estimates exact --jobs-csv easy.csv --json
  gridbroker sim replay kth.swf.gz --policy gang --cores-per-node 4 --paraver gang.prv`,
		Args: takes("TRACE"),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.policy, "policy", "easy", "start jobs by this `NAME`: fcfs, easy, conservative, mpfs or gang")
	flags.IntVar(&f.cores, "cores", 0, "give the machine `N` cores (default: the log's)")
	flags.StringVar(&f.estimates, "estimates", "user", "tell the policy this `KIND` of length: user (the request), predicted or exact")
	flags.StringVar(&f.order, "order", "", "let easy or conservative backfill in this `ORDER`: fcfs or shortest (default fcfs; shortest on predictions)")
	flags.StringVar(&f.quantum, "quantum", "", "let gang's turns last this `DURATION` (default 10m)")
	flags.IntVar(&f.coresPerNode, "cores-per-node", 0, "group the cores into nodes of `N`, on one switch; under gang this also keeps each job on its nodes")
	flags.StringVar(&f.selection, "selection", "", "choose among those nodes by this `NAME`, such as best-fit, random or sdm (default first-fit)")
	flags.StringVar(&f.price, "price", "1", "count revenue at these `CREDITS` a core-hour")
	flags.StringVar(&f.jobsCSV, "jobs-csv", "", "write each job's times and cores to this `FILE`, with Batsim's columns")
	flags.StringVar(&f.paraver, "paraver", "", "write a trace for the viewer Paraver to this `FILE.prv`, with FILE.pcf and FILE.row beside it")
	cmd.RunE = c.action(func(ctx context.Context, args []string) error {
		if err := cmp.Or(atLeastOne(cmd, "cores", "cores-per-node"), f.replayOutputs.check(args[0])); err != nil {
			return badInput(err)
		}
		return c.simReplay(ctx, args[0], f)
	})
	return cmd
}

func (f replayFlags) options() (o replay.Options, err error) {
	o = replay.Options{CoresPerNode: f.coresPerNode}
	if o.Policy, err = oar.ParsePolicy(spelling.Fold(f.policy)); err != nil {
		return o, fmt.Errorf("--policy: %w", err)
	}
	if o.Estimates, err = replay.ParseEstimates(spelling.Fold(f.estimates)); err != nil {
		return o, fmt.Errorf("--estimates: %w", err)
	}
	o.Order = cmp.Or(replay.Order(spelling.Fold(f.order)), replay.DefaultOrder(o.Policy, o.Estimates))
	if o.Selector, err = oar.ParseSelector(spelling.Fold(f.selection)); err != nil {
		return o, fmt.Errorf("--selection: %w", err)
	}
	if f.quantum != "" {
		if o.Quantum, err = units.ParseDuration(f.quantum); err != nil {
			return o, fmt.Errorf("--quantum: %w", err)
		}
	}
	switch {
	case o.Order != replay.FCFS && o.Order != replay.Shortest:
		return o, fmt.Errorf("--order is %q; use fcfs or shortest", f.order)
	case f.selection != "" && f.coresPerNode == 0:
		return o, errors.New("--selection chooses among nodes; add --cores-per-node")
	case f.quantum != "" && o.Policy != oar.Gang:
		return o, errors.New("--quantum is only for --policy gang")
	case f.quantum != "" && o.Quantum < time.Second:
		return o, fmt.Errorf("--quantum is %s; give a second or more", f.quantum)
	}
	return o, nil
}

func (c *cli) simReplay(ctx context.Context, path string, f replayFlags) error {
	options, err := f.options()
	if err != nil {
		return badInput(err)
	}
	price, err := units.ParseCredits(f.price)
	if err != nil {
		return usagef("--price: %w", err)
	}
	w, err := readInput(ctx, func() (workload.Workload, error) { return workload.Load(path, workload.Options{Cores: f.cores}) })
	if err != nil {
		return err
	}
	if w.CoresGuessed {
		c.notef("The log does not give the size of its machine, so that of its widest job is taken, %d cores; --cores sets another.", w.Cores)
	}
	played, err := unlessInterrupted(ctx, func() (*timeline.Timeline, error) {
		if f.paraver != "" {
			return replay.Record(w, options)
		}
		results, err := replay.Run(w, options)
		return &timeline.Timeline{Results: results}, err
	})
	if err != nil {
		return cmp.Or(ctx.Err(), badInput(err))
	}
	if err := c.writeReplay(ctx, f.replayOutputs, filepath.Base(path), played); err != nil {
		return err
	}
	summary := metrics.Measure(w, played.Results, metrics.Options{CoresPerNode: f.coresPerNode, Price: &price})
	return c.answer(replayDocument(w, options, summary), replayText(w, options, summary))
}

func replayDocument(w workload.Workload, options replay.Options, summary metrics.Summary) map[string]any {
	reasons := map[string]int{}
	maps.Copy(reasons, w.Dropped)
	document := map[string]any{
		"policy": options.Policy, "estimates": options.Estimates, "order": options.Order, "selection": options.Selector,
		"cores": w.Cores, "dropped_by_reason": reasons,
	}
	for _, figure := range summary {
		document[figure.Key] = figure.Value
	}
	return document
}

func replayText(w workload.Workload, options replay.Options, summary metrics.Summary) string {
	var dropped string
	for _, reason := range slices.Sorted(maps.Keys(w.Dropped)) {
		dropped += fmt.Sprintf("Dropped %s: %s\n", wording.Count(w.Dropped[reason], "job"), reason)
	}
	switch {
	case len(w.Jobs) == 0 && dropped == "":
		return "The log has no job, so there is nothing to measure.\n"
	case len(w.Jobs) == 0:
		return dropped + "Every job was dropped, so there is nothing to measure.\n"
	}
	var rows [][]string
	for _, figure := range summary {
		rows = append(rows, []string{figure.Label, figure.String()})
	}
	heading := fmt.Sprintf("%s on %s, with %s estimates", options.Policy, wording.Count(w.Cores, "core"), options.Estimates)
	if options.Order == replay.Shortest {
		heading += ", backfilling the shortest first"
	}
	return fmt.Sprintf("%s\n%s\n%s", heading, dropped, columns(rows))
}
