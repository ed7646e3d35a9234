package oar

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites"
)

var (
	// nameForm is a name of a queue or an account that is safe between quotes in SQL.
	nameForm    = regexp.MustCompile(`^[\w.@-]+$`)
	versionForm = regexp.MustCompile(`OAR version ?: *([0-9]+)\.`)
)

// Driver is the agent's way to OAR.
type Driver struct {
	site   sites.Site
	jobs   batch.Jobs
	arrays batch.Arrays
	// switches and hosts are set, by cluster, at each description. hosts has the condition that picks one kind of a cluster's nodes.
	switches map[string]batch.SwitchWidth
	hosts    map[string]string
	// user and oar3 are set by identify.
	user string
	oar3 bool
	// bestEffort is nil until OAR has told.
	bestEffort *bool
}

// New returns the driver of a site. It does not call OAR.
func New(site sites.Site) (*Driver, error) {
	err := batch.CheckSubmitArgs(site, []batch.Reserved{
		{Options: []string{"-q", "--queue"}, Why: "give it as the cluster's queue"},
		{Options: []string{"-p", "--property"}, Why: "give it as the cluster's properties"},
		{Options: []string{"--array", "--array-param-file", "-I", "--interactive", "-C", "--connect", "-r", "--reservation", "-S", "--scanscript"}, Why: "a lease is one plain job"},
		{Options: []string{"-n", "--name", "-l", "--resource", "-d", "--directory", "-O", "--stdout", "-E", "--stderr"}, Why: "it is set for each lease"},
	})
	if err != nil {
		return nil, err
	}
	for _, cluster := range site.Clusters {
		if cluster.Queue != "" && !nameForm.MatchString(cluster.Queue) {
			return nil, fmt.Errorf("site %s: cluster %s: %q cannot be the name of a queue", site.Name, cluster.Name, cluster.Queue)
		}
	}
	return &Driver{site: site}, nil
}

// Close does nothing: the jobs are OAR's to run.
func (d *Driver) Close() {}

// identify finds, once, OAR's version and the name under which it knows us.
func (d *Driver) identify(ctx context.Context) error {
	if d.user != "" {
		return nil
	}
	output, err := batch.Run(ctx, "oarstat", "-V")
	if err != nil {
		return err
	}
	version := versionForm.FindStringSubmatch(output)
	if version == nil {
		return fmt.Errorf("oarstat -V printed no version, but %.80q", output)
	}
	// Without cgo, os/user does not see the accounts of a directory such as LDAP.
	if output, err = batch.Run(ctx, "id", "-un"); err != nil {
		return err
	}
	user := strings.TrimSpace(output)
	if !nameForm.MatchString(user) {
		return fmt.Errorf("OAR takes no jobs from an account named %q", user)
	}
	d.user, d.oar3 = user, version[1] != "2"
	return nil
}

// ours gives the SQL condition for our account's jobs with these tags.
func (d *Driver) ours(tags ...string) string {
	conditions := append(inArrays(tags), fmt.Sprintf("job_name IN ('%s')", strings.Join(tags, "', '")))
	return fmt.Sprintf("job_user = '%s' AND (%s)", d.user, strings.Join(conditions, " OR "))
}
