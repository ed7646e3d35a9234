// Package localagents runs the agents of users' own grids inside the broker's
// process. They speak the same messages as a remote agent, with no network between.
package localagents
