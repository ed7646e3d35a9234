package batch

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// someJobs is "jobs", or such as "running or waiting jobs".
const someJobs = `((waiting|queued|pending|running|submitted|active|concurrent|simultaneous|best-?effort|or|and|\+)[ /])*jobs`

var (
	// complaint tells a line about the failure from one of a site's banner.
	complaint = lazy.Regexp(`(?i)error|fail|sbatch:|oarsub|admission rule`)
	// fullLimit is Slurm's name for a limit on the number of jobs, or the words of a site's own
	// submit filter or admission rule for one.
	fullLimit = lazy.Regexp(`(?i)(Max|Grp)SubmitJob|` +
		`(too many|(more than|at most|limit of|limited to|maximum of|already have) \d+|(max\.?|maximum|maximal|limit on the) number of) ` + someJobs)
	// outage is what the commands say while their server, its database or a queue is away.
	outage = lazy.Regexp(`(?i)` + strings.Join([]string{
		`(unable to|cannot|can't|could not|couldn't|failed to) (contact|connect)`,
		`connection (refused|reset|failure)`, `timed out`, `zero bytes were transmitted`, `standby mode`,
		`protocol authentication error`, `munge (encode|decode) failed`, `unexpected (missing socket|message received)`,
		`temporarily`, `try again (later|in)`, `rate limit`, `job queue full`, `submissions disabled`,
		`partition not available`, `server has gone away`, `too many connections`,
	}, "|"))
)

// marked is an error that keeps its own words, and matches another too.
type marked struct {
	error
	mark error
}

func (m marked) Unwrap() []error { return []error{m.error, m.mark} }

// Outdated gives the error for a job that the cluster's offer no longer allows.
func Outdated(reason error) error { return Refuse(marked{reason, agent.ErrOutdated}) }

func temporary(cause error) error { return marked{cause, agent.ErrTemporary} }

// markIfTemporary marks the error of a submit command that was killed, or whose words show a cause that passes.
func markIfTemporary(err error) error {
	failure, answered := errors.AsType[*Failure](err)
	if !answered || failure.Status < 0 {
		return temporary(err)
	}
	said := failure.complaints()
	switch {
	case fullLimit().MatchString(said):
		return temporary(fmt.Errorf("the account has as many jobs as the site allows: %w", err))
	case outage().MatchString(said):
		return temporary(err)
	}
	return err
}

// complaints gives a command's last line, and the others that are about its failure.
func (f *Failure) complaints() string {
	last := strings.TrimSpace(cmp.Or(f.Stderr, f.Stdout))
	lines := []string{last[strings.LastIndexByte(last, '\n')+1:]}
	for line := range strings.Lines(f.Stdout + "\n" + f.Stderr) {
		if complaint().MatchString(line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
