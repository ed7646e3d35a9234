// Package cgroup has the kernel hold tasks to their cores and memory, in a subtree of cgroup v2 that systemd has delegated.
//
// A cgroup with processes of its own cannot give controllers to its children. So the service must run in a
// child of the delegated one, as DelegateSubgroup=gridbroker arranges, and the tasks' groups are its siblings.
package cgroup
