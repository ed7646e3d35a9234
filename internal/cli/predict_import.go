package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/testbed/workload"
	"github.com/gridbroker/gridbroker/units"
)

// maxImport is the most jobs that one `predict import` sends.
const maxImport = 1_000_000

// importedJobsDocument is the answer of `predict import --json`.
type importedJobsDocument struct {
	Format string `json:"format"`
	Site   string `json:"site"`
	api.Imported
	// Accounts counts the accounts that received jobs. It is zero if all the jobs went to the caller.
	Accounts int            `json:"accounts"`
	LeftOut  map[string]int `json:"left_out"`
}

func (c *cli) predictImportCommand() *cobra.Command {
	var site string
	var users []string
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Seed the history with the jobs that a site has run",
		Long: `Seed the history from SWF, "sacct --parsable2" or "oarstat -J", plain or gzip.
A program that has not run here is then predicted from your jobs of the same name.

The jobs of a file with one user become yours. If it has many, name yours with --user.
An admin who names none gives each user's jobs to the account of the same name.
Importing a file again adds nothing.`,
		Example: `  sacct --parsable2 -S 2026-01-01 -o JobIDRaw,User,Partition,Submit,Start,End,Timelimit,NCPUS,State,JobName > jobs.txt
  gridbroker predict import jobs.txt --site campus`,
		Args: takes("FILE"),
	}
	cmd.Flags().StringVar(&site, "site", "imported", "the `NAME` of the site that ran the jobs")
	cmd.Flags().StringSliceVar(&users, "user", nil, "take only the jobs of the user of this `NAME`, as your own; may be repeated")
	cmd.RunE = c.action(func(ctx context.Context, args []string) error { return c.predictImport(ctx, args[0], site, users) })
	return cmd
}

func (c *cli) predictImport(ctx context.Context, path, site string, own []string) error {
	if err := sites.CheckName(site); err != nil {
		return usagef("--site: %w", err)
	}
	dump, err := readInput(ctx, func() (workload.Finished, error) { return workload.ReadFinished(path) })
	if err != nil {
		return err
	}
	caller, err := c.getCaller(ctx)
	if err != nil {
		return err
	}
	accounts, err := accountsOfUsers(dump.Jobs, own, caller)
	if err != nil {
		return usagef("%s: %w", path, err)
	}
	jobs := pastJobs(dump, accounts)
	if len(jobs) > maxImport {
		return usagef("%s: there are more jobs than the limit of %d; take a shorter period", path, maxImport)
	}
	done := importedJobsDocument{Format: dump.Format, Site: site, LeftOut: dump.LeftOut}
	if others := len(dump.Jobs) - len(jobs); others > 0 {
		done.LeftOut["of other users"] = others
	}
	for _, account := range accounts {
		if account != "" {
			done.Accounts++
		}
	}
	if done.Imported, err = c.sendJobs(ctx, site, jobs); err != nil {
		return err
	}
	return c.answer(done, done.text())
}

// accountsOfUsers gives the account of each user whose jobs are imported. An empty name means the caller's
// account.
func accountsOfUsers(jobs []workload.FinishedJob, own []string, caller api.Caller) (map[string]string, error) {
	present := map[string]bool{}
	for _, job := range jobs {
		present[job.User] = true
	}
	users, accounts := slices.Sorted(maps.Keys(present)), map[string]string{}
	some := users[:min(len(users), 10)]
	switch {
	case len(users) == 0:
		return nil, errors.New("there is no job that ran and ended")
	case len(own) > 0:
		for _, user := range own {
			if !present[user] {
				return nil, fmt.Errorf("there is no finished job of the user %.64q; the users include %.64q", user, some)
			}
			accounts[user] = ""
		}
	case len(users) == 1:
		accounts[users[0]] = ""
	case caller.Role != api.RoleAdmin:
		return nil, fmt.Errorf("there are jobs of %d users, such as %.64q; say which are yours with --user NAME", len(users), some)
	default:
		for _, user := range users {
			if sites.CheckName(user) == nil {
				accounts[user] = user
			}
		}
	}
	return accounts, nil
}

// pastJobs gives the jobs of the users who have an account.
func pastJobs(dump workload.Finished, accounts map[string]string) (jobs []api.PastJob) {
	alike := map[api.PastJob]int{}
	for _, finished := range dump.Jobs {
		account, taken := accounts[finished.User]
		if !taken {
			continue
		}
		if dump.Format == "oarstat" {
			finished.Program = core.ProgramName(strings.Fields(finished.Program))
		}
		job := api.PastJob{
			Account: account, Program: jobName(finished.Program), Queue: jobName(finished.Queue), Cores: finished.Cores,
			Request: units.Seconds(finished.Request), Submit: finished.Submit, Runtime: units.Seconds(finished.Run), Killed: finished.Killed,
		}
		alike[job]++
		job.Twin = alike[job] - 1
		jobs = append(jobs, job)
	}
	return jobs
}

// jobName cuts a name to the length that a broker takes.
func jobName(name string) string {
	return strings.ToValidUTF8(name[:min(len(name), api.MaxJobName)], "")
}

func (c *cli) sendJobs(ctx context.Context, site string, jobs []api.PastJob) (total api.Imported, _ error) {
	for slice := range slices.Chunk(jobs, api.MaxPastJobs) {
		imported, err := callWithRetry(ctx, c, func(broker *client.Client) (api.Imported, error) {
			return broker.ImportJobs(ctx, api.PastJobs{Site: site, Jobs: slice})
		})
		if err != nil {
			return total, fmt.Errorf("%w; the %s before that were kept, and the same command adds the rest", err, wording.Count(total.Added+total.Known, "job"))
		}
		total.Added, total.Known = total.Added+imported.Added, total.Known+imported.Known
	}
	return total, nil
}

func (s importedJobsDocument) text() string {
	text := fmt.Sprintf("Added %s of the site %s to the history.\n", wording.Count(s.Added, "job"), s.Site)
	if s.Known > 0 {
		text += fmt.Sprintf("It had %s already.\n", wording.Count(s.Known, "job"))
	}
	if s.Accounts > 0 {
		text += fmt.Sprintf("They belong to %s, named as the users. To make some your own, pass --user NAME.\n", wording.Count(s.Accounts, "account"))
	}
	for _, reason := range slices.Sorted(maps.Keys(s.LeftOut)) {
		text += fmt.Sprintf("Left out %d: %s\n", s.LeftOut[reason], reason)
	}
	return text
}
