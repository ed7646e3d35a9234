package cli

import (
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

// importSummary is the document of `sim import --json`.
type importSummary struct {
	Format          string         `json:"format"`
	Jobs            int            `json:"jobs"`
	Users           int            `json:"users"`
	Programs        int            `json:"programs"`
	Cores           int            `json:"cores"`
	CoresGuessed    bool           `json:"cores_guessed"`
	Dropped         int            `json:"dropped"`
	DroppedByReason map[string]int `json:"dropped_by_reason"`
	Out             string         `json:"out,omitempty"`
}

func (c *cli) simImportCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "import FILE|DIR",
		Short: "Turn the history of OAR or Slurm into a log, or Grid'5000 into a grid file",
		Long: `Turn the history of OAR or Slurm into a log to replay, in the Standard Workload Format.

FILE, plain or gzip, is the output of "oarstat -J" with -f or --gantt, or of "sacct --parsable2".
Steps and unfinished jobs are left out and counted. Users and programs become numbers.

DIR is a checkout of Grid'5000's reference repository, its folder data/grid5000, or one site
of that. It gives a grid file, with each cluster's nodes and network.`,
		Example: `  sacct --allusers --parsable2 -S 2026-01-01 -o JobIDRaw,User,Submit,Start,End,Timelimit,NCPUS,State,JobName > jobs.txt
  gridbroker sim import jobs.txt --out history.swf
  gridbroker sim import reference-repository --out grid.yaml`,
		Args: takes("FILE or DIR"),
	}
	cmd.Flags().StringVar(&out, "out", "", "write the log or the grid to this `FILE`; a log is compressed if it ends in .gz (default: stdout, unless --json takes it)")
	cmd.RunE = c.action(func(ctx context.Context, args []string) error { return c.simImport(ctx, args[0], out) })
	return cmd
}

func (c *cli) simImport(ctx context.Context, path, out string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return c.importGrid(ctx, path, out)
	}
	if err := refuseOverwrite("--out", out, path); err != nil {
		return badInput(err)
	}
	history, err := readInput(ctx, func() (workload.History, error) { return workload.Import(path) })
	if err != nil {
		return err
	}
	summary := importSummary{
		Format: history.Format, Jobs: history.Jobs, Users: history.Users, Programs: history.Programs,
		Cores: history.Cores, CoresGuessed: history.CoresGuessed, DroppedByReason: history.LeftOut, Out: out,
	}
	for _, count := range history.LeftOut {
		summary.Dropped += count
	}
	return c.answerWithLog(out, history.WriteSWF, summary, summary.text())
}

func (s importSummary) text() string {
	text := fmt.Sprintf("Format    %s\nJobs      %d\nUsers     %d\nPrograms  %d\n", s.Format, s.Jobs, s.Users, s.Programs)
	switch {
	case !s.CoresGuessed:
		text += fmt.Sprintf("Cores     %d\n", s.Cores)
	case s.Jobs > 0:
		text += fmt.Sprintf("Cores     %d, the most in use at once; if the machine is larger, replay with --cores\n", s.Cores)
	}
	for _, reason := range slices.Sorted(maps.Keys(s.DroppedByReason)) {
		text += fmt.Sprintf("Left out  %d: %s\n", s.DroppedByReason[reason], reason)
	}
	return text
}

func addLogOutFlag(cmd *cobra.Command, out *string) {
	cmd.Flags().StringVar(out, "out", "", "write the log to this `FILE`, compressed if it ends in .gz (default: stdout, unless --json takes it)")
}

func (c *cli) answerWithLog(out string, write func(io.Writer) error, document any, text string) error {
	return c.answerWithFile("log", out, write, document, text)
}

// answerWithFile puts a log or a grid in the file out, or else on stdout with the text on stderr. A JSON document has stdout to itself.
func (c *cli) answerWithFile(what, out string, write func(io.Writer) error, document any, text string) error {
	switch {
	case out != "":
		if err := writeOutFile(out, write); err != nil {
			return err
		}
		return c.answer(document, fmt.Sprintf("%s\nWrote %s.\n", text, display.Line(out)))
	case c.settings.json:
		c.notef("The %s was not written; add --out FILE to keep it.", what)
		return c.answer(document, text)
	}
	fmt.Fprint(c.Stderr, text)
	return ignoreBrokenPipe(write(c.Stdout))
}

func writeOutFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return usagef("--out %w", textfile.PathError(path, err))
	}
	if strings.HasSuffix(path, ".gz") {
		compressed := gzip.NewWriter(file)
		err = cmp.Or(write(compressed), compressed.Close())
	} else {
		err = write(file)
	}
	if err := cmp.Or(err, file.Close()); err != nil {
		return fmt.Errorf("%w; the file is incomplete", textfile.PathError(path, err))
	}
	return nil
}
