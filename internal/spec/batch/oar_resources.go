package batch

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/units"
)

var (
	oarTime     = lazy.Regexp(`^\d{1,9}(:\d{1,9}){0,2}$`)
	oarWalltime = lazy.Regexp(`(?:^|,)\s*walltime\s*=\s*([^,]*)`)
	oarProperty = lazy.Regexp(`^\s*\{(.*)\}`)
)

// readResources reads a request such as {cluster='a'}/nodes=2/core=4,walltime=1:30.
// To OAR several of them are alternatives. The first counts, and takes the walltime of a later one if it has none.
func (o *oarReader) readResources(d directive) (err error) {
	hierarchy := d.value
	if found := oarWalltime().FindStringSubmatchIndex(hierarchy); found != nil {
		walltime, err := parseOARTime(strings.TrimSpace(hierarchy[found[2]:found[3]]))
		if err != nil {
			return err
		}
		hierarchy = hierarchy[:found[0]] + hierarchy[found[1]:]
		if o.Walltime > 0 && strings.Trim(hierarchy, " ,") == "" {
			return o.noEffect("an earlier line gives the walltime")(d)
		}
		o.Walltime = cmp.Or(o.Walltime, walltime)
	}
	switch hierarchy = strings.Trim(hierarchy, " ,"); {
	case hierarchy == "":
		return nil
	case o.resourcesLine > 0:
		return o.noEffect(fmt.Sprintf("to OAR it is an alternative to line %d, whose resources are used", o.resourcesLine))(d)
	case strings.Contains(hierarchy, "+"):
		return errors.New("a job's nodes are all alike, so it can have no parts joined by +; keep one")
	}
	o.resourcesLine = d.line
	if match := oarProperty().FindStringSubmatch(hierarchy); match != nil {
		if err := o.readProperty(directive{d.name, match[1], d.line}); err != nil {
			return err
		}
		hierarchy = hierarchy[len(match[0]):]
	}
	return o.readHierarchy(d, cmp.Or(strings.Trim(hierarchy, " /"), "core=1"))
}

// parseOARTime reads H, H:MM or H:MM:SS.
func parseOARTime(text string) (units.Seconds, error) {
	if !oarTime().MatchString(text) {
		return 0, errors.New("write the walltime as hours, H:MM or H:MM:SS")
	}
	return sumOfParts(append([]string{"0"}, strings.Split(text, ":")...))
}

// readHierarchy reads levels such as nodes=2/core=4. Each count is for one of the level before it.
func (o *oarReader) readHierarchy(d directive, hierarchy string) error {
	var nodes, cores, gpus int
	// count is how many there are of the level at hand: on each node, once the nodes are known.
	count, last := 1, ""
	for level := range strings.SplitSeq(hierarchy, "/") {
		name, text, _ := strings.Cut(level, "=")
		each, err := parseCount(strings.TrimSpace(text))
		if err != nil {
			return fmt.Errorf("in %.80q, %w, as in /nodes=2/core=4,walltime=1:30", level, err)
		}
		if count *= each; count > maxCount {
			return fmt.Errorf("it asks for more than the limit of %d", maxCount)
		}
		switch last = strings.TrimSpace(name); {
		case cores > 0:
			return errors.New("the cores must come last, as in /nodes=2/core=4")
		case last == "nodes" || last == "host" || last == "network_address":
			nodes, count = count, 1
		case last == "core" || last == "resource_id" || last == "thread":
			cores = count
		case last == "gpu" || last == "gpudevice":
			gpus = count
		case last == "switch" || last == "cluster" || last == "cpu":
			o.note(d.line, "%s=%d has no effect on where the job lies: it gets as many cores in all, on one cluster", last, each)
		default:
			return fmt.Errorf("%.80q is not known on a grid; ask for nodes, core or gpu", last)
		}
	}
	switch {
	case last == "switch" || last == "cluster" || last == "cpu":
		return fmt.Errorf("the size of a %s differs from site to site; add how many cores it needs, as in %[1]s=1/core=4", last)
	case gpus > 0:
		o.Spread.Nodes, o.Resources.GPUs, o.Resources.Cores = nodes, gpus, cmp.Or(cores, gpus)
	case nodes > 0:
		o.Spread.Nodes, o.Resources.Cores, o.Spread.Exclusive = nodes, cores, cores == 0
	case cores > 1:
		o.Spread.Ranks = cores
	}
	return nil
}
