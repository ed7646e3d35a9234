package core

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/workdir"
	"github.com/gridbroker/gridbroker/market"
)

// A stage that runs in place may read whatever an earlier one left in a folder, and at another site it would find old
// files or none. So such stages get the folders of one site when they are submitted, and run only where those are seen.

// Placement has the FolderSites of each stage that needs them, by the stage's index.
type Placement map[int][]string

// chain is a set of stages that may pass files to one another through their workdirs.
type chain []*stage

// Placements lists the ways to keep a submission's chains in their folders. It gives none if there is no chain.
func (c *Core) Placements(s *Submission) ([]Placement, error) {
	if len(s.Stages) < 2 {
		return nil, nil
	}
	chains, grid := chainsOf(newStages(&application{Application: s.record()}, s.stageSource())), c.grids[s.Grid]
	if len(chains) == 0 {
		return nil, nil
	}
	choices := make([][]Placement, len(chains))
	for i, stages := range chains {
		if choices[i] = c.placementsOf(stages, grid); len(choices[i]) == 0 {
			return nil, stages.refusal(grid)
		}
	}
	// Every chain tries each of its choices, but not in every combination, of which there may be too many.
	all := make([]Placement, len(slices.MaxFunc(choices, func(a, b []Placement) int { return len(a) - len(b) })))
	for i := range all {
		all[i] = Placement{}
		for _, own := range choices {
			maps.Copy(all[i], own[i%len(own)])
		}
	}
	return all, nil
}

// chainsOf joins each stage that runs in place to those that it waits for, also through other stages.
// It leaves out a chain whose workdirs are each one very folder, as every site that runs a stage then sees the same.
func chainsOf(stages []*stage) (chains []chain) {
	label, earlier := make([]int, len(stages)), make([]map[*stage]bool, len(stages))
	for _, s := range inOrder(stages, func(*stage) bool { return true }) {
		label[s.number], earlier[s.number] = s.number+1, map[*stage]bool{}
		for _, source := range s.sources() {
			earlier[s.number][source] = true
			maps.Copy(earlier[s.number], earlier[source.number])
		}
		for _, before := range stages {
			if joined := label[before.number]; earlier[s.number][before] && joined != s.number+1 && mayShareFolder(before.spec, s.spec) {
				for i := range label {
					if label[i] == joined {
						label[i] = s.number + 1
					}
				}
			}
		}
	}
	for _, last := range stages {
		members := slices.DeleteFunc(slices.Clone(stages), func(s *stage) bool { return label[s.number] != last.number+1 })
		if len(members) > 1 && slices.ContainsFunc(members, func(s *stage) bool { return s.spec.Here == api.FolderID{} }) {
			chains = append(chains, members)
		}
	}
	return chains
}

// mayShareFolder reports whether two stages both have a workdir at some site.
func mayShareFolder(a, b *api.Stage) bool {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a.Workdir)), maps.Keys(b.Workdir))
	return slices.ContainsFunc(names, func(name string) bool { return atSite(a.Workdir, name) != "" && atSite(b.Workdir, name) != "" })
}

// placementsOf gives a placement for each site that has a chain's folders. If the chain fits some of them, it gives only those.
func (c *Core) placementsOf(stages chain, grid []*site) []Placement {
	var all, fitting []Placement
	for _, home := range grid {
		placement := stages.placeAt(home, grid)
		if placement == nil || slices.ContainsFunc(all, func(other Placement) bool { return maps.EqualFunc(placement, other, slices.Equal) }) {
			continue
		}
		all = append(all, placement)
		fits := true
		for _, s := range stages {
			for _, g := range s.groups {
				fits = fits && c.someOfferFits(g, func(at *site, _ market.Offer) bool { return slices.Contains(placement[s.number], at.id.Name) })
			}
		}
		if fits {
			fitting = append(fitting, placement)
		}
	}
	if len(fitting) > 0 {
		return fitting
	}
	return all // The quote says why they do not fit.
}

// placeAt gives each stage the sites that see the folder which it has at home. It gives nil if home lacks one.
func (stages chain) placeAt(home *site, grid []*site) Placement {
	placement := Placement{}
	for _, s := range stages {
		folder, found := stages.folderOf(s, home)
		if !found {
			return nil
		}
		for _, at := range grid {
			if other, found := stages.folderOf(s, at); found && workdir.Same(folder, other) {
				placement[s.number] = append(placement[s.number], at.id.Name)
			}
		}
	}
	return placement
}

// folderOf gives the folder that a stage's workdir leads to at a site. The site may have been asked only for another stage.
func (stages chain) folderOf(s *stage, at *site) (folder api.FolderID, found bool) {
	for _, asker := range stages {
		if f := asker.findingAt(at); f != nil && f.folder != (api.FolderID{}) && workdirAt(asker.spec, at) == workdirAt(s.spec, at) {
			return f.folder, true
		}
	}
	return api.FolderID{}, false
}

// refusal says why no site has all of a chain's folders.
func (stages chain) refusal(grid []*site) error {
	var names, lacks []string
	for _, s := range stages {
		names = append(names, s.Name)
	}
	for _, at := range grid {
		s := stages[slices.IndexFunc(stages, func(s *stage) bool { _, found := stages.folderOf(s, at); return !found })]
		lacks = append(lacks, fmt.Sprintf("\n  at %s, for stage %s, %s", at.id.Name, s.Name, s.exclusion(at)))
	}
	return refuse(api.CodeInvalid, "the stages %s may pass files through their workdirs, and no site has them all:%s\n"+
		"If they pass files only as outputs, give each stage a workdir that names only its own site, as in workdir: {SITE: /path}",
		strings.Join(names, ", "), strings.Join(lacks, ""))
}

// whyOtherFolder says why a site's folder will not do for a stage of a chain, or nothing.
func (s *stage) whyOtherFolder(at *site) string {
	if len(s.FolderSites) == 0 || slices.Contains(s.FolderSites, at.id.Name) {
		return ""
	}
	return fmt.Sprintf("the stages share their workdir at %s, and this site is not known to see that folder", strings.Join(s.FolderSites, " and "))
}
