package starter

import (
	"bytes"
	_ "embed"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/internal/transport/overssh"
	"github.com/gridbroker/gridbroker/units"
)

//go:embed grid.tmpl
var gridText string

// Site is a manager that was found on a host. An empty Host is this machine.
type Site struct {
	Name string
	Host overssh.Host
	drivers.Found
}

// Sites names what was found on a host.
func Sites(host overssh.Host, found []drivers.Found) (named []Site) {
	name := host.Name
	if name == "" {
		name, _ = os.Hostname()
	}
	name = strings.TrimPrefix(name[strings.LastIndex(name, "@")+1:], "ssh://")
	if _, err := netip.ParseAddr(name); err != nil {
		name = ownLabel(name)
	}
	for _, manager := range found {
		site := Site{Name: batch.NameAfter(name), Host: host, Found: manager}
		if len(found) > 1 {
			site.Name += "-" + string(manager.Manager)
		}
		named = append(named, site)
	}
	return named
}

var loginLabel = regexp.MustCompile(`^(login|access|front(end)?|ssh|head|submit)[-\d]*$`)

// ownLabel gives "curie" of login2.curie.example.org.
func ownLabel(host string) string {
	labels := strings.Split(host, ".")
	if len(labels) > 1 && loginLabel.MatchString(labels[0]) {
		return labels[1]
	}
	return labels[0]
}

// Usable reports whether any of its clusters is proposed for use.
func (s Site) Usable() bool {
	return slices.ContainsFunc(s.Clusters, func(f batch.Finding) bool { return f.Doubt == "" })
}

// Describe gives a cluster's size and limit in a few words.
func Describe(f batch.Finding) string {
	if f.Nodes == 0 {
		return "no node on offer"
	}
	text := describeKind(f.Kind)
	for _, kind := range f.Others {
		text += "; " + describeKind(kind)
	}
	if f.MaxWalltime > 0 {
		text += ", jobs of up to " + units.FormatDuration(f.MaxWalltime)
	}
	if f.WholeNodes {
		text += ", given out whole"
	}
	if f.Weights != nil {
		text += ", billed " + wording.Weights(*f.Weights)
	}
	return text
}

func describeKind(k batch.Kind) string {
	text := fmt.Sprintf("%d x %d cores", k.Nodes, k.Size.Cores)
	if k.Size.Memory > 0 {
		text += ", " + k.Size.Memory.String()
	}
	if k.Size.GPUs > 0 {
		text += ", " + wording.Count(k.Size.GPUs, "GPU")
	}
	if k.GPUType != "" {
		text += fmt.Sprintf(" of type %s", scalar(string(k.GPUType)))
	}
	return text
}

var plainScalar = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)

// scalar writes text so that YAML reads it back. JSON's strings are YAML's too.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !slices.Contains([]string{"null", "true", "false"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

// gridEntries gives the items of the list of sites, after the head of a new file if that is asked for.
func gridEntries(found []Site, withHead bool) ([]byte, error) {
	var text bytes.Buffer
	err := template.Must(template.New("grid").Funcs(template.FuncMap{
		"scalar": scalar, "describe": Describe, "account": DescribeAccount, "line": func(text string) string { return strings.Join(strings.Fields(text), " ") },
	}).Parse(gridText)).Execute(&text, struct {
		WithHead bool
		Sites    []Site
	}{withHead, found})
	return text.Bytes(), err
}
