// Package record declares what the agent and the worker tell each other through
// a spool. It touches no disk, so a simulator passes the same values in memory.
package record
