package attempt

import (
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
)

// printLimits is shell text that prints the umask, and then for each limit its option, its hard and its soft value.
// A limit that the shell does not know has no values.
const printLimits = `{ umask; for option in c d e f i l m n q r s t u v; do ` +
	`echo "$option" $(ulimit -H -$option || :) $(ulimit -S -$option || :); done; } 2>/dev/null`

// limitCommands gives the shell commands that lead from one output of [printLimits] to another.
func limitCommands(before, after string) (commands string) {
	unchanged := slices.Collect(strings.Lines(before))
	for line := range strings.Lines(after) {
		switch words := strings.Fields(line); {
		case slices.Contains(unchanged, line):
		case len(words) == 1:
			commands += "umask " + words[0] + " && "
		case len(words) == 3:
			commands += "ulimit -" + words[0] + " " + words[1] + " && ulimit -S -" + words[0] + " " + words[2] + " && "
		}
	}
	return commands
}

// underLimits has a shell set the limits that the setup changed, and then become the command. The
// worker cannot take them on itself: a limit on memory or processor time that suits a task could end it.
func (r *Runner) underLimits(command process.Command) process.Command {
	// A program that cannot run is started as it is, since a shell would hide the reason from explainStart.
	if r.limits == "" || !isExecutable(within(command.Folder, command.Path)) {
		return command
	}
	shell := shellCommand(r.limits+`exec "$0" "$@"`, append([]string{command.Path}, command.Args[1:]...)...)
	command.Path, command.Args = shell.Path, shell.Args
	return command
}
