package sites

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/units"
)

func (f file) readSite(n *yamlfile.Node, taken names) (Site, error) {
	site := Site{Manager: Builtin}
	// The manager decides which other keys make sense, so it is read first.
	readManager := yamlfile.Into(&site.Manager, f.parseManager)
	if manager := n.Find("manager"); manager != n {
		if err := readManager(manager); err != nil {
			return site, err
		}
	}
	m, paths := site.Manager, pathBase{folder: filepath.Dir(f.path), remote: n.Find("ssh") != n}
	readCluster := func(n *yamlfile.Node, taken names) (Cluster, error) { return f.readCluster(n, m, taken) }
	err := n.Decode(yamlfile.Keys{
		Readers: map[string]yamlfile.Reader{
			"name":          yamlfile.Into(&site.Name, taken.parse),
			"manager":       readManager,
			"policy":        m.ifBuiltin(yamlfile.Into(&site.Policy, parsePolicy)),
			"quantum":       m.ifBuiltin(yamlfile.Into(&site.Quantum, parseQuantum)),
			"selection":     m.ifBuiltin(yamlfile.Into(&site.Selection, parseSelection)),
			"penalty":       m.ifBuiltin(yamlfile.Into(&site.Penalty, yamlfile.TrueOrFalse)),
			"req_time":      m.ifBuiltin(yamlfile.Into(&site.ReqTime, yamlfile.TrueOrFalse)),
			"allow":         yamlfile.Each(&site.Allow, parseAllowed),
			"shells":        yamlfile.Into(&site.NoShells, parseForbidden),
			"owner":         yamlfile.Into(&site.Owner, checked(CheckName)),
			"allocation":    yamlfile.Into(&site.Allocation, parseAllocation),
			"premiums":      site.readPremiums,
			"slow_discount": yamlfile.Into(&site.SlowDiscount, parseShare),
			"late_penalty":  yamlfile.Into(&site.LatePenalty, parseShare),
			"limits":        site.Limits.read,
			"setup":         yamlfile.Into(&site.Setup, checked(checkSetup)),
			"bandwidth":     yamlfile.Into(&site.Bandwidth, units.ParseBandwidth),
			"spool":         yamlfile.Into(&site.Spool, paths.parse),
			"data":          func(n *yamlfile.Node) error { return site.readData(n, paths) },
			"workdirs":      func(n *yamlfile.Node) error { return site.readWorkdirs(n, paths) },
			"apptainer":     yamlfile.Into(&site.Apptainer, checked(checkWord)),
			"ssh":           yamlfile.Into(&site.SSH, checked(CheckHost)),
			"ssh_args":      options(&site.SSHArgs, CheckSSHArgs),
			"poll":          m.ifBatch(yamlfile.Into(&site.Poll, parsePoll)),
			"submit_args":   m.ifBatch(options(&site.SubmitArgs, checkSubmitArgs)),
			"clusters":      namedList(&site.Clusters, readCluster),
		},
		Required: []string{"name", "clusters"},
	})
	if err == nil && m != Builtin && site.Spool == "" {
		err = n.Find("manager").Wrap(errNoSpool)
	}
	return site, cmp.Or(err, n.Find("quantum").Wrap(site.checkQuantum()), n.Find("selection").Wrap(site.checkSelection()), n.Find("ssh_args").Wrap(site.checkSSH()))
}

func (m Manager) ifBuiltin(read yamlfile.Reader) yamlfile.Reader {
	if m == Builtin {
		return read
	}
	return func(n *yamlfile.Node) error {
		return n.Errorf("%s does its own scheduling, so this key is only for the builtin manager; remove it", m)
	}
}

func (m Manager) ifBatch(read yamlfile.Reader) yamlfile.Reader {
	if m != Builtin {
		return read
	}
	return func(n *yamlfile.Node) error { return n.Wrap(errNeedsBatch) }
}

func parseAllocation(text string) (*units.Credits, error) {
	allocation, err := units.ParseCredits(text)
	return &allocation, err
}

// parseForbidden reads whether something is allowed, and gives the opposite.
func parseForbidden(text string) (bool, error) {
	allowed, err := yamlfile.TrueOrFalse(text)
	return !allowed, err
}

func parseAllowed(text string) (string, error) {
	if strings.ContainsAny(text, ", ") {
		return "", fmt.Errorf("%.64q is not one account; write a list like [lab-a, lab-b]", text)
	}
	return text, checkAllowed(text)
}

func options(args *[]string, check func([]string) error) yamlfile.Reader {
	return func(n *yamlfile.Node) (err error) {
		*args, err = n.Texts()
		return cmp.Or(err, n.Wrap(check(*args)))
	}
}

func (l *Limits) read(n *yamlfile.Node) error {
	return n.Decode(yamlfile.Keys{Readers: map[string]yamlfile.Reader{
		"cores":         yamlfile.Into(&l.Cores, yamlfile.Between(1, maxLimit)),
		"walltime":      yamlfile.Into(&l.Walltime, parseWalltime),
		"jobs":          yamlfile.Into(&l.Jobs, yamlfile.Between(1, maxLimit)),
		"queued_leases": yamlfile.Into(&l.QueuedLeases, yamlfile.Between(1, maxLimit)),
	}})
}
