package cli

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/internal/cli/display"
)

func (c *cli) simCommand() *cobra.Command {
	return parentCommand(&cobra.Command{
		Use:   "sim",
		Short: "Ask what a queue policy would have done with a log of jobs",
		Example: `  gridbroker sim replay kth.swf.gz --policy easy --jobs-csv easy.csv
  gridbroker sim compare easy.csv conservative.csv
  gridbroker sim run backfilling.yaml --out report`,
	}, c.simReplayCommand(), c.simCompareCommand(), c.simRunCommand(), c.simGenerateCommand(), c.simImportCommand())
}

// columns lines up rows of cells.
func columns(rows [][]string) string {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = display.Line(cell)
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	_ = aligned.Flush() // A builder takes everything.
	return text.String()
}

// refuseOverwrite refuses an output file, named by a flag, that is also one of the inputs.
func refuseOverwrite(flag, output string, inputs ...string) error {
	for _, input := range inputs {
		read, readErr := os.Stat(input)
		written, writtenErr := os.Stat(output)
		if readErr == nil && writtenErr == nil && os.SameFile(read, written) {
			return fmt.Errorf("%s %s would replace %s; name another file", flag, output, input)
		}
	}
	return nil
}

// atLeastOne refuses a value below 1 for each of these flags, if the flag was given.
func atLeastOne(cmd *cobra.Command, flags ...string) error {
	for _, flag := range flags {
		if count, _ := cmd.Flags().GetInt(flag); cmd.Flags().Changed(flag) && count < 1 {
			return fmt.Errorf("--%s is %d; give 1 or more", flag, count)
		}
	}
	return nil
}
