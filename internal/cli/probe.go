package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/internal/site/host/probe"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// probeReport is the document of `probe --json`.
type probeReport struct {
	Name string `json:"name"`
	probe.Host
}

func (c *cli) probeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "probe",
		Short: "Measure this host, and print it as a cluster of a grid file",
		Long: `Measure this host, and print it as a cluster of a grid file.

It finds the cores, memory and NUMA nodes that this process may use, and the bandwidth
of the memory by STREAM's triad, from one thread to all. Run it on an idle node.`,
		Example: `  gridbroker probe >> grid.yaml
  srun --exclusive gridbroker probe`,
		Args: takes(),
	}
	cmd.RunE = c.action(func(ctx context.Context, _ []string) error {
		c.notef("Measuring the bandwidth of the memory; this takes some seconds.")
		host, err := probe.Measure(ctx)
		if err != nil {
			return err
		}
		hostname, _ := os.Hostname()
		report := probeReport{clusterName(hostname), host}
		return c.answer(report, report.entry())
	})
	return cmd
}

func clusterName(hostname string) string {
	if name, _, _ := strings.Cut(hostname, "."); sites.CheckName(name) == nil {
		return name
	}
	return "local"
}

// entry is indented as the clusters of the manual's grid files are.
func (r probeReport) entry() string {
	lines := []string{
		"- name: " + r.Name,
		"  nodes: 1",
		fmt.Sprintf("  cores_per_node: %d # physical cores: %d; NUMA nodes: %d", r.Cores, r.PhysicalCores, r.NUMANodes),
		fmt.Sprintf("  memory: %dM", r.Memory/units.MiB),
		fmt.Sprintf("  mem_bandwidth: %dMB/s", r.Bandwidth/units.MBps),
		fmt.Sprintf("  # %7s  %10s  %13s", "threads", "triad MB/s", "for each MB/s"),
	}
	for _, step := range r.Ladder {
		rate := int(step.Bandwidth / units.MBps)
		line := fmt.Sprintf("  # %7d  %10d  %13d", step.Threads, rate, rate/step.Threads)
		if step.Cramped {
			line += fmt.Sprintf("  may be too high: there was memory only for arrays of %s", step.Array)
		}
		lines = append(lines, line)
	}
	const indent = "      "
	return indent + strings.Join(lines, "\n"+indent) + "\n"
}
