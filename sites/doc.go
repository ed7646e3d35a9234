// Package sites describes a grid: its sites, and their clusters, prices and
// limits. It reads a grid from a YAML file, and checks one that comes from
// anywhere. The daemon that runs a site is in sites/agent.
package sites
