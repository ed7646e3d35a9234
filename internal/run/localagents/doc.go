// Package localagents runs the agents of users' own grids: inside the broker's process,
// or over ssh for a site that names a host. They speak the same messages as any agent.
package localagents
