package oar

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites"
)

var (
	// nameForm is a name of a queue or an account that is safe between quotes in SQL.
	nameForm    = lazy.Regexp(`^[\w.@-]+$`)
	versionForm = lazy.Regexp(`OAR version ?: *([0-9]+)\.`)
)

// Driver is the agent's way to OAR.
type Driver struct {
	site   sites.Site
	jobs   batch.Jobs
	arrays batch.Arrays
	// types has the types of job that each cluster's submit_args asks for.
	types map[string][]string
	// routes is set at each description, for each cluster that is offered.
	routes map[string]route
	// user and oar3 are set by identify.
	user string
	oar3 bool
	// bestEffort and production are nil until OAR has told.
	bestEffort *bool
	production *string
}

// New returns the driver of a site. It does not call OAR.
func New(site sites.Site) (*Driver, error) {
	ofSite, err := jobTypes(site.SubmitArgs)
	if err != nil {
		return nil, fmt.Errorf("site %s: %w", site.Name, err)
	}
	d := &Driver{site: site, types: map[string][]string{}}
	for _, cluster := range site.Clusters {
		types, err := jobTypes(cluster.SubmitArgs)
		types = slices.Concat(ofSite, types)
		switch queue := cluster.Queue; {
		case err != nil || queue == "":
		case !nameForm().MatchString(queue):
			err = fmt.Errorf("%q cannot be the name of a queue", queue)
		case queue != bestEffortQueue && slices.Contains(types, bestEffortQueue):
			err = fmt.Errorf("the type besteffort in submit_args would move its jobs out of the queue %s; keep one of the two", queue)
		}
		if err != nil {
			return nil, fmt.Errorf("site %s: cluster %s: %w", site.Name, cluster.Name, err)
		}
		d.types[cluster.Name] = types
	}
	return d, nil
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
	version := versionForm().FindStringSubmatch(output)
	if version == nil {
		return fmt.Errorf("oarstat -V printed no version, but %.80q", output)
	}
	// Without cgo, os/user does not see the accounts of a directory such as LDAP.
	if output, err = batch.Run(ctx, "id", "-un"); err != nil {
		return err
	}
	user := strings.TrimSpace(output)
	if !nameForm().MatchString(user) {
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
