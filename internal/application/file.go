package application

import (
	"fmt"
	"math/big"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/command"
	"github.com/gridbroker/gridbroker/internal/sweep"
	"github.com/gridbroker/gridbroker/internal/yamlfile"
	"github.com/gridbroker/gridbroker/units"
)

// file is an application file on its way to being Loaded.
type file struct {
	Loaded
	root   *yamlfile.Node
	folder string
	inputs []*yamlfile.Node
}

func (f *file) decode(now time.Time) error {
	app := &f.Application
	// The sweep is read with the help of the command, and max_failures may be a share of the sweep.
	var sweepNode, maxFailures *yamlfile.Node
	err := f.root.Decode(yamlfile.Keys{
		Readers: map[string]yamlfile.Reader{
			"name":         yamlfile.Into(&app.Name, yamlfile.AsTyped),
			"budget":       yamlfile.Into(&app.Budget, parseBudget),
			"deadline":     yamlfile.Into(&app.Deadline, func(text string) (units.Deadline, error) { return units.ParseDeadline(text, now) }),
			"optimize":     yamlfile.Into(&app.Optimize, yamlfile.InLowerCase),
			"command":      f.readCommand,
			"script":       yamlfile.Into(&app.Script, yamlfile.AsTyped),
			"sweep":        keep(&sweepNode),
			"inputs":       f.keepInputs,
			"outputs":      f.readOutputs,
			"estimate":     yamlfile.Into(&app.Estimate, parseTaskTime),
			"walltime":     yamlfile.Into(&app.Walltime, parseTaskTime),
			"retries":      yamlfile.Into(&app.Retries, yamlfile.Between(0, maxRetries)),
			"max_failures": keep(&maxFailures),
			"resources":    f.readResources,
			"ranks":        f.readRanks,
			"exclusive":    f.readExclusive,
		},
		NotBuilt: []string{"stages", "after", "allow_failed", "each", "keep", "class", "not_before",
			"speculate", "co_allocate", "sites", "env", "setup"},
	})
	if err == nil {
		err = f.checkResourceKeys()
	}
	if err == nil && sweepNode != nil {
		err = f.readSweep(sweepNode)
	}
	if err == nil && maxFailures != nil {
		err = yamlfile.Into(&app.MaxFailures, f.parseMaxFailures)(maxFailures)
	}
	return err
}

// keep gives a Reader that leaves a value for later.
func keep(target **yamlfile.Node) yamlfile.Reader {
	return func(n *yamlfile.Node) error {
		*target = n
		return nil
	}
}

func (f *file) keepInputs(n *yamlfile.Node) error {
	f.inputs = n.Items()
	return nil
}

func (f *file) readCommand(n *yamlfile.Node) (err error) {
	if n.IsList() {
		f.Application.Command, err = n.Texts()
		return err
	}
	return yamlfile.Into(&f.Application.Command, command.Split)(n)
}

func (f *file) readOutputs(n *yamlfile.Node) error {
	for _, item := range n.Items() {
		var pattern string
		if err := yamlfile.Into(&pattern, parseOutput)(item); err != nil {
			return err
		}
		f.Application.Outputs = append(f.Application.Outputs, pattern)
	}
	return nil
}

func (f *file) readSweep(n *yamlfile.Node) error {
	if n.IsMap() {
		return f.readProduct(n)
	}
	name, err := n.Text()
	if err != nil || name == "" || sweep.IsRange(name) && !exists(locate(f.folder, name)) {
		return n.Errorf("give the name of a CSV file, or named parameters like {seed: 1..100, alpha: [0.1, 0.5]}")
	}
	if table := locate(f.folder, name); exists(table) {
		return f.readTable(table)
	}
	return n.Wrap(notFound(f.folder, name))
}

func (f *file) readProduct(n *yamlfile.Node) error {
	entries, err := n.Entries()
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimSpace(entry.Key()))
	}
	for i, name := range command.Respell(names, f.Application.Script) {
		axis, err := readAxis(name, entries[i])
		if err != nil {
			return err
		}
		if err := sweep.Check(api.Sweep{Product: []api.Axis{axis}}); err != nil {
			return entries[i].Wrap(err)
		}
		f.Application.Sweep.Product = append(f.Application.Sweep.Product, axis)
	}
	return nil
}

// readAxis reads a range, a list of values or a single value.
func readAxis(name string, n *yamlfile.Node) (api.Axis, error) {
	values, err := n.Texts()
	if err != nil {
		return api.Axis{}, err
	}
	if !n.IsList() && sweep.IsRange(values[0]) {
		numbers, err := sweep.ParseRange(values[0])
		return api.Axis{Name: name, Range: &numbers}, n.Wrap(err)
	}
	for i, item := range n.Items() {
		if sweep.IsRange(values[i]) && !item.IsQuoted() {
			return api.Axis{}, item.Errorf("a range cannot be inside a list; write %s without brackets, or in quotes if it is one value", values[i])
		}
	}
	return api.Axis{Name: name, Values: values}, nil
}

func parseBudget(text string) (*units.Credits, error) {
	budget, err := units.ParseCredits(text)
	return &budget, err
}

// parseTaskTime refuses zero, which the API takes for a time that was left out.
func parseTaskTime(text string) (units.Seconds, error) {
	duration, err := units.ParseDuration(text)
	if err == nil && duration == 0 {
		err = fmt.Errorf("%q is no time; give a longer one, or remove the line", text)
	}
	return units.Seconds(duration), err
}

// parseOutput takes ./plots/ for plots.
func parseOutput(pattern string) (string, error) {
	if pattern != "" {
		pattern = path.Clean(pattern)
	}
	return pattern, checkOutput(pattern)
}

var percentage = regexp.MustCompile(`^\s*(\d{1,3}(?:\.\d{1,9})?)\s*%\s*$`)

func (f *file) parseMaxFailures(text string) (*int, error) {
	if match := percentage.FindStringSubmatch(text); match != nil {
		if share, _ := new(big.Rat).SetString(match[1]); share.Cmp(big.NewRat(100, 1)) <= 0 {
			share.Mul(share, big.NewRat(int64(sweep.Len(f.Application.Sweep)), 100))
			return new(int(share.Num().Int64() / share.Denom().Int64())), nil
		}
	} else if count, err := yamlfile.Between(0, sweep.MaxTasks)(text); err == nil {
		return &count, nil
	}
	return nil, fmt.Errorf("%q is neither a count of tasks nor a percentage up to 100; write it like 5 or 10%%", text)
}
