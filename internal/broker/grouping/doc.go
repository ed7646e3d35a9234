// Package grouping sorts the tasks of a stage, which have requests of their own, into groups that can share leases.
// The slots of a lease are all alike, so each group is planned and bought for apart.
package grouping
