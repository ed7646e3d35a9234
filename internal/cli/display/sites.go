package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

// Sites lists clusters with their prices, load and health.
func Sites(sites []api.Site, now time.Time) string {
	t := newTable("lllrrrrrrrrrl", "SITE", "CLUSTER", "MANAGER", "NODES", "CORES", "BUSY", "LOAD", "WAIT", "MEMORY", "SPEED", "PRICE", "MAX LEASE", "HEALTH")
	unit := "core-hour"
	if slices.ContainsFunc(sites, func(site api.Site) bool {
		return slices.ContainsFunc(site.Clusters, func(cluster api.Cluster) bool { return cluster.Weights != nil })
	}) {
		unit += ", or per hour of a billing unit where that is said below"
	}
	notes := "Memory is per node. Prices are in credits per " + unit + ".\nLoad and wait are forecasts: the share of cores wanted, and a lease's time in the queue once cores are free."
	for _, site := range sites {
		if site.MaxCores > 0 {
			notes += fmt.Sprintf("\n%s sells at most %s at a time.", Text(site.Name), wording.Count(site.MaxCores, "core"))
		}
		if site.Allocation != nil && len(site.Clusters) > 0 && site.Clusters[0].AllocationLeft != nil {
			notes += fmt.Sprintf("\n%s has %s left of its allocation of %s.", Text(site.Name), site.Clusters[0].AllocationLeft, Credits(*site.Allocation))
		}
		if site.Barred != "" {
			notes += fmt.Sprintf("\n%s sells you nothing: %s.", Text(site.Name), Text(site.Barred))
		} else if site.CannotConfine != "" {
			notes += fmt.Sprintf("\n%s serves one account only, as it cannot confine tasks: %s.", Text(site.Name), Text(site.CannotConfine))
		}
		if len(site.Data) > 0 {
			notes += fmt.Sprintf("\n%s holds the data sets %s.", Text(site.Name), Line(strings.Join(site.Data, ", ")))
		}
		for _, cluster := range site.Clusters {
			if terms := Line(wording.Terms(cluster, now)); terms != "" {
				notes += fmt.Sprintf("\n%s/%s: %s.", Text(site.Name), Text(cluster.Name), terms)
			}
			if cluster.MemBandwidth > 0 {
				notes += fmt.Sprintf("\nA node of %s/%s has a memory bandwidth of %s.", Text(site.Name), Text(cluster.Name), cluster.MemBandwidth)
			}
		}
		health := site.Health
		if site.Silence > 0 {
			health += " for " + seconds(site.Silence)
		}
		if site.Problem != "" {
			health += ": " + site.Problem
		}
		for _, cluster := range site.Clusters {
			t.add(slices.Concat([]string{site.Name, cluster.Name, site.Manager}, clusterFigures(cluster), []string{health})...)
		}
		if len(site.Clusters) == 0 {
			t.add(slices.Concat([]string{site.Name, "-", site.Manager}, make([]string, 9), []string{health})...)
		}
	}
	return paragraphs(t.String(), notes)
}

func clusterFigures(cluster api.Cluster) []string {
	wait, memory, maxLease := "-", "-", "-"
	if cluster.Wait.Duration() >= time.Second {
		wait = seconds(cluster.Wait)
	}
	if cluster.Memory > 0 {
		memory = cluster.Memory.String()
	}
	if cluster.MaxLease > 0 {
		maxLease = seconds(cluster.MaxLease)
	}
	return []string{wording.Number(cluster.Nodes), wording.Number(cluster.Nodes * cluster.CoresPerNode), wording.Number(cluster.BusyCores),
		fmt.Sprintf("%.0f%%", 100*cluster.Load), wait, memory, fmt.Sprintf("%.2f", cluster.Speed), cluster.Price.String(), maxLease}
}

// History lists each change of a price, cluster by cluster, with the load at that time.
func History(samples []api.Sample, now time.Time) string {
	t := newTable("llrrr", "CLUSTER", "FROM", "PRICE", "BUSY", "CORES")
	samples = slices.SortedStableFunc(slices.Values(samples), func(a, b api.Sample) int {
		return cmp.Or(cmp.Compare(a.Site, b.Site), cmp.Compare(a.Cluster, b.Cluster))
	})
	for _, s := range slices.CompactFunc(samples, func(a, b api.Sample) bool { return a.Site == b.Site && a.Cluster == b.Cluster && a.Price == b.Price }) {
		t.add(s.Site+"/"+s.Cluster, timestamp(s.At, now), s.Price.String(), wording.Number(s.BusyCores), wording.Number(s.Cores))
	}
	return paragraphs(t.String(), "Prices are in credits per core-hour, or per hour of a Slurm site's billing unit, as the broker saw them while it ran.")
}
