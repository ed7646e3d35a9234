// Package sites describes a grid: its sites, and their clusters, prices and
// limits. It reads a grid from a YAML file, and checks one that comes from
// anywhere. To add a local manager, see sites/agent.
package sites
